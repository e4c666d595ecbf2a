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

pub use batch::Tensors;
use chessmarro_network::Arrays;
use chessmarro_network::training::MIN_MICRO_BATCH;
use chessmarro_torch_client as client;
use chessmarro_torch_client::abi::{Group, MOVES_STEP, NewTrainer, Pace};
use step::Step;
use tch::Tensor;

use crate::bridge::{self, Sharing};
use crate::c10d;
use crate::convert::{array_of, copy_back, device_of, joined, tensor_of};
use crate::error::Result;
use crate::gpu::{Repeated, timing_convolutions};
use crate::network::Network;

/// Trains on a CPU or a GPU, by one code path.
pub struct Trainer {
    step: Step,
    /// Where batches of the usual shape are copied to. Any other gets new memory, and is not captured.
    usual_batch: Option<Tensors>,
    finding_gradients: Repeated,
    updating: Repeated,
    /// The steps in `loss_sum`.
    losses_summed: u32,
    group: Option<Group>,
}

impl Trainer {
    pub fn new(new: NewTrainer) -> Result<Self> {
        bridge::set_up_process()?;
        let step = Step::new(&new.graph, &new.weights, new.settings, device_of(new.device))?;
        let gradients = || step.gradients.buffer.shallow_clone();
        let mut updated: Vec<_> = step.state()?.into_iter().map(|(_, tensor)| tensor).collect();
        updated.extend([gradients(), step.loss_sum.shallow_clone()]);
        Ok(Trainer {
            usual_batch: None,
            // The running statistics are among the weights.
            finding_gradients: Repeated::new(
                vec![step.weights.exact.buffer.shallow_clone()],
                vec![gradients()],
            ),
            updating: Repeated::new(updated, Vec::new()),
            losses_summed: 0,
            step,
            group: new.group,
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
                Err(error) if error.is_out_of_memory() => {
                    return Err(client::Error::StepTooLarge(error.to_string()).into());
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

    /// The network that is scored and saved.
    pub fn saved(&self) -> &Network {
        self.step.weights.saved()
    }

    pub fn step(&mut self, batch: &Tensors, learning_rate: f64, steps_done: u64) -> Result<Pace> {
        self.step.set_scalars(learning_rate, steps_done)?;
        if self.usual_batch.is_none() {
            timing_convolutions(|| self.find_gradients_within_memory(batch))?;
        } else {
            self.find_gradients_within_memory(batch)?;
        }
        if let Some(group) = &self.group {
            // Each rank's are already divided by the whole batch's weight.
            c10d::share(group, &self.step.gradients.buffer, Sharing::Sum, None)?;
        }
        self.updating.run(|| self.step.update())?;
        self.losses_summed += 1;
        Ok(Pace {
            micro_batch: self.step.settings.micro_batch,
            slowdown: self.slowdown(),
        })
    }

    pub fn take_loss(&mut self) -> Result<f64> {
        let sum = self.step.loss_sum.f_double_value(&[])?;
        let _ = self.step.loss_sum.f_zero_()?;
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }

    fn slowdown(&self) -> Option<String> {
        let not_captured = self.finding_gradients.failure().or(self.updating.failure());
        let not_captured =
            not_captured.map(|cause| format!("the step could not be captured as a CUDA graph ({cause})"));
        not_captured.or(self.step.weights.training.kernel_failure().map(str::to_owned))
    }

    pub fn state(&self) -> Result<Arrays> {
        self.step
            .state()?
            .into_iter()
            .map(|(name, tensor)| Ok((name, array_of(&tensor)?)))
            .collect()
    }

    pub fn restore(&mut self, state: &Arrays) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        for (name, mut tensor) in self.step.state()? {
            let saved = state.get(&name).ok_or(client::Error::MissingState(name))?;
            tensor.f_copy_(&tensor_of(saved)?)?;
        }
        self.step.optimizer.after_restore()
    }

    pub fn synchronize(&mut self) -> Result<f64> {
        let Some(group) = &self.group else {
            return Ok(0.0);
        };
        let _no_gradients = tch::no_grad_guard();
        let before = self.learned()?;
        let state = self.step.state()?;
        let tensors = || state.iter().map(|(_, tensor)| tensor);
        let shared = joined(tensors())?;
        c10d::share(group, &shared, Sharing::First, None)?;
        copy_back(&shared, tensors())?;
        largest_gap(&before, &self.learned()?)
    }
}

fn largest_gap(before: &Tensor, after: &Tensor) -> Result<f64> {
    Ok(before.f_sub(after)?.f_abs()?.f_max()?.f_double_value(&[])?)
}

#[cfg(test)]
mod tests {
    use chessmarro_model::{Architecture, Model, Tower};
    use chessmarro_network::Precision;
    use chessmarro_network::training::{OptimizerKind, TrainerSettings, state_names};
    use chessmarro_torch_client::abi::Batch;
    use chessmarro_torch_client::{DeviceChoice, first_moves};

    use super::*;

    fn model() -> Model {
        let mut tower = Tower::new(1, 16);
        tower.outcomes = true;
        tower.soft_policy = true;
        tower.rating = 900;
        Model::random(Architecture::Tower(tower), 0).unwrap()
    }

    fn trainer(model: &Model) -> Trainer {
        let settings = TrainerSettings {
            precision: Precision::Fp32,
            micro_batch: 7,
            first_stage: 0,
            frozen_norms: true,
            value_weight: 0.5,
            averaging: 10,
            optimizer: OptimizerKind::Muon,
            dense_muon: true,
            weight_decay: 0.01,
            clip_norm: 1.0,
        };
        Trainer::new(NewTrainer {
            graph: model.graph().clone(),
            weights: model.weights().clone(),
            settings,
            device: DeviceChoice::Cpu,
            group: None,
        })
        .unwrap()
    }

    fn batch(model: &Model) -> Tensors {
        Tensors::of(&Batch::of(&first_moves(model.graph(), 7), 0.5), tch::Device::Cpu).unwrap()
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
