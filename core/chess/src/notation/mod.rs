//! Moves and results as text.

mod list;
mod plain;
mod reader;
mod result;
mod written;

pub use list::{move_words, parse_move, play_line, right_moves};
pub use reader::{Letters, Reader, looks_like_move};
pub(crate) use result::spaced_result;
pub use result::{is_no_result, parse_result, result_text};
pub use written::is_mark;
