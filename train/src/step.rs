//! One training step. Nothing in it reads from the device, so a GPU never waits for the host.

use chessmarro_model::Model;
use chessmarro_model::graph::HEADS;
use chessmarro_model::tensor_file::Arrays;
use chessmarro_model::torch::bridge::Sharing;
use chessmarro_model::torch::{Device, Mode, Network, Outputs, Precision, array_of, bridge, tensor_of};
use tch::{Kind, Tensor};

use crate::average::Average;
use crate::batch::{Positions, Tensors};
use crate::config::{Config, TrainConfig};
use crate::error::{Error, Result};
use crate::loss::{blend_in, loss};
use crate::optimizer::Optimizer;
use crate::team::{Order, Team};

/// Batch norm learns nothing of use from fewer positions.
const SMALLEST_MICRO_BATCH: usize = 2;

pub(crate) struct Learner {
    network: Network,
    average: Option<Average>,
    teacher: Option<Network>,
    optimizer: Optimizer,
    config: TrainConfig,
    pub precision: Precision,
    /// The positions that go through the network at a time. It falls when memory runs out.
    pub micro_batch: usize,
    /// A tensor of the reduced type, when training in one.
    reduced: Option<Tensor>,
    /// The losses of the steps since they were last read, added up on the device.
    loss_sum: Tensor,
    losses_summed: u32,
    team: Option<Team>,
    /// See [`Summary::rank_drift`](crate::Summary::rank_drift).
    pub drift: f64,
}

impl Learner {
    pub fn new(model: &Model, teacher: Option<&Model>, config: &Config, device: &Device) -> Result<Self> {
        bridge::tune_process();
        bridge::allow_tf32(true)?;
        // The shapes never change, so timing cuDNN's kernels once pays for the whole run.
        tch::Cuda::cudnn_set_benchmark(true);
        let train = config.train.clone();
        let handle = device.handle;
        let precision = if train.precision == Precision::Auto {
            device.precision
        } else {
            train.precision
        };
        let reduced = match precision {
            Precision::Bf16 => Some(Kind::BFloat16),
            Precision::Fp16 => Some(Kind::Half),
            _ => None,
        };
        let network = Network::trainable(model, first_stage(model, &train), handle)?;
        let whole = train.batch_size.get();
        Ok(Learner {
            optimizer: Optimizer::new(&network, &config.optimizer, precision == Precision::Fp16)?,
            average: (train.averaging > 0)
                .then(|| Average::new(model, &network, train.averaging))
                .transpose()?,
            teacher: teacher
                .map(|model| Network::frozen(model.folded_graph(), handle))
                .transpose()?,
            network,
            precision,
            micro_batch: if train.micro_batch == 0 {
                whole
            } else {
                train.micro_batch.min(whole)
            },
            reduced: reduced
                .map(|kind| Tensor::f_zeros([0], (kind, handle)))
                .transpose()?,
            config: train,
            loss_sum: Tensor::f_zeros([0i64; 0], (Kind::Float, handle))?,
            losses_summed: 0,
            team: None,
            drift: 0.0,
        })
    }

    /// Makes each step a joint one, from the leader's state. Returns the leader's `steps_done`.
    pub fn join(&mut self, team: &Team, steps_done: u64) -> Result<u64> {
        team.wait_for_all()?;
        self.team = Some(team.clone());
        self.align()?;
        self.drift = 0.0;
        self.micro_batch = self
            .micro_batch
            .min(self.config.batch_size.get().div_ceil(team.ranks()));
        team.leaders(&steps_done)
    }

    /// Tells the other ranks, if there are any, what this one does next.
    pub fn lead(&self, order: Order) -> Result<()> {
        self.team.iter().try_for_each(|team| team.order(order).map(drop))
    }

    /// Gives every rank the leader's state. Unequal machines round differently, and would drift apart.
    pub fn align(&mut self) -> Result<()> {
        let Some(team) = &self.team else {
            return Ok(());
        };
        let _no_gradients = tch::no_grad_guard();
        let learned = || {
            let weights = self
                .network
                .weights()
                .filter(|(_, tensor)| tensor.requires_grad());
            Tensor::f_cat(
                &weights
                    .map(|(_, tensor)| tensor.f_flatten(0, -1))
                    .collect::<Result<Vec<_>, _>>()?,
                0,
            )
        };
        let before = learned()?;
        team.share(
            &self
                .state()
                .map(|(_, tensor)| tensor.shallow_clone())
                .collect::<Vec<_>>(),
            Sharing::First,
        )?;
        let drift = [before.f_sub(&learned()?)?.f_abs()?.f_max()?];
        team.share(&drift, Sharing::Sum)?;
        self.drift = self.drift.max(drift[0].f_double_value(&[])?);
        Ok(())
    }

    /// Takes the step that follows `steps_done` others.
    pub fn step(&mut self, batch: &Tensors, learning_rate: f64, steps_done: u64) -> Result<()> {
        let batch = batch.send(self.network.device())?;
        let (loss, gradients) = loop {
            match self.accumulate(&batch) {
                Err(Error::Model(error)) if error.is_out_of_memory() => match self.micro_batch.div_ceil(2) {
                    ..SMALLEST_MICRO_BATCH => return Err(Error::OutOfMemory(error)),
                    half => self.micro_batch = half,
                },
                done => break done?,
            }
        };
        if let Some(team) = &self.team {
            // Each rank's are already divided by the whole batch's weight, so their sum is the mean.
            let all: Vec<_> = gradients
                .iter()
                .chain([&loss])
                .map(Tensor::shallow_clone)
                .collect();
            team.share(&all, Sharing::Sum)?;
        }
        self.optimizer.update(&gradients, learning_rate)?;
        self.average
            .iter()
            .try_for_each(|average| average.follow(steps_done))?;
        self.loss_sum = self.loss_sum.f_add(&loss)?;
        self.losses_summed += 1;
        Ok(())
    }

