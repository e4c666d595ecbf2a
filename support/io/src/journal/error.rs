//! Why a journal cannot be used.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error(transparent)]
    File(#[from] crate::error::Error),
    /// `path` is the job's output. `difference` is the first setting that differs, or for a keyed journal
    /// the earlier settings.
    #[error("{} holds work done with other settings ({difference}); choose another name, or start again", path.display())]
    OtherSettings { path: PathBuf, difference: String },
    #[error("{} is damaged at line {line} ({problem}); delete that line, or start again", path.display())]
    Damaged {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    /// A keyed journal has no lines to mend.
    #[error("{}: the saved work cannot be read ({problem}); delete this file to start again", path.display())]
    Unreadable { path: PathBuf, problem: String },
    #[error("{} has format {version}, from a newer Chessmarro; upgrade to read it", path.display())]
    NewerVersion { path: PathBuf, version: u64 },
}

pub(super) type Result<T, E = JournalError> = std::result::Result<T, E>;
