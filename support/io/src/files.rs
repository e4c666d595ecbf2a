//! File names, locks, and reading with a size limit.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};

/// Opens or makes `path` for this process alone. Errors name `guarded`, the file that the user knows.
pub fn open_locked(path: &Path, guarded: &Path) -> Result<File> {
    let file = File::options()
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

/// A whole file, unless it is longer than `max_bytes`. It trusts no stated size, so it also suits a pipe.
pub fn read_limited(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(max_bytes.saturating_add(1))
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::Error::other(format!("it is longer than {max_bytes} bytes")));
    }
    Ok(bytes)
}

/// A hidden file in the folder of `path`, named after it.
pub fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(suffix);
    folder_of(path).join(name)
}

/// Where a path leads if it is a symbolic link, whether or not anything is there yet.
pub fn link_target(path: &Path) -> PathBuf {
    /// As Linux has it. More are a circle.
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().expect("it starts with the path")
}

/// Makes a folder, and those above it, unless it is there.
pub fn make_folder(folder: &Path) -> Result<()> {
    match folder.ancestors().find(|path| path.is_file()) {
        Some(file) => Err(Error::IsFile(file.to_owned())),
        None => std::fs::create_dir_all(folder).at(folder),
    }
}

/// `.` for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// `path` with `suffix` added to its whole name.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Hidden files, and those that macOS, Office and Spark leave beside the real ones.
pub fn is_clutter(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || matches!(name, "__MACOSX" | "_SUCCESS" | "Thumbs.db" | "desktop.ini")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_one_byte_over_the_limit_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("token");
        std::fs::write(&path, "12345").unwrap();
        assert_eq!(read_limited(&path, 5).unwrap(), b"12345");
        let error = read_limited(&path, 4).unwrap_err();
        assert_eq!(error.to_string(), "it is longer than 4 bytes");
    }

    #[test]
    fn a_hidden_file_is_named_after_its_neighbour() {
        assert_eq!(hidden_beside(Path::new("a/b.csv"), ".x"), Path::new("a/.b.csv.x"));
        assert_eq!(hidden_beside(Path::new("b.csv"), ".x"), Path::new("./.b.csv.x"));
    }
}
