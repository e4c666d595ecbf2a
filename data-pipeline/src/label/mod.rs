//! Adds a UCI engine's moves and values to a dataset.
//!
//! One pass sends each new position to a pool of engines and keeps their answers in a journal; a
//! second writes the rows. The journal is what a killed job resumes from, and what makes equal
//! positions cost one search.

mod analyst;
mod engine;
mod info;
pub(crate) mod job;
pub(crate) mod options;
mod pool;
mod problem;
mod session;

pub use analyst::{Analyst, Verdict};
pub use info::Variation;
#[cfg(any(fuzzing, test))]
pub(crate) use info::analysis_of;
pub use job::{LabelReport, label};
pub use options::{Budget, LabelOptions, Shard};
pub use session::{Failure, Session};
