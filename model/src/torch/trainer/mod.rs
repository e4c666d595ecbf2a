//! Training with libtorch. Nothing in a step reads from the device, so a GPU never waits for the host.

mod average;
mod batch;
mod loss;
mod optimizer;

use std::sync::Arc;

use average::Average;
use batch::{Positions, Tensors};
use chessmarro_chess::Observation;
use chessmarro_network::training::{
    BatchSpec, MIN_MICRO_BATCH, Precision, Stager, Trainer, TrainerError, TrainerSettings, state_names,
};
use chessmarro_network::{Arrays, Evaluate, Evaluation};
use loss::{blend_in, loss};
use optimizer::Optimizer;
use tch::{Kind, Tensor};

use super::bridge::{self, Sharing};
use super::c10d::C10dGroup;
use super::convert::{array_of, reduced_kind, tensor_of};
use super::network::{Mode, Network, Outputs};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::model::Model;

/// Trains on a CPU or a GPU, by one code path.
pub struct LibtorchTrainer {
    network: Network,
    average: Option<Average>,
    teacher: Option<Network>,
    optimizer: Optimizer,
    settings: TrainerSettings,
    /// A tensor of the reduced type, when training in one.
    reduced: Option<Tensor>,
    /// The losses of the steps since they were last read, added up on the device.
    loss_sum: Tensor,
    losses_summed: u32,
    group: Option<C10dGroup>,
}

impl LibtorchTrainer {
    /// With a `group`, each step adds up the gradients of all its ranks.
    pub fn new(
        model: &Model,
        teacher: Option<&Model>,
        settings: TrainerSettings,
        device: &Device,
        group: Option<C10dGroup>,
    ) -> Result<Self> {
        bridge::set_up_process()?;
        bridge::allow_tf32(true)?;
        // The shapes never change, so timing cuDNN's kernels once pays for the whole run.
        tch::Cuda::cudnn_set_benchmark(true);
        let network = Network::trainable(model, settings.first_stage, device.handle)?;
        let average = (settings.averaging > 0).then(|| Average::new(model, &network));
        let teacher = teacher.map(|model| Network::for_inference(model, device, Precision::Fp32));
        let reduced =
            reduced_kind(settings.precision).map(|kind| Tensor::f_zeros([0], (kind, device.handle)));
        Ok(LibtorchTrainer {
            optimizer: Optimizer::new(&network, &settings)?,
            average: average.transpose()?,
            teacher: teacher.transpose()?,
            reduced: reduced.transpose()?,
            loss_sum: Tensor::f_zeros([0i64; 0], (Kind::Float, device.handle))?,
            losses_summed: 0,
            network,
            settings,
            group,
        })
    }

    /// As [`accumulate`](Self::accumulate), halving the micro-batch until it fits in memory.
    fn accumulate_within_memory(&mut self, batch: &Tensors) -> Result<(Tensor, Vec<Tensor>), TrainerError> {
        loop {
            let result = self.accumulate(batch);
            let half = self.settings.micro_batch.div_ceil(2);
            let is_out_of_memory = result.as_ref().is_err_and(Error::is_out_of_memory);
            match result {
                Err(_) if is_out_of_memory && half >= MIN_MICRO_BATCH => self.settings.micro_batch = half,
                Err(Error::Torch(message)) if is_out_of_memory => {
                    return Err(TrainerError::OutOfMemory(message));
                }
                result => return Ok(result?),
            }
        }
    }

    /// The batch's loss and gradients, added up over its parts.
    fn accumulate(&self, batch: &Tensors) -> Result<(Tensor, Vec<Tensor>)> {
        let mut parts = batch
            .parts(self.settings.micro_batch)
            .map(|part| self.backpropagate(part?));
        let (mut sum, gradients) = parts.next().expect("a batch is never empty")?;
        for part in parts {
            let (loss, more) = part?;
            bridge::decay_and_add(&gradients, 1.0, &more, 1.0)?;
            sum = sum.f_add(&loss)?;
        }
        Ok((sum, gradients))
    }

