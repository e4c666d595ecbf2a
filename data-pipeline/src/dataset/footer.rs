//! What we keep in a Parquet file's footer.

use std::collections::BTreeSet;
use std::path::Path;

use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::file::metadata::{KeyValue, ParquetMetaData};

use crate::error::{Error, Result};

/// The newest dataset format that this build reads, and the one it writes.
pub const FORMAT_VERSION: u32 = 3;
pub(crate) const VERSION_KEY: &str = "chessmarro.dataset.version";
pub(crate) const CHECKSUMS_KEY: &str = "chessmarro.dataset.checksums";
const FILTERS_KEY: &str = "chessmarro.dataset.filters";
const TEACHERS_KEY: &str = "chessmarro.dataset.teachers";
/// The file's `created_by`. Other programs copy our entries when they save a file again, but not this.
pub(crate) const WRITER: &str = "chessmarro version 1";

pub(super) fn entry<'a>(metadata: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    entries.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// What a dataset says of its own making. Whatever is made from it says so too.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// What was selected, in words that name nobody.
    pub filters: BTreeSet<String>,
    /// The networks whose answers it holds, each as a line of JSON.
    pub teachers: BTreeSet<String>,
}

impl Notes {
    pub(crate) fn stored(metadata: &ParquetMetaData) -> Self {
        let lines = |key| {
            entry(metadata, key)
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect()
        };
        Notes {
            filters: lines(FILTERS_KEY),
            teachers: lines(TEACHERS_KEY),
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = KeyValue> {
        [(FILTERS_KEY, &self.filters), (TEACHERS_KEY, &self.teachers)]
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(key, lines)| KeyValue::new(key.to_owned(), Vec::from_iter(lines.clone()).join("\n")))
    }

    pub(crate) fn extend(&mut self, other: Notes) {
        self.filters.extend(other.filters);
        self.teachers.extend(other.teachers);
    }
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
