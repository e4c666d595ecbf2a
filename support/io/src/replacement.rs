//! A long job that replaces a folder's results works in a subfolder, so that the old ones stay until the
//! new ones are whole.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Result};
use crate::files::{folder_of, link_target, make_folder};
use crate::rename::rename_over;

/// The subfolder's name.
pub const FOLDER: &str = "replacement";

/// Where the job of `folder` that was begun last has its files. `mark` is a file that such a job makes first.
pub fn working_folder(folder: &Path, mark: &str) -> PathBuf {
    let inner = folder.join(FOLDER);
    if inner.join(mark).exists() {
        inner
    } else {
        folder.to_owned()
    }
}

/// Puts these files of the subfolder in place of the old ones, in this order. Any that it lacks were moved
/// before a kill, so the file that a job resumes from should be last.
pub fn move_up(folder: &Path, names: &[impl AsRef<Path>]) -> Result<()> {
    let inner = folder.join(FOLDER);
    for name in names {
        let from = inner.join(name);
        let to = link_target(&folder.join(name));
        if from.exists() {
            make_folder(folder_of(&to))?;
            rename_over(&from, &to).at(&to)?;
        }
    }
    // Only what is empty goes.
    for name in names {
        let _ = fs::remove_dir(folder_of(&inner.join(name)));
    }
    let _ = fs::remove_dir(inner);
    Ok(())
}