    fn backpropagate(&self, mut part: Tensors) -> Result<(Tensor, Vec<Tensor>)> {
        if let (Some(teacher), Some(positions)) = (&self.teacher, part.for_teacher.take()) {
            let taught = self.forward(teacher, &positions, Mode::Infer)?;
            let log_policy = positions.log_policy(&taught.policy)?;
            blend_in(
                &mut part,
                &log_policy,
                &taught.value,
                self.settings.teacher_weight,
            )?;
        }
        let mode = if self.settings.frozen_norms {
            Mode::Tune
        } else {
            Mode::Train
        };
        let outputs = self.forward(&self.network, &part.positions, mode)?;
        let loss = loss(&part, &outputs)?;
        Ok((loss.f_detach()?, self.optimizer.gradients(&loss)?))
    }

    fn forward(&self, network: &Network, positions: &Positions, mode: Mode) -> Result<Outputs> {
        let forward = || positions.forward(network, mode);
        match &self.reduced {
            Some(like) => bridge::autocast(like, forward),
            None => forward(),
        }
    }

    /// The network that is scored and saved.
    fn saved_network(&self) -> &Network {
        self.average.as_ref().map_or(&self.network, Average::network)
    }

    /// Views of every tensor that the next step depends on, by name.
    fn state_tensors(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = self.optimizer.state()?;
        for (weight, tensor) in self.network.weights() {
            state.push((weight.name.clone(), tensor.shallow_clone()));
        }
        for (weight, tensor) in self
            .average
            .iter()
            .flat_map(|average| average.network().weights())
        {
            state.push((state_names::average(&weight.name), tensor.shallow_clone()));
        }
        Ok(state)
    }

    /// A copy of the weights that learn, end to end.
    fn learned(&self) -> Result<Tensor> {
        let flat = self
            .optimizer
            .weights()
            .iter()
            .map(|tensor| tensor.f_flatten(0, -1));
        Ok(Tensor::f_cat(&flat.collect::<Result<Vec<_>, _>>()?, 0)?)
    }
}

impl Evaluate for LibtorchTrainer {
    type Error = TrainerError;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), TrainerError> {
        Ok(self.saved_network().evaluate(observations, out)?)
    }
}

impl Trainer for LibtorchTrainer {
    type Batch = Tensors;

    fn stager(&self) -> Stager<Tensors> {
        let device = self.network.device();
        let teacher = self
            .teacher
            .as_ref()
            .map(|teacher| BatchSpec::of(teacher.graph()));
        let value_weight = self.settings.value_weight;
        Arc::new(move |batch| Ok(Tensors::of(&batch, teacher.as_ref(), value_weight, device)?))
    }

    fn step(&mut self, batch: &Tensors, learning_rate: f64, steps_done: u64) -> Result<(), TrainerError> {
        let batch = batch.send(self.network.device())?;
        let (loss, gradients) = self.accumulate_within_memory(&batch)?;
        if let Some(group) = &self.group {
            // Each rank's are already divided by the whole batch's weight, so their sum is the mean.
            let all: Vec<_> = gradients
                .iter()
                .chain([&loss])
                .map(Tensor::shallow_clone)
                .collect();
            group.share(&all, Sharing::Sum)?;
        }
        self.optimizer.update(&gradients, learning_rate)?;
        if let Some((average, share)) = self.average.as_ref().zip(self.settings.average_share(steps_done)) {
            average.update(share)?;
        }
        self.loss_sum = self.loss_sum.f_add(&loss).map_err(Error::from)?;
        self.losses_summed += 1;
        Ok(())
    }

    fn take_loss(&mut self) -> Result<f64, TrainerError> {
        let sum = self.loss_sum.f_double_value(&[]).map_err(Error::from)?;
        self.loss_sum = self.loss_sum.f_zeros_like().map_err(Error::from)?;
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }

    fn micro_batch(&self) -> usize {
        self.settings.micro_batch
    }

    fn weights(&self) -> Result<Arrays, TrainerError> {
        Ok(self.saved_network().arrays()?)
    }

    fn state(&self) -> Result<Arrays, TrainerError> {
        self.state_tensors()?
            .into_iter()
            .map(|(name, tensor)| Ok((name, array_of(&tensor)?)))
            .collect()
    }

    fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError> {
        let _no_gradients = tch::no_grad_guard();
        for (name, mut tensor) in self.state_tensors()? {
            let saved = state.get(&name).ok_or(TrainerError::MissingState(name))?;
            tensor.f_copy_(&tensor_of(saved)?).map_err(Error::from)?;
        }
        Ok(self.optimizer.after_restore()?)
    }

