//! Parquet files whose row groups are encoded and compressed in parallel.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use arrow_array::ArrayRef;
use arrow_schema::SchemaRef;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;

use super::sink::Sink;
use super::text_pages::TextPages;
use crate::dataset::columns::AppendText;
use crate::dataset::footer::{CHECKSUMS_KEY, VERSION_KEY, WRITER};
use crate::dataset::{Checksums, FORMAT_VERSION, GROUP_ROWS, Notes, columns};
use crate::error::{AtPath, Result};
use crate::parallel::OrderedJobs;
use crate::record::Row;

/// Each group in flight holds about 20 MB. Eight keep up with the one thread that reads the input.
const MAX_GROUPS_IN_FLIGHT: usize = 8;

/// A piece's rows and arrays fit a core's cache together.
const PIECE_ROWS: usize = 2_048;
/// The disk is set to work this often, so that little is left to wait for at the end.
const GROUPS_PER_SYNC: usize = 32;

/// How rows become a Parquet file.
pub(super) struct Layout {
    pub schema: SchemaRef,
    pub properties: WriterPropertiesBuilder,
    pub group_rows: usize,
    /// Rows turned into arrays at a time.
    pub piece_rows: usize,
    /// The columns that `to_arrays` leaves to [`TextPages`].
    pub plain_texts: &'static [(&'static str, AppendText)],
    pub to_arrays: fn(&[Row]) -> Result<Vec<ArrayRef>, ParquetError>,
}

pub(super) fn dataset_layout() -> Layout {
    // A dictionary costs a hash for each cell. Only moves and values repay it: zstd finds the other repeats.
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_dictionary_enabled(false)
        .set_column_dictionary_enabled("move".into(), true)
        .set_column_dictionary_enabled("value".into(), true)
        .set_data_page_row_count_limit(GROUP_ROWS)
        .set_write_batch_size(PIECE_ROWS)
        .set_key_value_metadata(Some(vec![KeyValue::new(
            VERSION_KEY.to_owned(),
            FORMAT_VERSION.to_string(),
        )]));
    for name in ["fold", "game", "date"] {
        properties = properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
    }
    Layout {
        schema: columns::schema(),
        properties,
        group_rows: GROUP_ROWS,
        piece_rows: PIECE_ROWS,
        plain_texts: &columns::PLAIN_TEXTS,
        to_arrays: |rows| Ok(columns::to_arrays(rows)),
    }
}

enum ColumnWriter {
    Text(Box<TextPages>),
    Arrow(Box<ArrowColumnWriter>),
}

enum EncodedColumn {
    Text(Bytes, ColumnCloseResult),
    Arrow(ArrowColumnChunk),
}

type Encoded = Result<Vec<EncodedColumn>, ParquetError>;

impl ColumnWriter {
    fn close(self) -> Result<EncodedColumn, ParquetError> {
        match self {
            ColumnWriter::Text(pages) => pages
                .close()
                .map(|(bytes, closed)| EncodedColumn::Text(bytes, closed)),
            ColumnWriter::Arrow(writer) => writer.close().map(EncodedColumn::Arrow),
        }
    }
}

pub(super) struct ParquetSink {
    path: PathBuf,
    file: SerializedFileWriter<File>,
    factory: ArrowRowGroupWriterFactory,
    layout: Layout,
    /// Rows stay in the pieces they came in: each fits the cache, and none is copied.
    pending: Vec<Vec<Row>>,
    pending_rows: usize,
    groups_started: usize,
    checksums: Vec<Checksums>,
    encoding: OrderedJobs<Encoded>,
    syncing: Option<JoinHandle<std::io::Result<()>>>,
}

impl ParquetSink {
    pub fn new(file: File, path: &Path, layout: Layout) -> Result<Self> {
        // Statistics and page indexes would stay in memory until the end, growing with the file.
        let properties = layout
            .properties
            .clone()
            .set_created_by(WRITER.to_owned())
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        let writer = ArrowWriter::try_new(file, layout.schema.clone(), Some(properties.build()));
        let (file, factory) = writer.and_then(ArrowWriter::into_serialized_writer).at(path)?;
        Ok(ParquetSink {
            path: path.to_owned(),
            file,
            factory,
            layout,
            pending: Vec::new(),
            pending_rows: 0,
            groups_started: 0,
            checksums: Vec::new(),
            syncing: None,
            encoding: OrderedJobs::with_capacity(
                (rayon::current_num_threads() + 1).min(MAX_GROUPS_IN_FLIGHT),
            ),
        })
    }

