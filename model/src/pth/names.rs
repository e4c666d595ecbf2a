//! Names that the reader and the writer share.

/// A record beside PyTorch's own in a file that holds our tower, whose keys do not tell its shape.
pub(super) const ARCHITECTURE_RECORD: &str = "archive/chessmarro.json";
/// Batch norm's count of steps, which its fixed momentum never reads.
pub(super) const STEP_COUNT: &str = "num_batches_tracked";
