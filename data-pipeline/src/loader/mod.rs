//! Shuffled training batches, made ahead of the step on worker threads.

mod held_out;
mod mix;
mod part;
pub mod repeats;
mod sample;
mod scheduler;
mod shard;
mod shuffle;
mod split;
mod variation;

pub use held_out::{HeldOut, MIN_TO_JUDGE};
pub use mix::Mix;
pub use part::Part;
pub use sample::Batch;
pub use scheduler::Loader;
pub(crate) use split::{Side, SplitGroup};
pub use split::{Split, SplitOptions};
