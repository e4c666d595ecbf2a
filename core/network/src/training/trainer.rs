//! One step on one batch, with the weights and the optimiser's state by name.

use std::sync::Arc;

use super::batch::TrainingBatch;
use super::collective::LostRank;
use crate::array::Arrays;
use crate::evaluate::Evaluate;
use crate::unsupported::Unsupported;

/// Why a trainer could not go on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TrainerError {
    /// Even at the smallest micro-batch. It holds the back end's message.
    #[error("{0}")]
    OutOfMemory(String),
    #[error(transparent)]
    LostRank(#[from] LostRank),
    /// A checkpoint lacks the array of this name.
    #[error("{0} is missing")]
    MissingState(String),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// libtorch's own message.
    #[error("{0}")]
    Backend(String),
}

/// Turns a batch into a back end's own form. The loader's threads call it, ahead of the step.
pub type Stager<B> = Arc<dyn Fn(TrainingBatch) -> Result<B, TrainerError> + Send + Sync>;

/// A network in training. It evaluates in 32 bits, with the [`weights`](Self::weights) that would be saved.
pub trait Trainer: Evaluate<Error = TrainerError> {
    type Batch: Send + 'static;

    fn stager(&self) -> Stager<Self::Batch>;

    /// Takes the step that follows `steps_done` others. With several ranks, all take it together.
    fn step(&mut self, batch: &Self::Batch, learning_rate: f64, steps_done: u64) -> Result<(), TrainerError>;

    /// The mean loss since the last call. This may wait for the device.
    fn take_loss(&mut self) -> Result<f64, TrainerError>;

    /// The positions that go through the network at a time. It falls when memory runs out.
    fn micro_batch(&self) -> usize;

    /// Why its steps take longer than they could on this device, if they do.
    fn slowdown(&self) -> Option<String> {
        None
    }

    /// The weights to save: their moving average, if one is kept.
    fn weights(&self) -> Result<Arrays, TrainerError>;

    /// All that the next step depends on, under its [names](super::state_names).
    fn state(&self) -> Result<Arrays, TrainerError>;

    /// Takes the state of this or of any other back end.
    fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError>;

    /// Gives every rank the state of rank 0, since unequal machines round differently and would drift
    /// apart. Returns the largest change to a weight of this rank.
    fn synchronize(&mut self) -> Result<f64, TrainerError>;
}
