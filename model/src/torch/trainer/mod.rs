//! Training with libtorch.
//!
//! A small network's step is bound by how many operations the host dispatches, so the weights, their gradients and
//! the optimiser's state each lie in one buffer. Nothing in a step reads from the device, and all that changes from
//! one step to the next is in tensors that keep their addresses.

mod batch;
mod gradients;
mod layout;
mod loss;
mod optimizer;
mod weights;

use std::sync::Arc;

use batch::{Positions, Tensors};
use chessmarro_chess::Observation;
use chessmarro_network::training::{
    BatchSpec, MIN_MICRO_BATCH, Precision, Stager, Trainer, TrainerError, TrainerSettings, state_names,
};
use chessmarro_network::{Arrays, Evaluate, Evaluation};
use gradients::Gradients;
use loss::{blend_in, loss};
use optimizer::Optimizer;
use tch::{Kind, Tensor};
use weights::Weights;

use super::bridge::{self, Sharing};
use super::c10d::C10dGroup;
use super::convert::{array_of, tensor_of};
use super::network::{Mode, Network, Outputs};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::model::Model;

/// Trains on a CPU or a GPU, by one code path.
pub struct LibtorchTrainer {
    weights: Weights,
    gradients: Gradients,
    teacher: Option<Network>,
    optimizer: Optimizer,
    settings: TrainerSettings,
    /// The last step's batch, on the device.
    batch: Option<Tensors>,
    /// Scalars: the step's learning rate, and its share in the average.
    rate: Tensor,
    average_share: Tensor,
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
        let weights = Weights::new(model, &settings, device.handle)?;
        let gradients = Gradients::new(&weights, group.is_some())?;
        let teacher = teacher.map(|model| Network::for_inference(model, device, Precision::Fp32));
        let scalar = || Tensor::f_zeros([0i64; 0], (Kind::Float, device.handle));
        Ok(LibtorchTrainer {
            optimizer: Optimizer::new(&weights, &gradients.all, &settings)?,
            teacher: teacher.transpose()?,
            batch: None,
            rate: scalar()?,
            average_share: scalar()?,
            loss_sum: scalar()?,
            losses_summed: 0,
            weights,
            gradients,
            settings,
            group,
        })
    }

    /// Puts all that is new in a step where the step reads it. Returns the batch there.
    fn prepare(&mut self, batch: &Tensors, learning_rate: f64, steps_done: u64) -> Result<Tensors> {
        let _ = self.rate.f_fill_(learning_rate)?;
        if let Some(share) = self.settings.average_share(steps_done) {
            let _ = self.average_share.f_fill_(share)?;
        }
        if let Some(rounded) = &mut self.weights.rounded {
            rounded.f_copy_(&self.weights.exact.buffer)?;
        }
        batch.send(self.rate.device(), self.batch.take())
    }

    /// As [`accumulate`](Self::accumulate), halving the micro-batch until it fits in memory. The ranks wait
    /// with their exchange until it has.
    fn accumulate_within_memory(&mut self, batch: &Tensors) -> Result<(), TrainerError> {
        while let Err(error) = self.accumulate(batch, false) {
            let half = self.settings.micro_batch.div_ceil(2);
            match error {
                TrainerError::OutOfMemory(_) if half >= MIN_MICRO_BATCH => self.settings.micro_batch = half,
                error => return Err(error),
            }
        }
        self.group
            .as_ref()
            .map_or(Ok(()), |group| self.gradients.share(group))
    }

    /// Stores the batch's loss and gradients, added up over its parts. With `shares`, the last part's backward
    /// pass adds them up over the ranks too: each rank's are already divided by the whole batch's weight.
    fn accumulate(&mut self, batch: &Tensors, shares: bool) -> Result<(), TrainerError> {
        let parts = batch.parts(self.settings.micro_batch)?;
        let last = parts.len() - 1;
        for (number, part) in parts.into_iter().enumerate() {
            let loss = self.loss_of(part)?;
            let group = self.group.as_ref().filter(|_| shares && number == last);
            self.gradients
                .take(&loss, self.optimizer.scale(), number > 0, group)?;
        }
        Ok(())
    }

    fn loss_of(&self, mut part: Tensors) -> Result<Tensor> {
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
        loss(
            &part,
            &self.forward(&self.weights.training, &part.positions, mode)?,
        )
    }

    fn forward(&self, network: &Network, positions: &Positions, mode: Mode) -> Result<Outputs> {
        let forward = || positions.forward(network, mode);
        match &self.weights.rounded {
            Some(like) => bridge::autocast(like, forward),
            None => forward(),
        }
    }

    fn update(&mut self) -> Result<()> {
        self.optimizer.update(&self.rate)?;
        if let Some(average) = &mut self.weights.average {
            let _ = average
                .buffer
                .f_lerp_tensor_(&self.weights.exact.buffer, &self.average_share)?;
        }
        let _ = self.loss_sum.f_add_(&self.gradients.loss)?;
        self.losses_summed += 1;
        Ok(())
    }

    /// Views of every tensor that the next step depends on, by name.
    fn state_tensors(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = self.optimizer.state()?;
        for (weight, tensor) in self.weights.exact.network.weights() {
            state.push((weight.name.clone(), tensor.shallow_clone()));
        }
        for (weight, tensor) in self
            .weights
            .average
            .iter()
            .flat_map(|average| average.network.weights())
        {
            state.push((state_names::average(&weight.name), tensor.shallow_clone()));
        }
        Ok(state)
    }

    /// A copy of the weights that learn, end to end.
    fn learned(&self) -> Result<Tensor> {
        Ok(self
            .weights
            .exact
            .buffer
            .f_narrow_copy(0, 0, self.gradients.all.size()[0])?)
    }
}

