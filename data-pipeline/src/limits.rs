//! The largest inputs that are read. Each is far above anything in real files.

pub use chessmarro_chess::limits::{GAME_PLIES, VARIATION_DEPTH};

/// Bytes in one line or one row of a table.
pub const RECORD_BYTES: usize = 4 << 20;
/// Bytes of one PGN game, comments and variations included.
pub const GAME_BYTES: usize = 4 << 20;
/// Archives and compression layers inside one another.
pub(crate) const ARCHIVE_DEPTH: usize = 4;
/// Columns in a table.
pub const COLUMNS: usize = 1_000;
/// Empty rows one after another. A whole sheet of Excel's has so many.
pub(crate) const EMPTY_ROWS: usize = 1 << 20;
/// Bytes of an `.xlsx` file's shared strings, which have to be in memory together, and of the cells that use them.
pub(crate) const SPREADSHEET_TEXT_BYTES: u64 = 256 << 20;
