//! Atomic writes, journals, locks and progress.