impl Evaluate for LibtorchTrainer {
    type Error = TrainerError;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), TrainerError> {
        Ok(self.weights.saved().evaluate(observations, out)?)
    }
}

impl Trainer for LibtorchTrainer {
    type Batch = Tensors;

    fn stager(&self) -> Stager<Tensors> {
        let device = self.rate.device();
        let teacher = self
            .teacher
            .as_ref()
            .map(|teacher| BatchSpec::of(teacher.graph()));
        let value_weight = self.settings.value_weight;
        Arc::new(move |batch| Ok(Tensors::of(&batch, teacher.as_ref(), value_weight, device)?))
    }

    fn step(&mut self, batch: &Tensors, learning_rate: f64, steps_done: u64) -> Result<(), TrainerError> {
        let is_first = self.batch.is_none();
        let batch = self.prepare(batch, learning_rate, steps_done)?;
        // A pass that has begun to exchange cannot be tried again, so the first finds out what fits.
        if is_first || self.group.is_none() {
            self.accumulate_within_memory(&batch)?;
        } else {
            self.accumulate(&batch, true)?;
        }
        self.batch = Some(batch);
        Ok(self.update()?)
    }

    fn take_loss(&mut self) -> Result<f64, TrainerError> {
        let sum = self.loss_sum.f_double_value(&[]).map_err(Error::from)?;
        let _ = self.loss_sum.f_zero_().map_err(Error::from)?;
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }

    fn micro_batch(&self) -> usize {
        self.settings.micro_batch
    }

    fn weights(&self) -> Result<Arrays, TrainerError> {
        Ok(self.weights.saved().arrays()?)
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
        let mut found = |micro_batch| {
            trainer.settings.micro_batch = micro_batch;
            trainer.accumulate(&batch, false).unwrap();
            (trainer.gradients.loss.copy(), trainer.gradients.all.copy())
        };
        let (loss, whole) = found(7);
        let (summed_loss, summed) = found(3);
        assert!(loss.allclose(&summed_loss, 1e-5, 0.0, false));
        assert!(whole.norm().double_value(&[]) > 0.1 && whole.allclose(&summed, 1e-3, 1e-5, false));
    }

    #[test]
    fn a_step_keeps_its_batch_and_its_state_where_they_were() {
        let model = model();
        let batch = batch(&model);
        let mut trainer = trainer(&model);
        let mut addresses = |step| {
            trainer.step(&batch, 0.01, step).unwrap();
            let mut kept: Vec<_> = trainer
                .state_tensors()
                .unwrap()
                .into_iter()
                .map(|(_, own)| own)
                .collect();
            kept.push(trainer.batch.as_ref().unwrap().policy.shallow_clone());
            // They are held, or a new tensor might get an old one's address.
            (kept.iter().map(Tensor::data_ptr).collect::<Vec<_>>(), kept)
        };
        assert_eq!(addresses(0).0, addresses(1).0);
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
