//! What goes wrong while serving a GUI. Each is told in an `info string` line, and the engine goes on.

use std::sync::Arc;

use crate::error::Error;

/// It is `Clone` because a bad model or position is told again at each `go`.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum UciFault {
    #[error(transparent)]
    Play(Arc<Error>),
    #[error("{0}")]
    Fen(Arc<chessmarro_chess::Fault>),
    #[error("write position startpos or position fen FEN, and then moves")]
    PositionSyntax,
    #[error("none of the searchmoves is legal")]
    NoSearchMove,
}

impl From<Error> for UciFault {
    fn from(error: Error) -> Self {
        UciFault::Play(Arc::new(error))
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum BadOption {
    #[error("there is no such option")]
    Unknown,
    #[error("give a whole number from {min} to {max}")]
    NotInRange { min: u64, max: u64 },
    #[error("give true or false")]
    NotABool,
    #[error("give a number")]
    NotANumber,
    /// In the words of the value's own type.
    #[error("{0}")]
    Refused(String),
}

impl BadOption {
    pub fn refused(reason: impl ToString) -> Self {
        BadOption::Refused(reason.to_string())
    }
}