    fn synchronize(&mut self) -> Result<f64, TrainerError> {
        let Some(group) = &self.group else {
            return Ok(0.0);
        };
        let _no_gradients = tch::no_grad_guard();
        let before = self.learned()?;
        let tensors: Vec<_> = self
            .state_tensors()?
            .into_iter()
            .map(|(_, tensor)| tensor)
            .collect();
        group.share(&tensors, Sharing::First)?;
        Ok(largest_gap(&before, &self.learned()?)?)
    }
}

fn largest_gap(before: &Tensor, after: &Tensor) -> Result<f64> {
    Ok(before.f_sub(after)?.f_abs()?.f_max()?.f_double_value(&[])?)
}

#[cfg(test)]
mod tests {
    use chessmarro_network::training::{OptimizerKind, PackedPositions, TrainingBatch};
    use shakmaty::{Chess, Position};

    use super::*;
    use crate::architecture::{Architecture, Tower};

    fn model() -> Model {
        let mut tower = Tower::new(1, 16);
        tower.outcomes = true;
        tower.soft_policy = true;
        tower.rating = 900;
        Model::random(Architecture::Tower(tower), 0).unwrap()
    }

    fn trainer(model: &Model) -> LibtorchTrainer {
        let settings = TrainerSettings {
            precision: Precision::Fp32,
            micro_batch: 7,
            first_stage: 0,
            frozen_norms: true,
            value_weight: 0.5,
            teacher_weight: 0.0,
            averaging: 10,
            optimizer: OptimizerKind::Muon,
            weight_decay: 0.01,
            clip_norm: 1.0,
        };
        LibtorchTrainer::new(model, None, settings, &Device::cpu(), None).unwrap()
    }

    /// Seven positions of a game that White wins, in which each side plays its first legal move.
    fn batch(model: &Model) -> Tensors {
        let mut position = Chess::new();
        let mut observations = Vec::new();
        for _ in 0..7 {
            observations.push(Observation::of(&position));
            position.play_unchecked(position.legal_moves()[0]);
        }
        let positions = PackedPositions::of(&observations, &BatchSpec::of(model.graph()));
        let batch = TrainingBatch {
            policy: (0..7 * positions.width)
                .map(|cell| f32::from(cell % positions.width == 0))
                .collect(),
            value: [1.0, 1.0, -1.0, 1.0].repeat(4)[..14].to_vec(),
            outcomes: Some([1.0, 0.0, 0.0, 0.0, 0.0, 1.0].repeat(4)[..21].to_vec()),
            move_values: None,
            observations,
            weights: [7.0; 2],
            positions,
        };
        Tensors::of(&batch, None, 0.5, tch::Device::Cpu).unwrap()
    }

    #[test]
    fn parts_of_a_batch_add_up_to_its_gradient() {
        let model = model();
        let batch = batch(&model);
        let mut trainer = trainer(&model);
        let (loss, whole) = trainer.accumulate(&batch).unwrap();
        trainer.settings.micro_batch = 3;
        let (summed_loss, summed) = trainer.accumulate(&batch).unwrap();
        assert!(loss.allclose(&summed_loss, 1e-5, 0.0, false));
        assert!(
            whole
                .iter()
                .zip(&summed)
                .all(|(whole, summed)| whole.allclose(summed, 1e-3, 1e-5, false))
        );
    }

    #[test]
    fn a_restored_trainer_takes_the_same_next_step() {
        let model = model();
        let batch = batch(&model);
        let mut first = trainer(&model);
        first.step(&batch, 0.01, 0).unwrap();
        let state = first.state().unwrap();
        let kernel = "blocks.0.first.conv.weight";
        assert_eq!(
            state[&state_names::momentum(kernel)].shape(),
            state[kernel].shape()
        );

        let mut second = trainer(&model);
        second.restore(&state).unwrap();
        for trainer in [&mut first, &mut second] {
            trainer.step(&batch, 0.01, 1).unwrap();
        }
        assert_ne!(first.state().unwrap(), state);
        assert_eq!(first.state().unwrap(), second.state().unwrap());
    }
}
