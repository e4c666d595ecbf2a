//! Why a move could not be chosen, or games could not be played.

use std::ops::ControlFlow;
use std::path::PathBuf;

use chessmarro_chess::game::IllegalMove;
use chessmarro_chess::{Fault, plural};
use chessmarro_io::journal::JournalError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] chessmarro_io::Error),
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
    #[error("cannot start {} for the network", plural(.threads, "thread"))]
    Threads {
        threads: usize,
        #[source]
        cause: rayon::ThreadPoolBuildError,
    },
    /// In the words of the caller's own loader.
    #[error("{problem}")]
    ModelNotLoaded { path: PathBuf, problem: String },
    #[error("the engine {}: {problem}", program.display())]
    Engine { program: PathBuf, problem: String },
    #[error("the engine {} has no MultiPV option, so it gives only one best move", program.display())]
    NoMultiPv { program: PathBuf },
    #[error("no usable position: shard {0} of this dataset is empty")]
    EmptyShard(String),
    #[error("{}: EPD has no place for a network's answers; use .parquet, .csv or .jsonl", .0.display())]
    NoRoomForTeachers(PathBuf),
    #[error("no network was trained on moves, and no value knows anything of material; choose another")]
    NothingToTeach,
    #[error("{}: an unfinished run used other settings ({difference}); use those to go on, or start again", path.display())]
    OtherLabelSettings { path: PathBuf, difference: String },
    #[error("{}: the saved searches cannot be read ({problem}); delete this file to start again", path.display())]
    UnreadableJournal { path: PathBuf, problem: String },
    #[error("the engine {} failed twice on {fen}: {problem}", program.display())]
    EngineFailed {
        program: PathBuf,
        fen: String,
        problem: String,
    },
    #[error("a tournament takes from 2 to {max} players, and this one has {players}")]
    PlayerCount { players: usize, max: usize },
    #[error("a tournament takes from 1 to {max} games in all, and this one has {games}")]
    GameCount { games: usize, max: usize },
    #[error("the SPRT is a test for two players, and this tournament has {players}")]
    SprtPlayers { players: usize },
    #[error("the openings have no position left to play from")]
    NoOpenings,
    #[error("self-play needs at least one game, one ply, and two nodes a move")]
    SelfplayTooSmall { games: u64, plies: usize, nodes: u64 },
    #[error("self-play's noise must be from 0 to 1, not {noise}")]
    Noise { noise: f32 },
    #[error("{}: a report's name must end in .html, .pgn or .json", path.display())]
    ReportEnding { path: PathBuf },
    #[error("{0}")]
    RecordedFen(Fault),
    #[error("the game is not one of these, or is there twice")]
    ForeignRecord,
    #[error("{} holds games with other settings ({difference}); choose another name, or start again in their place", path.display())]
    OtherSettings { path: PathBuf, difference: String },
    #[error("{} is damaged at line {line} ({problem}); delete that line, or start again", path.display())]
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
    /// For a job that can go on from its journal, when its watcher has been told of the progress.
    pub fn unless_continued(flow: ControlFlow<()>) -> Result<()> {
        flow.continue_value().ok_or(Error::Interrupted)
    }

    /// For a search or an engine that `eval` is scoring.
    pub(crate) fn into_scoring_error(self) -> chessmarro_infer::Error {
        match self {
            Error::Infer(error) => error,
            Error::File(error) => error.into(),
            other => chessmarro_infer::Error::Engine(other.to_string()),
        }
    }
}

impl From<IllegalMove> for Error {
    fn from(IllegalMove { played, fen }: IllegalMove) -> Self {
        Error::IllegalMove { played, fen }
    }
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        match error {
            JournalError::OtherSettings { path, difference } => Error::OtherSettings { path, difference },
            JournalError::Damaged { path, line, problem } => Error::Damaged { path, line, problem },
            JournalError::NewerVersion { path, version } => Error::NewerVersion { path, version },
            JournalError::Unreadable { path, problem } => Error::UnreadableJournal {
                path,
                problem: problem.to_string(),
            },
            JournalError::File(error) => error.into(),
        }
    }
}
