//! Why training could not start or go on.

use std::path::PathBuf;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error(transparent)]
    Model(#[from] chessmarro_model::Error),
    #[error("{source_name}: {problem}")]
    Config { source_name: String, problem: String },
    #[error("{} is not empty; add --resume to go on with its run, or --force to start again", .0.display())]
    FolderInUse(PathBuf),
    #[error("cannot resume {}: {problem}", folder.display())]
    Resume { folder: PathBuf, problem: String },
    #[error(
        "the loss stopped being finite by step {0}; the run folder keeps the last good model. Lower optimizer.learning_rate"
    )]
    Diverged(u64),
    #[error("not even two positions at a time fit in memory ({0}); choose a smaller --config")]
    OutOfMemory(chessmarro_model::Error),
    #[error(
        "rank {rank} lost another rank ({cause}); the run folder keeps its last checkpoint. Start again with --resume, on any number of ranks"
    )]
    LostRank { rank: usize, cause: String },
    #[error("{0}")]
    Team(String),
}

impl From<tch::TchError> for Error {
    fn from(error: tch::TchError) -> Self {
        Error::Model(error.into())
    }
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Error {
        |cause| {
            chessmarro_data::Error::Io {
                path: path.into(),
                cause,
            }
            .into()
        }
    }
}
