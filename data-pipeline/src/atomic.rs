//! Files that appear whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};

/// What to do when the destination is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    /// Fail with [`Error::Exists`].
    #[default]
    Refuse,
    /// Replace it, once the new content is complete.
    Replace,
}

impl IfExists {
    /// Fails if `path` is there and may not be replaced.
    pub fn check(self, path: &Path) -> Result<()> {
        if self == IfExists::Refuse && path.exists() {
            return Err(Error::Exists(path.to_owned()));
        }
        Ok(())
    }
}

/// A file written under a temporary name. Dropping it without [`commit`](Self::commit) removes it.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    temporary: PathBuf,
    destination: PathBuf,
    committed: bool,
}

impl AtomicFile {
    /// Starts the file, making its folder if need be.
    pub fn create(destination: &Path, if_exists: IfExists) -> Result<Self> {
        if destination.is_dir() {
            return Err(Error::input(
                destination.display(),
                "is a folder; give a file name",
            ));
        }
        if_exists.check(destination)?;
        let folder = folder_of(destination);
        fs::create_dir_all(folder).at(folder)?;
        // A fixed name, so that the next run reclaims what a killed one left.
        let temporary = hidden_beside(destination, ".partial");
        let file = open_locked(&temporary, destination)?;
        file.set_len(0).at(destination)?;
        Ok(AtomicFile {
            file,
            temporary,
            destination: destination.to_owned(),
            committed: false,
        })
    }

    /// Writes a whole file in one call.
    pub fn write(destination: &Path, content: &[u8], if_exists: IfExists) -> Result<()> {
        let mut atomic = AtomicFile::create(destination, if_exists)?;
        atomic.file.write_all(content).at(destination)?;
        atomic.commit()
    }

    /// A handle to write through. Flush anything wrapped around it before committing.
    pub fn handle(&self) -> Result<File> {
        self.file.try_clone().at(&self.destination)
    }

    /// Puts the content on disk and gives it its real name.
    pub fn commit(mut self) -> Result<()> {
        self.file.sync_all().at(&self.destination)?;
        fs::rename(&self.temporary, &self.destination).at(&self.destination)?;
        self.committed = true;
        Ok(())
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        if !self.committed {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}

/// Opens or makes `path` for this process alone. Errors name `guarded`, the file the user knows.
pub fn open_locked(path: &Path, guarded: &Path) -> Result<File> {
    let mut options = File::options();
    let file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .at(guarded)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::Busy(guarded.to_owned())),
        // Some network file systems have no locks; writing there is still better than not.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// A hidden file in the folder of `path`, named after it.
pub fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([path.file_name().unwrap_or_default(), suffix.as_ref()]);
    folder_of(path).join(name)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// `path` with `suffix` added to its whole name.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
