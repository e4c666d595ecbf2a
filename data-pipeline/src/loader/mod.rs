//! Shuffled training batches, made ahead of the step on worker threads.

mod mix;
mod sample;
mod scheduler;
mod shard;
mod shuffle;
mod split;
mod variation;

pub use mix::{Mix, Part};
pub use sample::Batch;
pub use scheduler::Loader;
pub use split::Split;
