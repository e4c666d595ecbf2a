//! One network that many searches share, so that together they fill its batches.

mod cache;
mod queue;
mod shared;

pub use shared::{Evaluator, EvaluatorOptions};
