//! Why libtorch could not do a job.

use chessmarro_network::training::{LostRank, TrainerError};
use serde::{Deserialize, Serialize};

use crate::device::DeviceChoice;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// It holds why the library did not load, and what to do.
    #[error("that back end needs libtorch, and {0}")]
    Missing(String),
    #[error("cannot use {device}: {cause}")]
    Device { device: DeviceChoice, cause: String },
    #[error("libtorch ran out of memory ({0}); use a smaller batch, or in training a smaller micro_batch")]
    OutOfMemory(String),
    /// Even at the smallest micro-batch.
    #[error("libtorch ran out of memory ({0})")]
    StepTooLarge(String),
    #[error(transparent)]
    LostRank(#[from] LostRank),
    /// A checkpoint lacks the array of this name.
    #[error("{0} is missing")]
    MissingState(String),
    #[error("libtorch: {0}")]
    Other(String),
}

impl From<Error> for TrainerError {
    fn from(error: Error) -> Self {
        match error {
            Error::StepTooLarge(message) => TrainerError::OutOfMemory(message),
            Error::LostRank(lost) => lost.into(),
            Error::MissingState(name) => TrainerError::MissingState(name),
            other => TrainerError::Backend(other.to_string()),
        }
    }
}
