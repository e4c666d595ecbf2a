//! Adds a UCI engine's moves and values, or networks' answers, to a dataset, and is the UCI client of tournaments, reviews and `eval`.
//!
//! One pass sends each new position to a pool of engines and keeps their answers in a journal; a
//! second writes the rows. The journal is what a killed job resumes from, and what makes equal
//! positions cost one search.

mod analyst;
mod engine;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod info;
mod job;
mod options;
mod pool;
mod problem;
mod session;
mod teach;

pub use analyst::engine_contestant;
pub use info::Variation;
pub use job::label;
pub use options::{Budget, LabelOptions, Shard};
pub use session::{Failure, Session};
pub use teach::{Teachers, teach};
