//! Why a file could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} already exists; choose another name, or replace it", .0.display())]
    Exists(PathBuf),
    #[error("another process is writing {}; wait for it or choose another name", .0.display())]
    Busy(PathBuf),
    #[error("{}: is a folder; give a file name", .0.display())]
    IsFolder(PathBuf),
    #[error("{}: is a file, so nothing can be saved in it; choose another folder", .0.display())]
    IsFile(PathBuf),
    #[error("stopped before the end")]
    Cancelled,
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io {
            path: path.to_owned(),
            cause: cause.into(),
        })
    }
}