    fn start_group(&mut self) -> Result<(), ParquetError> {
        let mut writers = Vec::new();
        let by_arrow = self.factory.create_column_writers(self.groups_started)?;
        for (writer, column) in by_arrow.into_iter().zip(self.file.schema_descr().columns()) {
            let plain = self
                .layout
                .plain_texts
                .iter()
                .find(|(name, _)| *name == column.name());
            writers.push(match plain {
                Some(&(_, append)) => ColumnWriter::Text(Box::new(TextPages::new(column.clone(), append)?)),
                None => ColumnWriter::Arrow(Box::new(writer)),
            });
        }
        let pieces = std::mem::take(&mut self.pending);
        let schema = self.layout.schema.clone();
        let to_arrays = self.layout.to_arrays;
        let piece_rows = self.layout.piece_rows;
        self.groups_started += 1;
        self.pending_rows = 0;
        let oldest = self.encoding.push(move || {
            for piece in pieces {
                for rows in piece.chunks(piece_rows) {
                    let mut arrays = to_arrays(rows)?.into_iter();
                    for (writer, field) in writers.iter_mut().zip(schema.fields()) {
                        match writer {
                            ColumnWriter::Text(pages) => pages.write(rows)?,
                            ColumnWriter::Arrow(writer) => {
                                let array = arrays.next().expect("one for each other column");
                                compute_leaves(field, &array)?
                                    .iter()
                                    .try_for_each(|leaf| writer.write(leaf))?;
                            }
                        }
                    }
                }
            }
            writers.into_iter().map(ColumnWriter::close).collect()
        });
        oldest.map_or(Ok(()), |encoded| self.append(encoded))
    }

    fn append(&mut self, encoded: Encoded) -> Result<(), ParquetError> {
        let columns = encoded?;
        let mut group = self.file.next_row_group()?;
        for column in columns {
            match column {
                EncodedColumn::Text(pages, closed) => group.append_column(&pages, closed)?,
                EncodedColumn::Arrow(chunk) => chunk.append_to_row_group(&mut group)?,
            }
        }
        let group = group.close()?;
        // The library shows no column's bytes, so they are read back while the system still has them in memory.
        self.file.flush()?;
        self.checksums
            .push(Checksums::compute(self.file.inner(), &group)?);
        self.file.inner().seek(SeekFrom::End(0))?;
        if self
            .file
            .flushed_row_groups()
            .len()
            .is_multiple_of(GROUPS_PER_SYNC)
        {
            self.wait_for_disk()?;
            let file = self.file.inner().try_clone()?;
            self.syncing = Some(std::thread::spawn(move || file.sync_data()));
        }
        Ok(())
    }

    /// The system reports a failed write to one sync only, so none may go unchecked.
    fn wait_for_disk(&mut self) -> std::io::Result<()> {
        self.syncing
            .take()
            .map_or(Ok(()), |thread| thread.join().expect("a sync does not panic"))
    }
}

impl Sink for ParquetSink {
    fn write(&mut self, mut rows: Vec<Row>) -> Result<()> {
        // Groups of one size make a dataset the same however its input was cut up.
        while !rows.is_empty() {
            let rest = rows.split_off(rows.len().min(self.layout.group_rows - self.pending_rows));
            if rows.capacity() > 2 * rows.len() {
                rows.shrink_to_fit();
            }
            self.pending_rows += rows.len();
            self.pending.push(rows);
            if self.pending_rows == self.layout.group_rows {
                self.start_group().at(&self.path)?;
            }
            rows = rest;
        }
        Ok(())
    }

    fn note(&mut self, notes: &Notes) {
        for entry in notes.entries() {
            self.file.append_key_value_metadata(entry);
        }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.pending_rows > 0 {
            self.start_group().at(&self.path)?;
        }
        while let Some(encoded) = self.encoding.pop() {
            self.append(encoded).at(&self.path)?;
        }
        self.wait_for_disk().at(&self.path)?;
        let checksums = Checksums::to_text(&self.checksums);
        self.file
            .append_key_value_metadata(KeyValue::new(CHECKSUMS_KEY.to_owned(), checksums));
        self.file.finish().map(drop).at(&self.path)
    }
}
