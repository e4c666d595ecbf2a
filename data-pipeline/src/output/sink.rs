//! What each format does with rows.

use crate::dataset::Notes;
use crate::error::Result;
use crate::record::Row;

pub(super) trait Sink {
    fn write(&mut self, rows: Vec<Row>) -> Result<()>;
    /// Only Parquet has a place for them.
    fn note(&mut self, _notes: &Notes) {}
    fn finish(self: Box<Self>) -> Result<()>;
}
