//! A row group's column of text, as Parquet pages. The FENs and the histories are nine tenths of a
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
const PAGE_ROWS: usize = 2_048;
/// A cell's best match is in the one before, so a small table is faster and does no worse.
const SETTINGS: [CParameter; 2] = [CParameter::HashLog(10), CParameter::MinMatch(7)];

/// All lengths and then all texts. A length before each text would cut every match short, at 2 bytes a row.
const ENCODING: Encoding = Encoding::DELTA_LENGTH_BYTE_ARRAY;

pub(super) struct TextPages {
    column: ColumnDescPtr,
    append: AppendText,
    compressor: zstd::bulk::Compressor<'static>,
    lengths: Vec<i8>,
    texts: Vec<u8>,
    page: Vec<u8>,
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
        let chunk = TrackedWrite::new(Vec::with_capacity(1 << 20));
        Ok(TextPages {
            column,
            append,
            compressor,
            lengths: Vec::with_capacity(PAGE_ROWS),
            texts: Vec::with_capacity(1 << 18),
            page: Vec::with_capacity(1 << 18),
            chunk,
            rows: 0,
            plain_bytes: 0,
        })
    }

    pub fn write(&mut self, rows: &[Row]) -> Result<()> {
        for row in rows {
            let start = self.texts.len();
            (self.append)(row, &mut self.texts);
            let length = i8::try_from(self.texts.len() - start)?;
            self.lengths.push(length);
            if self.lengths.len() == PAGE_ROWS {
                self.end_page()?;
            }
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        write_lengths(&self.lengths, &mut self.page);
        self.page.append(&mut self.texts);
        let page = Page::DataPage {
            buf: self.compressor.compress(&self.page)?.into(),
            num_values: self.lengths.len() as u32,
            encoding: ENCODING,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = SerializedPageWriter::new(&mut self.chunk)
            .write_page(CompressedPage::new(page, self.page.len()))?;
        self.plain_bytes += written.uncompressed_size as i64;
        self.rows += self.lengths.len() as i64;
        self.lengths.clear();
        self.page.clear();
        Ok(())
    }

    pub fn close(mut self) -> Result<(Bytes, ColumnCloseResult)> {
        if !self.lengths.is_empty() {
            self.end_page()?;
        }
        let chunk = Bytes::from(self.chunk.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.column)
            .set_compression(Compression::ZSTD(Default::default()))
            .set_encodings(vec![ENCODING, Encoding::RLE])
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

/// In Parquet's DELTA_BINARY_PACKED encoding, with a whole byte for each difference. zstd packs them better.
fn write_lengths(lengths: &[i8], page: &mut Vec<u8>) {
    const BLOCK: usize = 128;
    const MINIBLOCKS: usize = 4;
    const MINIBLOCK: usize = BLOCK / MINIBLOCKS;
    // -128 and the first length, in the zigzag form of signed numbers.
    const LEAST_DIFFERENCE: usize = 255;
    let first = 2 * lengths[0] as usize;
    for number in [BLOCK, MINIBLOCKS, lengths.len(), first] {
        write_varint(number, page);
    }
    for (earlier, later) in lengths.chunks(BLOCK).zip(lengths[1..].chunks(BLOCK)) {
        write_varint(LEAST_DIFFERENCE, page);
        let used = later.len().div_ceil(MINIBLOCK);
        page.extend((0..MINIBLOCKS).map(|miniblock| if miniblock < used { 8 } else { 0 }));
        let end = page.len() + used * MINIBLOCK;
        let differences = later.iter().zip(earlier).map(|(later, earlier)| later - earlier);
        page.extend(differences.map(|difference| difference.abs_diff(i8::MIN)));
        page.resize(end, 0);
    }
}

fn write_varint(mut number: usize, page: &mut Vec<u8>) {
    while number >= 0x80 {
        page.push(number as u8 | 0x80);
        number >>= 7;
    }
    page.push(number as u8);
}
