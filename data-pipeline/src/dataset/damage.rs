//! What can be wrong inside a Parquet file, or with a row that another program has edited.

use arrow_schema::ArrowError;
use parquet::errors::ParquetError;
use shakmaty::uci::UciMove;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Damage {
    #[error(transparent)]
    Parquet(#[from] ParquetError),
    #[error(transparent)]
    Arrow(#[from] ArrowError),
    #[error(transparent)]
    Format(#[from] std::fmt::Error),
    #[error("a page cannot be decoded")]
    Page,
    #[error("its content does not match its checksums")]
    Checksum,
    #[error("column {name}: {cause}")]
    ColumnType { name: &'static str, cause: ArrowError },
    #[error("a row has no fold")]
    NoFold,
    #[error("a row has no FEN")]
    NoFen,
    #[error("broken FEN {0:?}")]
    BrokenFen(String),
    #[error("\"{}\" is not a move", .0.escape_debug())]
    NotAMove(String),
    #[error("no piece moves {0}")]
    ImpossibleMove(UciMove),
    #[error("a move is illegal in its position")]
    IllegalMove,
    #[error("a list of moves is unreadable")]
    MoveList,
    #[error("\"{}\" is not a history of moves, or not a time control", .0.escape_debug())]
    Context(String),
    #[error("a value is outside −1…1, or a weight is negative")]
    OutOfRange,
}

/// Parquet's decoders can panic on damaged pages, which for a user is one more bad file.
pub(crate) fn without_panic<T>(read: impl FnOnce() -> Result<T, Damage>) -> Result<T, Damage> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)).unwrap_or(Err(Damage::Page))
}