    /// The batch's loss and gradients, added up over its parts.
    fn accumulate(&self, batch: &Tensors) -> Result<(Tensor, Vec<Tensor>)> {
        let mut parts = batch
            .parts(self.micro_batch)
            .map(|part| self.backpropagate(part?));
        let first = parts.next().expect("a batch is never empty")?;
        parts.try_fold(first, |(sum, gradients), part| {
            let (loss, more) = part?;
            bridge::decay_and_add(&gradients, 1.0, &more, 1.0)?;
            Ok((sum.f_add(&loss)?, gradients))
        })
    }

    fn backpropagate(&self, mut part: Tensors) -> Result<(Tensor, Vec<Tensor>)> {
        if let (Some(teacher), Some(positions)) = (&self.teacher, part.for_teacher.take()) {
            let taught = self.forward(teacher, &positions, Mode::Infer)?;
            blend_in(
                &mut part,
                &positions.log_policy(&taught.policy)?,
                &taught.value,
                self.config.teacher_weight,
            )?;
        }
        let mode = if self.config.frozen_norms {
            Mode::Tune
        } else {
            Mode::Train
        };
        let loss = loss(
            &part,
            &self.forward(&self.network, &part.positions, mode)?,
            self.config.value_weight,
        )?;
        Ok((loss.f_detach()?, self.optimizer.gradients(&loss)?))
    }

    fn forward(&self, network: &Network, positions: &Positions, mode: Mode) -> Result<Outputs> {
        let forward = || positions.forward(network, mode);
        Ok(self
            .reduced
            .as_ref()
            .map_or_else(forward, |like| bridge::autocast(like, forward))?)
    }

    /// The mean loss since the last call. This waits for the device.
    pub fn take_loss(&mut self) -> Result<f64> {
        let sum = self.loss_sum.f_double_value(&[])?;
        self.loss_sum = self.loss_sum.f_zeros_like()?;
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }

    /// The network that is scored and saved.
    pub fn product(&self) -> &Network {
        self.average.as_ref().map_or(&self.network, Average::network)
    }

    /// Every tensor that the next step depends on, under its name in a checkpoint.
    fn state(&self) -> impl Iterator<Item = (String, &Tensor)> {
        let named = |prefix: &'static str, network| {
            Network::weights(network)
                .map(move |(weight, tensor)| (format!("{prefix}{}", weight.name), tensor))
        };
        let average = self
            .average
            .iter()
            .flat_map(move |average| named("average.", average.network()));
        named("", &self.network)
            .chain(average)
            .chain(self.optimizer.state())
    }

    /// `None` if a number in it is not finite.
    pub fn save(&self) -> Result<Option<Arrays>> {
        let arrays = self.state().map(|(name, tensor)| Ok((name, array_of(tensor)?)));
        let arrays: Arrays = arrays.collect::<Result<_>>()?;
        Ok(arrays
            .values()
            .all(|array| array.values().iter().all(|value| value.is_finite()))
            .then_some(arrays))
    }

    pub fn restore(&mut self, arrays: &Arrays) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        for (name, tensor) in self.state() {
            let saved = arrays
                .get(&name)
                .ok_or(chessmarro_model::Error::Damaged(format!("{name} is missing")))?;
            tensor.shallow_clone().f_copy_(&tensor_of(saved)?)?;
        }
        self.optimizer.settle()
    }
}

/// The first stage that learns. The backward pass stops there.
fn first_stage(model: &Model, config: &TrainConfig) -> usize {
    let last = model
        .graph()
        .weights()
        .map(|weight| weight.stage)
        .filter(|&stage| stage != HEADS)
        .max();
    let by_tuned = last
        .filter(|_| config.tuned_stages > 0)
        .map(|last| (last + 1).saturating_sub(config.tuned_stages));
    config.frozen_stages.max(by_tuned.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use chessmarro_data::loader::Batch;
    use chessmarro_data::{Input, prepare};

    use super::*;
    use crate::batch::Needs;

    #[test]
    fn parts_of_a_batch_add_up_to_its_gradient() {
        let game = Input::Bytes(b"1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7# 1-0".to_vec());
        let batch = Batch::of_rows(&prepare::read(&[game], &Default::default()).unwrap().0).unwrap();
        let settings = [
            "frozen_norms=true",
            "precision=fp32",
            "outcomes=true",
            "soft_policy=true",
            "rating=900",
        ];
        let config = Config::resolve("tiny".as_ref(), &settings.map(str::to_owned)).unwrap();
        let model = Model::random(config.architecture().unwrap(), 0).unwrap();
        let batch = Tensors::pack(&batch, &Needs::of(model.graph()), None, tch::Device::Cpu).unwrap();
        let mut learner = Learner::new(&model, None, &config, &Device::cpu()).unwrap();
        let (loss, whole) = learner.accumulate(&batch).unwrap();
        learner.micro_batch = 3;
        let (summed_loss, summed) = learner.accumulate(&batch).unwrap();
        assert!(loss.allclose(&summed_loss, 1e-5, 0.0, false));
        assert!(
            whole
                .iter()
                .zip(&summed)
                .all(|(whole, summed)| whole.allclose(summed, 1e-3, 1e-5, false))
        );
    }
}
