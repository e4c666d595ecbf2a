//! Why an engine could not be started, or gave no usable answer.

use std::io;

use chessmarro_chess::Fault;

/// Each message follows the engine's name. Texts that come from the engine or the user are excerpts.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EngineProblem {
    #[error("it cannot be started ({0}); give the path of a UCI engine, such as /usr/games/stockfish")]
    CannotStart(io::Error),
    #[error("{0}; is it a UCI engine?")]
    NoGreeting(Box<EngineProblem>),
    #[error("it has no MultiPV option, so it gives only one best move")]
    NoMultiPv,
    #[error("it has no option \"{0}\"")]
    NoOption(String),
    #[error("the value of {0} must be one line")]
    ValueOfSeveralLines(String),
    #[error("it has ended")]
    Ended,
    #[error("it ended before it said {expected}")]
    EndedBefore { expected: &'static str },
    #[error("it did not say {expected} in {}", chessmarro_chess::plural(.seconds, "second"))]
    Silent { expected: &'static str, seconds: u64 },
    #[error("it was stopped")]
    Stopped,
    #[error("its move \"{0}\" is not legal")]
    IllegalMove(String),
    #[error("it gives no score with its move")]
    NoScore,
    #[error(transparent)]
    BadPosition(#[from] Fault),
}
