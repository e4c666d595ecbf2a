//! What we keep in a Parquet file's footer.

use std::path::Path;

use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::file::metadata::ParquetMetaData;

use crate::error::{Error, Result};

/// The newest dataset format that this build reads, and the one it writes.
pub const FORMAT_VERSION: u32 = 2;
pub(crate) const VERSION_KEY: &str = "chessmarro.dataset.version";
pub(crate) const CHECKSUMS_KEY: &str = "chessmarro.dataset.checksums";
pub(crate) const FILTERS_KEY: &str = "chessmarro.dataset.filters";
/// The file's `created_by`. Other programs copy our entries when they save a file again, but not this.
pub(crate) const WRITER: &str = "chessmarro version 1";

pub(super) fn entry<'a>(metadata: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    entries.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// What was selected when the file was prepared. Its entry has a line for each condition.
pub(crate) fn filters(metadata: &ParquetMetaData) -> Vec<String> {
    let lines = entry(metadata, FILTERS_KEY).unwrap_or_default().lines();
    lines.map(str::to_owned).collect()
}

/// Fails unless the file is a dataset that this build can read.
pub(crate) fn check_version(path: &Path, metadata: &ArrowReaderMetadata) -> Result<()> {
    let version = entry(metadata.metadata(), VERSION_KEY).and_then(|text| text.parse().ok());
    let has = |name| metadata.schema().index_of(name).is_ok();
    match version {
        Some(version) if version > FORMAT_VERSION => Err(Error::NewerVersion {
            path: path.to_owned(),
            version,
        }),
        Some(_) if has("fen") && has("fold") => Ok(()),
        _ => Err(Error::NotADataset(path.to_owned())),
    }
}
