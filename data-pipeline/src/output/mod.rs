//! Writes rows as a dataset, or in a format for other programs.

mod parquet;
mod planes;
mod sink;
mod text;
mod text_pages;
mod writer;

pub(crate) use text::FORMULA_STARTS;
pub use text::spreadsheet;
pub use writer::{Format, Writer};
