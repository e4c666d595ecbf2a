//! Picks the format for a file of rows, and writes the file atomically.

use std::path::Path;

use chessmarro_io::AtomicFile;
use chessmarro_io::IfExists;

use super::sink::Sink;
use super::{parquet, planes, text};
use crate::dataset::Notes;
use crate::error::{Error, Result};
use crate::record::Row;

/// What kind of file to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Our Parquet dataset.
    Dataset,
    /// The original project's prepared Parquet layout, with the planes stored.
    Planes,
    /// The dataset's columns as comma-separated text.
    Csv,
    /// The dataset's columns, an object a line.
    JsonLines,
    /// Extended Position Description.
    Epd,
}

impl Format {
    /// The format that a file name asks for; a dataset unless the ending says otherwise.
    ///
    /// # Errors
    /// For the ending of a format that can be read but not written.
    pub fn of(path: &Path) -> Result<Self> {
        let ending = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        match ending.as_str() {
            "csv" => Ok(Format::Csv),
            "jsonl" | "ndjson" => Ok(Format::JsonLines),
            "epd" => Ok(Format::Epd),
            "pgn" | "json" | "tsv" | "txt" | "xlsx" | "zip" | "zst" | "bz2" | "gz"
                if !path.to_string_lossy().ends_with(".parquet.gz") =>
            {
                Err(Error::input(
                    path.display(),
                    format!(".{ending} cannot be written; use .parquet, .csv, .jsonl or .epd"),
                ))
            }
            _ => Ok(Format::Dataset),
        }
    }
}

/// A file of rows. It appears under its name only once [`finish`](Self::finish) succeeds.
pub struct Writer {
    sink: Box<dyn Sink>,
    file: AtomicFile,
}

impl Writer {
    pub fn create(path: &Path, format: Format, if_exists: IfExists) -> Result<Self> {
        let file = AtomicFile::create(path, if_exists)?;
        let handle = file.handle()?;
        let sink: Box<dyn Sink> = match format {
            Format::Dataset => Box::new(parquet::ParquetSink::new(
                handle,
                path,
                parquet::dataset_layout(),
            )?),
            Format::Planes => Box::new(parquet::ParquetSink::new(handle, path, planes::layout())?),
            Format::Csv => Box::new(text::TextSink::csv(handle, path)?),
            Format::JsonLines => Box::new(text::TextSink::new(handle, path, text::json_lines)),
            Format::Epd => Box::new(text::TextSink::new(handle, path, text::epd)),
        };
        Ok(Writer { sink, file })
    }

    pub fn write(&mut self, rows: Vec<Row>) -> Result<()> {
        self.sink.write(rows)
    }

    /// Call it once at most.
    pub fn note(&mut self, notes: &Notes) {
        self.sink.note(notes);
    }

    pub fn finish(self) -> Result<()> {
        self.sink.finish()?;
        Ok(self.file.commit()?)
    }
}
