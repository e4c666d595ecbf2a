//! The models that a run keeps from along the way.

use std::path::{Path, PathBuf};

/// Their folder within a run.
pub const FOLDER: &str = "checkpoints";

/// Where a run keeps its model of one step.
pub fn path(run: &Path, step: u64) -> PathBuf {
    run.join(FOLDER).join(format!("step-{step}.safetensors"))
}

/// A run's snapshots with their steps, the earliest first.
pub fn of(run: &Path) -> Vec<(u64, PathBuf)> {
    let files = std::fs::read_dir(run.join(FOLDER))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let numbered = files.filter_map(|file| {
        let step = file
            .file_name()?
            .to_str()?
            .strip_prefix("step-")?
            .strip_suffix(".safetensors")?
            .parse()
            .ok()?;
        Some((step, file))
    });
    let mut snapshots: Vec<_> = numbered.collect();
    snapshots.sort();
    snapshots
}
