//! A batch as tensors. Loader threads make them; the training thread only sends them.

use chessmarro_network::training::{BatchSpec, PackedPositions, TrainingBatch};
use tch::{Device, Kind, Tensor};

use crate::error::Result;
use crate::torch::bridge;
use crate::torch::network::{Mode, Network, Outputs};

type Change<'a> = &'a dyn Fn(&Tensor) -> Result<Tensor>;

/// [`PackedPositions`], with a row for each position.
#[derive(Debug)]
pub(super) struct Positions {
    bytes: Tensor,
    legal: Tensor,
    ratings: Option<Tensor>,
}

impl Positions {
    fn of(packed: &PackedPositions) -> Result<Self> {
        let count = packed.inputs.len();
        Ok(Positions {
            bytes: rows(packed.inputs.bytes(), count)?,
            legal: rows(&packed.legal, count)?,
            ratings: packed
                .ratings
                .as_ref()
                .map(|ratings| rows(ratings, count))
                .transpose()?,
        })
    }

    fn map(&self, change: Change) -> Result<Self> {
        let ratings = self.ratings.as_ref().map(change).transpose()?;
        Ok(Positions {
            bytes: change(&self.bytes)?,
            legal: change(&self.legal)?,
            ratings,
        })
    }

    pub fn forward(&self, network: &Network, mode: Mode) -> Result<Outputs> {
        network.forward_packed(&self.bytes, self.ratings.as_ref(), mode)
    }

    /// The legal moves' entries among a head's 4096.
    pub fn pick(&self, logits: &Tensor) -> Result<Tensor> {
        let places = self.legal.f_clamp_min(0)?.f_to_kind(Kind::Int64)?;
        Ok(logits.f_gather(1, &places, false)?.f_to_kind(Kind::Float)?)
    }

    /// The log-probability of each legal move.
    pub fn log_policy(&self, logits: &Tensor) -> Result<Tensor> {
        /// Finite, so that a padded slot's share of 0 times it is 0.
        const NEVER: f64 = -1e9;
        Ok(self
            .pick(logits)?
            .f_masked_fill(&self.legal.f_lt(0)?, NEVER)?
            .f_log_softmax(1, Kind::Float)?)
    }
}

/// A [`TrainingBatch`], with a row for each position.
#[derive(Debug)]
pub struct Tensors {
    pub(super) positions: Positions,
    pub(super) for_teacher: Option<Positions>,
    pub(super) policy: Tensor,
    pub(super) value: Tensor,
    pub(super) move_values: Option<Tensor>,
    pub(super) outcomes: Option<Tensor>,
    pub(super) loss_weights: [f64; 2],
}

impl Tensors {
    /// In memory from which `device` can copy without waiting.
    pub(super) fn of(
        batch: &TrainingBatch,
        teacher: Option<&BatchSpec>,
        value_weight: f64,
        device: Device,
    ) -> Result<Self> {
        let count = batch.positions.inputs.len();
        let optional = |cells: &Option<Vec<f32>>| cells.as_ref().map(|cells| rows(cells, count)).transpose();
        let for_teacher = teacher.map(|spec| PackedPositions::of(&batch.observations, spec));
        let tensors = Tensors {
            positions: Positions::of(&batch.positions)?,
            for_teacher: for_teacher.as_ref().map(Positions::of).transpose()?,
            policy: rows(&batch.policy, count)?,
            value: rows(&batch.value, count)?,
            move_values: optional(&batch.move_values)?,
            outcomes: optional(&batch.outcomes)?,
            loss_weights: batch.loss_weights(value_weight),
        };
        if device.is_cuda() {
            tensors.map(&bridge::pinned)
        } else {
            Ok(tensors)
        }
    }

    /// Starts the copy to the device and returns at once.
    pub(super) fn send(&self, device: Device) -> Result<Self> {
        self.map(&|tensor| Ok(tensor.f_to_device_(device, tensor.kind(), device.is_cuda(), false)?))
    }

    /// The batch in parts of at most `size` positions, with nothing copied.
    pub(super) fn parts(&self, size: usize) -> impl Iterator<Item = Result<Self>> {
        let count = self.policy.size()[0];
        let length = size as i64;
        (0..count)
            .step_by(size)
            .map(move |start| self.map(&|tensor| Ok(tensor.f_slice(0, start, start + length, 1)?)))
    }

    fn map(&self, change: Change) -> Result<Self> {
        Ok(Tensors {
            positions: self.positions.map(change)?,
            for_teacher: self
                .for_teacher
                .as_ref()
                .map(|positions| positions.map(change))
                .transpose()?,
            policy: change(&self.policy)?,
            value: change(&self.value)?,
            move_values: self.move_values.as_ref().map(change).transpose()?,
            outcomes: self.outcomes.as_ref().map(change).transpose()?,
            loss_weights: self.loss_weights,
        })
    }
}

fn rows<T: tch::kind::Element>(cells: &[T], count: usize) -> Result<Tensor> {
    Ok(Tensor::f_from_slice(cells)?.f_view([count as i64, -1])?)
}
