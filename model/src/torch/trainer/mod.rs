//! Training with libtorch.
//!
//! The weights, their gradients and the optimiser's state each lie in one buffer. Nothing in a step reads from the
//! device, and all that changes from one step to the next is in tensors that keep their addresses. So on a GPU a step
//! is two CUDA graphs: one finds the gradients, and one updates the weights. Between them the ranks add theirs up.

mod batch;
mod gradients;
mod layout;
mod loss;
mod optimizer;
mod step;
mod weights;

use std::sync::Arc;

use batch::Tensors;
use chessmarro_chess::Observation;
use chessmarro_network::training::{MIN_MICRO_BATCH, Stager, Trainer, TrainerError, TrainerSettings};
use chessmarro_network::{Arrays, Evaluate, Evaluation};
use step::Step;
use tch::Tensor;

use super::bridge::{self, Sharing};
use super::c10d::C10dGroup;
use super::convert::{MOVES_STEP, array_of, copy_back, joined, tensor_of};
use super::gpu::{Repeated, timing_convolutions};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::model::Model;

/// Trains on a CPU or a GPU, by one code path.
pub struct LibtorchTrainer {
    step: Step,
    /// Where batches of the usual shape are copied to. Any other gets new memory, and is not captured.
    usual_batch: Option<Tensors>,
    finding_gradients: Repeated,
    updating: Repeated,
    /// The steps in `loss_sum`.
    losses_summed: u32,
    group: Option<C10dGroup>,
}

impl LibtorchTrainer {
    /// With a `group`, each step adds up the gradients of all its ranks.
    pub fn new(
        model: &Model,
        settings: TrainerSettings,
        device: &Device,
        group: Option<C10dGroup>,
    ) -> Result<Self> {
        bridge::set_up_process()?;
        let step = Step::new(model, settings, device.handle)?;
        let gradients = || step.gradients.buffer.shallow_clone();
        let mut updated: Vec<_> = step.state()?.into_iter().map(|(_, tensor)| tensor).collect();
        updated.extend([gradients(), step.loss_sum.shallow_clone()]);
        Ok(LibtorchTrainer {
            usual_batch: None,
            // The running statistics are among the weights.
            finding_gradients: Repeated::new(
                vec![step.weights.exact.buffer.shallow_clone()],
                vec![gradients()],
            ),
            updating: Repeated::new(updated, Vec::new()),
            losses_summed: 0,
            step,
            group,
        })
    }

    fn find_gradients(&mut self, batch: &Tensors) -> Result<()> {
        let device = self.step.device();
        if self.usual_batch.is_none() && batch.shape()[1] == MOVES_STEP {
            self.usual_batch = Some(batch.empty_on(device)?);
        }
        match self
            .usual_batch
            .as_ref()
            .filter(|usual| usual.shape() == batch.shape())
        {
            Some(usual) => {
                batch.send_to(usual)?;
                self.finding_gradients.run(|| self.step.find_gradients(usual))
            }
            None => {
                let unusual = batch.empty_on(device)?;
                batch.send_to(&unusual)?;
                self.step.find_gradients(&unusual)
            }
        }
    }

    /// Halves the micro-batch until it fits.
    fn find_gradients_within_memory(&mut self, batch: &Tensors) -> Result<()> {
        loop {
            let half = self.step.settings.micro_batch.div_ceil(2);
            match self.find_gradients(batch) {
                Err(error) if error.is_out_of_memory() && half >= MIN_MICRO_BATCH => {
                    self.step.settings.micro_batch = half
                }
                outcome => return outcome,
            }
        }
    }

    /// A copy of the weights that learn, end to end.
    fn learned(&self) -> Result<Tensor> {
        let Step {
            weights, gradients, ..
        } = &self.step;
        Ok(weights
            .exact
            .buffer
            .f_narrow_copy(0, 0, gradients.all.size()[0])?)
    }
}

impl Evaluate for LibtorchTrainer {
    type Error = TrainerError;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), TrainerError> {
        Ok(self.step.weights.saved().evaluate(observations, out)?)
    }
}

impl Trainer for LibtorchTrainer {
    type Batch = Tensors;

