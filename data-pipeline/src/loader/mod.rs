//! Shuffled training batches, made ahead of the step on worker threads.

mod held_out;
mod mix;
pub mod repeats;
mod sample;
mod scheduler;
mod shard;
mod shuffle;
mod split;
mod variation;

pub use held_out::{HeldOut, MIN_TO_JUDGE};
pub use mix::{Mix, Part};
pub use sample::{Batch, WeightSums};
pub use scheduler::Loader;
pub(crate) use split::{Side, SplitGroup};
pub use split::{Split, SplitOptions};
