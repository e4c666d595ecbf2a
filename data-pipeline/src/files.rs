//! Which files of a folder are read.

use std::path::{Path, PathBuf};

use chessmarro_io::is_clutter;

use crate::error::{AtPath, Result};

/// Added to the output's name to name the list of rejected records.
pub const REJECTED_SUFFIX: &str = ".rejected.jsonl";

/// The files under a folder, in an order that is the same on every machine. A run that is kept
/// beside its data is no part of that.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_run = |path: &Path| path.join(".lock").exists() && path.join("config.toml").exists();
    let is_passed_over = |entry: &walkdir::DirEntry| {
        is_clutter(&entry.file_name().to_string_lossy()) || entry.file_type().is_dir() && is_run(entry.path())
    };
    let walk = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry));
    let mut files = Vec::new();
    for entry in walk {
        let entry = entry.at(folder)?;
        let lists_rejections = entry.file_name().to_string_lossy().ends_with(REJECTED_SUFFIX);
        if entry.file_type().is_file() && !lists_rejections {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
