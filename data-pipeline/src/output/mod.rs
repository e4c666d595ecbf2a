//! Writes rows as a dataset, or in a format for other programs.

mod fen_pages;
mod parquet;
mod planes;
mod sink;
mod text;
mod writer;

pub(crate) use text::FORMULA_STARTS;
pub use text::spreadsheet;
pub use writer::{Format, Writer};