    fn stager(&self) -> Stager<Tensors> {
        let device = self.step.device();
        let value_weight = self.step.settings.value_weight;
        Arc::new(move |batch| Ok(Tensors::of(&batch, value_weight, device)?))
    }

    fn step(&mut self, batch: &Tensors, learning_rate: f64, steps_done: u64) -> Result<(), TrainerError> {
        self.step.set_scalars(learning_rate, steps_done)?;
        if self.usual_batch.is_none() {
            timing_convolutions(|| self.find_gradients_within_memory(batch))?;
        } else {
            self.find_gradients_within_memory(batch)?;
        }
        if let Some(group) = &self.group {
            // Each rank's are already divided by the whole batch's weight.
            group.share(&self.step.gradients.buffer, Sharing::Sum)?;
        }
        self.updating.run(|| self.step.update())?;
        self.losses_summed += 1;
        Ok(())
    }

    fn take_loss(&mut self) -> Result<f64, TrainerError> {
        let sum = self.step.loss_sum.f_double_value(&[]).map_err(Error::from)?;
        let _ = self.step.loss_sum.f_zero_().map_err(Error::from)?;
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }

    fn micro_batch(&self) -> usize {
        self.step.settings.micro_batch
    }

    fn slowdown(&self) -> Option<String> {
        let not_captured = self.finding_gradients.failure().or(self.updating.failure());
        let not_captured =
            not_captured.map(|cause| format!("the step could not be captured as a CUDA graph ({cause})"));
        not_captured.or(self.step.weights.training.kernel_failure().map(str::to_owned))
    }

    fn weights(&self) -> Result<Arrays, TrainerError> {
        Ok(self.step.weights.saved().arrays()?)
    }

    fn state(&self) -> Result<Arrays, TrainerError> {
        self.step
            .state()?
            .into_iter()
            .map(|(name, tensor)| Ok((name, array_of(&tensor)?)))
            .collect()
    }

    fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError> {
        let _no_gradients = tch::no_grad_guard();
        for (name, mut tensor) in self.step.state()? {
            let saved = state.get(&name).ok_or(TrainerError::MissingState(name))?;
            tensor.f_copy_(&tensor_of(saved)?).map_err(Error::from)?;
        }
        Ok(self.step.optimizer.after_restore()?)
    }

    fn synchronize(&mut self) -> Result<f64, TrainerError> {
        let Some(group) = &self.group else {
            return Ok(0.0);
        };
        let _no_gradients = tch::no_grad_guard();
        let before = self.learned()?;
        let state = self.step.state()?;
        let tensors = || state.iter().map(|(_, tensor)| tensor);
        let shared = joined(tensors())?;
        group.share(&shared, Sharing::First)?;
        copy_back(&shared, tensors())?;
        Ok(largest_gap(&before, &self.learned()?)?)
    }
}

fn largest_gap(before: &Tensor, after: &Tensor) -> Result<f64> {
    Ok(before.f_sub(after)?.f_abs()?.f_max()?.f_double_value(&[])?)
}

#[cfg(test)]
mod tests {
    use chessmarro_network::training::{OptimizerKind, Precision, state_names};

    use super::*;
    use crate::architecture::{Architecture, Tower};
    use crate::torch::trial::first_moves;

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
            averaging: 10,
            optimizer: OptimizerKind::Muon,
            weight_decay: 0.01,
            clip_norm: 1.0,
        };
        LibtorchTrainer::new(model, settings, &Device::cpu(), None).unwrap()
    }

    fn batch(model: &Model) -> Tensors {
        Tensors::of(&first_moves(model, 7), 0.5, tch::Device::Cpu).unwrap()
    }

    #[test]
    fn parts_of_a_batch_add_up_to_its_gradient() {
        let model = model();
        let batch = batch(&model);
        let mut trainer = trainer(&model);
        let mut found = |micro_batch| {
            trainer.step.settings.micro_batch = micro_batch;
            trainer.find_gradients(&batch).unwrap();
            (
                trainer.step.gradients.loss.copy(),
                trainer.step.gradients.all.copy(),
            )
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
                .step
                .state()
                .unwrap()
                .into_iter()
                .map(|(_, tensor)| tensor)
                .collect();
            kept.push(trainer.usual_batch.as_ref().unwrap().policy.shallow_clone());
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
