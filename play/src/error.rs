//! Why a move could not be chosen, or games could not be played.

use std::path::{Path, PathBuf};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a move could not be chosen, or games could not be played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error(transparent)]
    Infer(#[from] chessmarro_infer::Error),
    #[error("the network was shut down")]
    ShutDown,
    #[error("{played} is not a legal move in {fen}")]
    IllegalMove { played: String, fen: String },
    #[error("player {player}: {problem}")]
    Player { player: String, problem: String },
    #[error("{0}")]
    Setting(String),
    #[error("{} holds games with other settings ({difference}); choose another name, or add --force to start again", path.display())]
    OtherSettings { path: PathBuf, difference: String },
    #[error("{} is damaged at line {line} ({problem}); delete that line, or add --force to start again", path.display())]
    Damaged {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{} has format {version}, from a newer Chessmarro; upgrade to read it", path.display())]
    NewerVersion { path: PathBuf, version: u64 },
    #[error("stopped early and saved; run the same command to go on")]
    Interrupted,
}

impl Error {
    /// Names the file in an I/O error.
    pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
        move |cause| {
            chessmarro_data::Error::Io {
                path: path.to_owned(),
                cause,
            }
            .into()
        }
    }
}
