//! Failures that end a job. A single bad record is a [`Rejection`] instead.

use std::io;
use std::path::{Path, PathBuf};

use chessmarro_chess::Sentence;

use crate::record::Rejection;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not finish.
#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Error {
    #[error(transparent)]
    File(#[from] chessmarro_io::Error),
    #[cfg(feature = "download")]
    #[error(transparent)]
    Hub(#[from] chessmarro_hub::Error),
    #[error("{input}: {problem}")]
    Input { input: String, problem: Sentence },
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
}

impl Error {
    pub(crate) fn input(input: impl ToString, problem: impl Into<Sentence>) -> Self {
        Error::Input {
            input: input.to_string(),
            problem: problem.into(),
        }
    }

    /// For a page, whose user knows which file it is about.
    pub fn sentence(&self) -> Sentence {
        match self {
            Error::Input { problem, .. } => Sentence {
                text: self.to_string(),
                ..problem.clone()
            },
            #[cfg(feature = "download")]
            Error::Hub(chessmarro_hub::Error::Remote { problem, .. }) => Sentence::of_error("hub", problem),
            _ => Sentence::of_error("data", self),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        match self {
            #[cfg(feature = "download")]
            Error::Hub(chessmarro_hub::Error::File(error)) => {
                matches!(error, chessmarro_io::Error::Cancelled)
            }
            _ => matches!(self, Error::File(chessmarro_io::Error::Cancelled)),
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
        Ok(chessmarro_io::AtPath::at(self, path)?)
    }
}
