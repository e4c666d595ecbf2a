//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};
use crate::files::{folder_of, hidden_beside, open_locked};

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
            return Err(Error::IsFolder(destination.to_owned()));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_content_stays_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/file");
        AtomicFile::write(&path, b"old", IfExists::Refuse).unwrap();
        let refused = AtomicFile::write(&path, b"new", IfExists::Refuse);
        assert!(matches!(refused, Err(Error::Exists(_))));

        let unfinished = AtomicFile::create(&path, IfExists::Replace).unwrap();
        unfinished.handle().unwrap().write_all(b"half").unwrap();
        let second = AtomicFile::create(&path, IfExists::Replace);
        assert!(matches!(second, Err(Error::Busy(busy)) if busy == path));
        drop(unfinished);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(folder_of(&path).read_dir().unwrap().count(), 1);

        AtomicFile::write(&path, b"new", IfExists::Replace).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }

    #[test]
    fn a_folder_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let written = AtomicFile::write(folder.path(), b"", IfExists::Replace);
        assert!(matches!(written, Err(Error::IsFolder(_))));
    }
}
