//! The two halves of a training step, as work for the device alone.

use chessmarro_network::Arrays;
use chessmarro_network::graph::Graph;
use chessmarro_network::training::{TrainerSettings, state_names};
use tch::{Device, Kind, Tensor};

use super::batch::Tensors;
use super::gradients::Gradients;
use super::loss::loss;
use super::optimizer::Optimizer;
use super::weights::Weights;
use crate::bridge;
use crate::error::Result;
use crate::network::Mode;

pub(super) struct Step {
    pub weights: Weights,
    pub gradients: Gradients,
    pub optimizer: Optimizer,
    pub settings: TrainerSettings,
    /// Scalars: the step's learning rate, and its share in the average.
    rate: Tensor,
    average_share: Tensor,
    /// The losses of the steps since they were last read.
    pub loss_sum: Tensor,
}

impl Step {
    pub fn new(graph: &Graph, weights: &Arrays, settings: TrainerSettings, device: Device) -> Result<Self> {
        let weights = Weights::new(graph, weights, &settings, device)?;
        let gradients = Gradients::new(&weights)?;
        let scalar = || Tensor::f_zeros([0i64; 0], (Kind::Float, device));
        Ok(Step {
            optimizer: Optimizer::new(&weights, &gradients.all, &settings)?,
            rate: scalar()?,
            average_share: scalar()?,
            loss_sum: scalar()?,
            weights,
            gradients,
            settings,
        })
    }

    pub fn device(&self) -> Device {
        self.rate.device()
    }

    pub fn set_scalars(&mut self, learning_rate: f64, steps_done: u64) -> Result<()> {
        let _ = self.rate.f_fill_(learning_rate)?;
        if let Some(share) = self.settings.average_share(steps_done) {
            let _ = self.average_share.f_fill_(share)?;
        }
        Ok(())
    }

    /// Stores the loss and the gradients of a batch that is on the device, added up over its parts.
    pub fn find_gradients(&mut self, batch: &Tensors) -> Result<()> {
        if let Some(rounded) = &mut self.weights.rounded {
            rounded.f_copy_(&self.weights.exact.buffer)?;
        }
        let parts = batch.parts(self.settings.micro_batch)?;
        for (number, part) in parts.into_iter().enumerate() {
            let loss = self.loss_of(part)?;
            self.gradients.take(&loss, self.optimizer.scale(), number > 0)?;
        }
        Ok(())
    }

    fn loss_of(&self, part: Tensors) -> Result<Tensor> {
        let mode = if self.settings.frozen_norms {
            Mode::Tune
        } else {
            Mode::Train
        };
        let forward = || part.positions.forward(&self.weights.training, mode);
        let outputs = match &self.weights.rounded {
            Some(like) => bridge::autocast(like, forward),
            None => forward(),
        };
        loss(&part, &outputs?)
    }

    pub fn update(&mut self) -> Result<()> {
        self.optimizer.update(&self.rate)?;
        if let Some(average) = &mut self.weights.average {
            let _ = average
                .buffer
                .f_lerp_tensor_(&self.weights.exact.buffer, &self.average_share)?;
        }
        let _ = self.loss_sum.f_add_(&self.gradients.loss)?;
        Ok(())
    }

    /// Views of every tensor that the next step depends on, by name.
    pub fn state(&self) -> Result<Vec<(String, Tensor)>> {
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
}
