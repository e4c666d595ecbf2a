//! A row group's column of text, as plain Parquet pages. The FENs and the histories are nine tenths of a
//! dataset's bytes, and the library's writer copies them four times and takes no settings for zstd.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use zstd::zstd_safe::CParameter;

use crate::dataset::columns::AppendText;
use crate::record::Row;

/// About 120 kB, which stays in a core's cache. Larger pages are no smaller.
const PAGE_ROWS: u32 = 2_048;
/// A FEN's best match is in the one before, so a small table is faster and does better: 10.5 bytes
/// a position on Lichess games, against level 1's 10.9.
const SETTINGS: [CParameter; 2] = [CParameter::HashLog(10), CParameter::MinMatch(7)];

pub(super) struct TextPages {
    column: ColumnDescPtr,
    append: AppendText,
    compressor: zstd::bulk::Compressor<'static>,
    page: Vec<u8>,
    page_rows: u32,
    chunk: TrackedWrite<Vec<u8>>,
    rows: i64,
    plain_bytes: i64,
}

impl TextPages {
    pub fn new(column: ColumnDescPtr, append: AppendText) -> Result<Self> {
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        SETTINGS
            .into_iter()
            .try_for_each(|setting| compressor.set_parameter(setting))?;
        let page = Vec::with_capacity(1 << 18);
        let chunk = TrackedWrite::new(Vec::with_capacity(1 << 20));
        Ok(TextPages {
            column,
            append,
            compressor,
            page,
            page_rows: 0,
            chunk,
            rows: 0,
            plain_bytes: 0,
        })
    }

    pub fn write(&mut self, rows: &[Row]) -> Result<()> {
        for row in rows {
            // Each cell follows its length.
            self.page.extend_from_slice(&[0; 4]);
            let start = self.page.len();
            (self.append)(row, &mut self.page);
            let len = (self.page.len() - start) as u32;
            self.page[start - 4..start].copy_from_slice(&len.to_le_bytes());
            self.page_rows += 1;
            if self.page_rows == PAGE_ROWS {
                self.end_page()?;
            }
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        let page = Page::DataPage {
            buf: self.compressor.compress(&self.page)?.into(),
            num_values: self.page_rows,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = SerializedPageWriter::new(&mut self.chunk)
            .write_page(CompressedPage::new(page, self.page.len()))?;
        self.plain_bytes += written.uncompressed_size as i64;
        self.rows += i64::from(std::mem::take(&mut self.page_rows));
        self.page.clear();
        Ok(())
    }

    pub fn close(mut self) -> Result<(Bytes, ColumnCloseResult)> {
        if self.page_rows > 0 {
            self.end_page()?;
        }
        let chunk = Bytes::from(self.chunk.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.column)
            .set_compression(Compression::ZSTD(Default::default()))
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
            .set_num_values(self.rows)
            .set_total_compressed_size(chunk.len() as i64)
            .set_total_uncompressed_size(self.plain_bytes)
            .set_data_page_offset(0)
            .build()?;
        let bytes_written = chunk.len() as u64;
        let rows_written = self.rows as u64;
        let bloom_filter = None;
        let column_index = None;
        let offset_index = None;
        Ok((
            chunk,
            ColumnCloseResult {
                bytes_written,
                rows_written,
                metadata,
                bloom_filter,
                column_index,
                offset_index,
            },
        ))
    }
}
