//! Failures that end a job. A single bad record is a [`Rejection`] instead.

use std::io;
use std::path::{Path, PathBuf};

use chessmarro_io::journal::JournalError;

use crate::record::Rejection;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} already exists; choose another name, or replace it", .0.display())]
    Exists(PathBuf),
    #[error("another process is writing {}; wait for it or choose another name", .0.display())]
    Busy(PathBuf),
    #[error("{input}: {problem}")]
    Input { input: String, problem: String },
    #[error("{0} (strict reading stops at the first bad record)")]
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

impl From<chessmarro_io::Error> for Error {
    fn from(error: chessmarro_io::Error) -> Self {
        match error {
            chessmarro_io::Error::Io { path, cause } => Error::Io { path, cause },
            chessmarro_io::Error::Exists(path) => Error::Exists(path),
            chessmarro_io::Error::Busy(path) => Error::Busy(path),
            chessmarro_io::Error::IsFolder(path) => {
                Error::input(path.display(), "is a folder; give a file name")
            }
            chessmarro_io::Error::Cancelled => Error::Cancelled,
        }
    }
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        let (path, problem) = match error {
            JournalError::File(error) => return error.into(),
            JournalError::OtherSettings { path, difference } => (
                path,
                format!(
                    "an unfinished run used other settings ({difference}); use those to go on, or start again"
                ),
            ),
            JournalError::Damaged { path, line, problem } => (
                path,
                format!("line {line} is damaged ({problem}); delete that line, or start again"),
            ),
            JournalError::Unreadable { path, problem } => (
                path,
                format!("the saved searches cannot be read ({problem}); delete this file to start again"),
            ),
            JournalError::NewerVersion { path, version } => (
                path,
                format!("it has format {version}, from a newer Chessmarro; upgrade to read it"),
            ),
        };
        Error::input(path.display(), problem)
    }
}

#[cfg(feature = "download")]
impl From<chessmarro_hub::Error> for Error {
    fn from(error: chessmarro_hub::Error) -> Self {
        match error {
            chessmarro_hub::Error::File(error) => error.into(),
            chessmarro_hub::Error::Remote { name, problem } => Error::input(name, problem),
        }
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        Ok(chessmarro_io::AtPath::at(self, path)?)
    }
}
