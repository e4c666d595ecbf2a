//! PyTorch state dicts. Reading takes a file's tensors as data, and never runs anything in it.

mod read;
mod write;

pub(crate) use read::{could_begin, read};
pub(crate) use write::write;

/// A record beside PyTorch's own in a file that holds our tower, whose keys do not tell its shape.
const ARCHITECTURE_RECORD: &str = "archive/chessmarro.json";
/// Batch norm's count of steps, which its fixed momentum never reads.
const STEP_COUNT: &str = "num_batches_tracked";
