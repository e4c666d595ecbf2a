//! One training step. Nothing in it reads from the device, so a GPU never waits for the host.

use chessmarro_model::Model;
use chessmarro_model::torch::{Device, Mode, Network, Precision, bridge};
use tch::{Kind, Tensor};

use crate::batch::Tensors;
use crate::config::Config;
use crate::error::Result;
use crate::optimizer::Optimizer;

pub(crate) struct Learner {
    pub network: Network,
    pub optimizer: Optimizer,
    pub precision: Precision,
    /// A tensor of the reduced type, when training in one.
    reduced: Option<Tensor>,
    value_weight: f64,
    /// The losses of the steps since they were last read, added up on the device.
    loss_sum: Tensor,
    losses_summed: u32,
}

impl Learner {
    pub fn new(model: &Model, config: &Config, device: &Device) -> Result<Self> {
        bridge::tune_process();
        bridge::allow_tf32(true)?;
        // The shapes never change, so timing cuDNN's kernels once pays for the whole run.
        tch::Cuda::cudnn_set_benchmark(true);
        let precision =
            if config.train.precision == Precision::Auto { device.precision } else { config.train.precision };
        let reduced = match precision {
            Precision::Bf16 => Some(Kind::BFloat16),
            Precision::Fp16 => Some(Kind::Half),
            _ => None,
        };
        let network = Network::trainable(model, device.handle)?;
        Ok(Learner {
            optimizer: Optimizer::new(&network, &config.optimizer, precision == Precision::Fp16)?,
            network,
            precision,
            reduced: reduced.map(|kind| Tensor::f_zeros([0], (kind, device.handle))).transpose()?,
            value_weight: config.train.value_weight,
            loss_sum: Tensor::f_zeros([0i64; 0], (Kind::Float, device.handle))?,
            losses_summed: 0,
        })
    }

    pub fn step(&mut self, batch: &Tensors, learning_rate: f64) -> Result<()> {
        let batch = batch.send(self.network.device())?;
        let forward = || self.network.forward_packed(&batch.bytes, Mode::Train);
        let outputs = match &self.reduced {
            Some(like) => bridge::autocast(like, forward)?,
            None => forward()?,
        };
        let [policy, value] = batch.loss_sums(&batch.log_policy(&outputs.policy)?, &outputs.value)?;
        // A batch may have no moves, or no values; that head's sum is then 0.
        let [per_policy, per_value] = batch.weights.map(|weight| weight.max(1e-6).recip());
        let loss =
            policy.f_mul_scalar(per_policy)?.f_add(&value.f_mul_scalar(per_value * self.value_weight)?)?;
        self.optimizer.step(&loss, learning_rate)?;
        self.loss_sum = self.loss_sum.f_add(&loss.f_detach()?)?;
        self.losses_summed += 1;
        Ok(())
    }

    /// The mean loss since the last call. This waits for the device.
    pub fn take_loss(&mut self) -> Result<f64> {
        let sum = self.loss_sum.f_double_value(&[])?;
        self.loss_sum = self.loss_sum.f_zeros_like()?;
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }
}
