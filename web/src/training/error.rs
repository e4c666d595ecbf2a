//! Why a fine-tune failed.

use std::process::ExitStatus;

use chessmarro_chess::{Sentence, sentence};

use crate::problem::Problem;

#[derive(Debug, thiserror::Error)]
pub enum TrainingError {
    /// The process could not be started or followed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The process said why it failed.
    #[error("{message}")]
    Failed { message: String },
    /// It was killed, or crashed.
    #[error("fine-tuning ended before it was done ({status})")]
    Died { status: ExitStatus },
    #[error("stopped before the end")]
    Cancelled,
    /// The new model could not be read or added.
    #[error(transparent)]
    Model(#[from] Problem),
    #[error(transparent)]
    Comparison(#[from] chessmarro_infer::Error),
}

impl From<TrainingError> for Sentence {
    fn from(error: TrainingError) -> Self {
        match error {
            TrainingError::Died { .. } => sentence!("job_died", "{cause}", cause = error.to_string()),
            TrainingError::Model(problem) => problem.into(),
            _ => Sentence::plain(error),
        }
    }
}
