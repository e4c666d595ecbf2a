//! Temporary folders that do not outlive a kill for long: each new one removes those that have no owner.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use tempfile::TempDir;

use crate::error::{AtPath, Result};
use crate::files::open_locked;

const PREFIX: &str = "chessmarro-scratch-";
/// Its owner locks it, and then writes to it.
const LOCK_FILE: &str = ".lock";

/// Removed when it is dropped.
pub struct Scratch {
    /// Declared first, since Windows removes no open file.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Scratch::new_in(&std::env::temp_dir())
    }

    fn new_in(parent: &Path) -> Result<Self> {
        for entry in fs::read_dir(parent).at(parent)?.flatten() {
            let is_abandoned = || {
                let lock = File::open(entry.path().join(LOCK_FILE));
                lock.is_ok_and(|lock| {
                    lock.metadata().is_ok_and(|file| file.len() > 0) && lock.try_lock().is_ok()
                })
            };
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned() {
                // Another user's is not ours to remove.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = TempDir::with_prefix_in(PREFIX, parent).at(parent)?;
        let mut lock = open_locked(&folder.path().join(LOCK_FILE), parent)?;
        lock.write_all(b"\n").at(parent)?;
        Ok(Scratch { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_one_removes_what_a_killed_job_left_and_no_other() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::new_in(parent.path()).unwrap();
        let Scratch { folder, _lock: lock } = Scratch::new_in(parent.path()).unwrap();
        let left = folder.keep();
        drop(lock);
        let _new = Scratch::new_in(parent.path()).unwrap();
        assert!(in_use.path().exists() && !left.exists());
    }
}
