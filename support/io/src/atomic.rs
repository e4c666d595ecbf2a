//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};
use crate::files::{folder_of, hidden_beside, link_target, make_folder, open_locked};
use crate::rename::rename_over;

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

    /// Fails now if writing the file would, so that no long job is done for nothing.
    pub fn check_writable(self, path: &Path) -> Result<()> {
        AtomicFile::create(path, self).map(drop)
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
    /// Starts the file, making its folder if need be. A symbolic link stays, and its target is written.
    pub fn create(destination: &Path, if_exists: IfExists) -> Result<Self> {
        if destination.is_dir() {
            return Err(Error::IsFolder(destination.to_owned()));
        }
        if destination.exists() && !destination.is_file() {
            return Err(io::Error::other("is a device or a pipe; give a file name")).at(destination);
        }
        if_exists.check(destination)?;
        let destination = &link_target(destination);
        make_folder(folder_of(destination))?;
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
        AtomicFile::write_together([(destination, content)], if_exists)
    }

    /// Writes several files. None gets its name until all are on the disk.
    pub fn write_together(
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
        if_exists: IfExists,
    ) -> Result<()> {
        let mut written = Vec::new();
        for (destination, content) in files {
            let destination = destination.as_ref();
            let mut atomic = AtomicFile::create(destination, if_exists)?;
            atomic.file.write_all(content.as_ref()).at(destination)?;
            atomic.file.sync_all().at(destination)?;
            written.push(atomic);
        }
        written.into_iter().try_for_each(AtomicFile::rename)
    }

    /// A handle to write through. Flush anything wrapped around it before committing.
    pub fn handle(&self) -> Result<File> {
        self.file.try_clone().at(&self.destination)
    }

    /// Puts the content on disk and gives it its real name.
    pub fn commit(self) -> Result<()> {
        self.file.sync_all().at(&self.destination)?;
        self.rename()
    }

    fn rename(mut self) -> Result<()> {
        // A private file stays private. Some file systems have no permissions to set.
        if let Ok(old) = self.destination.metadata() {
            let _ = self.file.set_permissions(old.permissions());
        }
        rename_over(&self.temporary, &self.destination).at(&self.destination)?;
        self.committed = true;
        // On Windows a lock keeps readers out too, and a handle that was given out would hold it on.
        let _ = self.file.unlock();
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
    fn of_files_written_together_none_appears_if_one_fails() {
        let folder = tempfile::tempdir().unwrap();
        let first = folder.path().join("first");
        let files = [(first.as_path(), "new"), (folder.path(), "new")];
        assert!(AtomicFile::write_together(files, IfExists::Replace).is_err());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_and_its_target_is_written_even_if_it_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("elsewhere/target", &link).unwrap();
        for content in ["old", "new"] {
            AtomicFile::write(&link, content.as_bytes(), IfExists::Replace).unwrap();
            let target = folder.path().join("elsewhere/target");
            assert!(link.is_symlink() && fs::read_to_string(target).unwrap() == content);
        }
    }

    #[test]
    fn a_folder_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let written = AtomicFile::write(folder.path(), b"", IfExists::Replace);
        assert!(matches!(written, Err(Error::IsFolder(_))));
    }
}
