//! Reading and writing FENs.

mod parse;
mod text;
mod writer;

pub(crate) use parse::legalise;
pub use parse::{looks_like_fen, parse_fen, parse_fen_noting, split_fen};
pub use text::{FenText, Phase};
pub use writer::FenWriter;
