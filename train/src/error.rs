//! Why training could not start or go on.

use std::path::PathBuf;

use chessmarro_network::training::{LostRank, TrainerError};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training could not start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] chessmarro_io::Error),
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error(transparent)]
    Model(#[from] chessmarro_model::Error),
    #[error("{source_name}: {problem}")]
    Config { source_name: String, problem: String },
    /// One that was given beside the config.
    #[error("the settings: {0}")]
    Setting(String),
    #[error("the run has no length; set train.steps, train.epochs or train.seconds above 0")]
    NoLength,
    #[error("train.replay is for fine-tuning; to train on more data, mix it in")]
    ReplayWithoutParent,
    #[error("{} is not empty; resume its run, replace it, or choose another folder", .0.display())]
    FolderInUse(PathBuf),
    #[error("cannot resume {}: {problem}", folder.display())]
    Resume { folder: PathBuf, problem: String },
    #[error("the loss stopped being finite by step {0}; lower optimizer.learning_rate")]
    Diverged(u64),
    #[error("the network never did better than guessing, and was not kept; lower optimizer.learning_rate")]
    Ruined,
    #[error("the teacher was trained on no moves, and its value knows nothing of material; choose another")]
    TeacherKnowsNothing,
    #[error("no position of the validation data has a move or a value to score against")]
    NothingToValidateOn,
    #[error("{} has no run that has been validated yet; give a run folder, or a folder of runs", .0.display())]
    NoRuns(PathBuf),
    #[error("not even two positions at a time fit in memory ({0}); choose a smaller network")]
    OutOfMemory(String),
    #[error(
        "rank {rank} lost another rank ({cause}); the run folder keeps its last checkpoint. Resume it, on any number of ranks"
    )]
    LostRank { rank: usize, cause: String },
    #[error("rank {rank}'s {what} is not rank 0's; give every machine the same")]
    RanksDiffer { rank: usize, what: &'static str },
    #[error("the ranks share each batch, so train.batch_size must be {min} or more")]
    BatchTooSmallForRanks { min: usize },
    #[error("the native back end trains on the CPU; a GPU takes libtorch")]
    NativeNeedsCpu,
    #[error(transparent)]
    Torch(#[from] chessmarro_torch_client::Error),
    #[error("{0}")]
    Backend(String),
    #[error("the threads did not start ({0}); ask for fewer")]
    Threads(String),
}

impl From<LostRank> for Error {
    fn from(LostRank { rank, cause }: LostRank) -> Self {
        Error::LostRank { rank, cause }
    }
}

impl From<TrainerError> for Error {
    fn from(error: TrainerError) -> Self {
        match error {
            TrainerError::OutOfMemory(message) => Error::OutOfMemory(message),
            TrainerError::LostRank(lost) => lost.into(),
            TrainerError::MissingState(_) => {
                Error::Model(chessmarro_model::Error::Damaged(error.to_string()))
            }
            TrainerError::Unsupported(cause) => Error::Model(cause.into()),
            TrainerError::Backend(message) => Error::Backend(message),
        }
    }
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Error {
        |cause| {
            chessmarro_io::Error::Io {
                path: path.into(),
                cause,
            }
            .into()
        }
    }
}
