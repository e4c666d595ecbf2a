//! Failures that end a job. A single bad record is a [`Rejection`] instead.

use std::io;
use std::path::{Path, PathBuf};

use crate::rejection::Rejection;

/// The result of a job in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} already exists; choose another name, or add --force to replace it", .0.display())]
    Exists(PathBuf),
    #[error("another process is writing {}; wait for it or choose another name", .0.display())]
    Busy(PathBuf),
    #[error("{input}: {problem}")]
    Input { input: String, problem: String },
    #[error("{0} (stopped by --strict)")]
    BadRecord(Box<Rejection>),
    #[error("no usable position: {0}")]
    NoPositions(String),
    #[error("{} is not a Chessmarro dataset; make one from it with `chessmarro prepare`", .0.display())]
    NotADataset(PathBuf),
    #[error("{} is damaged or cut short ({problem}); copy or prepare it again", path.display())]
    Damaged { path: PathBuf, problem: String },
    #[error("{} has dataset format {version}, from a newer Chessmarro; upgrade to read it", path.display())]
    NewerVersion { path: PathBuf, version: u32 },
    #[error("engine {}: {problem}", engine.display())]
    Engine { engine: PathBuf, problem: String },
    #[error("stopped before the end")]
    Cancelled,
}

impl Error {
    pub(crate) fn input(input: impl ToString, problem: impl ToString) -> Self {
        Error::Input {
            input: input.to_string(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn damaged(path: &Path, problem: impl ToString) -> Self {
        Error::Damaged {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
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
