//! What each format does with rows.

use crate::error::Result;
use crate::record::Row;

pub(super) trait Sink {
    fn write(&mut self, rows: Vec<Row>) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}
