//! The paths of the first release, for what has since moved or been renamed.

pub use crate::backend::ProcessGroup as Team;
pub use crate::finetune::{FinetuneScores as Standing, FinetuneSummary as Tuned};
