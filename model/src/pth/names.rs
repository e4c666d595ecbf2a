//! Names that the reader and the writer share.

/// Records beside PyTorch's own, for what the keys do not tell.
pub(super) const ARCHITECTURE_RECORD: &str = "archive/chessmarro.json";
pub(super) const PROVENANCE_RECORD: &str = "archive/chessmarro-provenance.json";
/// Batch norm's count of steps, which its fixed momentum never reads.
pub(super) const STEP_COUNT: &str = "num_batches_tracked";
