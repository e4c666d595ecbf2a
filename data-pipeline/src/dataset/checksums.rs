//! A checksum for each column of each row group, kept in the file's footer. It covers the pages and their
//! headers. Parquet has a field for a page's own, but the library that we write with leaves it empty.

use std::fs::File;

use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::ChunkReader;
use xxhash_rust::xxh3::xxh3_64;

use super::damage::Damage;
use super::footer::{self, CHECKSUMS_KEY, WRITER};

/// A row group's: one of what the footer says of it, and then one for each column.
#[derive(Debug)]
pub(crate) struct Checksums(Vec<u32>);

impl Checksums {
    /// Reads the group from the file, whose place then moves.
    pub fn compute(file: &File, group: &RowGroupMetaData) -> Result<Self, ParquetError> {
        let columns = group.columns().iter().map(|column| of_column(file, column));
        let all = [Ok(of_layout(group))].into_iter().chain(columns);
        all.collect::<Result<_, _>>().map(Checksums)
    }

    /// The footer's entry.
    pub fn to_text(groups: &[Checksums]) -> String {
        let lists: Vec<_> = groups.iter().map(|group| &group.0).collect();
        serde_json::to_string(&lists).expect("plain data")
    }

    /// Those of each row group. A file has none if another program saved it, though that may have copied ours.
    pub fn stored(metadata: &ParquetMetaData) -> Result<Option<Vec<Self>>, Damage> {
        let is_ours = metadata.file_metadata().created_by() == Some(WRITER);
        let Some(text) = footer::entry(metadata, CHECKSUMS_KEY).filter(|_| is_ours) else {
            return Ok(None);
        };
        let lists: Vec<Vec<u32>> = serde_json::from_str(text).map_err(|_| Damage::Checksum)?;
        let groups = metadata.row_groups();
        let fits = |(list, group): (&Vec<u32>, &RowGroupMetaData)| {
            list.len() == 1 + group.num_columns() && list[0] == of_layout(group)
        };
        if lists.len() != groups.len() || !lists.iter().zip(groups).all(fits) {
            return Err(Damage::Checksum);
        }
        Ok(Some(lists.into_iter().map(Checksums).collect()))
    }

    /// Fails unless each column that `is_read` names is as it was written.
    pub fn check(
        &self,
        file: &File,
        group: &RowGroupMetaData,
        is_read: impl Fn(&str) -> bool,
    ) -> Result<(), Damage> {
        for (column, &written) in group.columns().iter().zip(&self.0[1..]) {
            if is_read(column.column_descr().name()) && of_column(file, column)? != written {
                return Err(Damage::Checksum);
            }
        }
        Ok(())
    }
}

fn of_column(file: &File, column: &ColumnChunkMetaData) -> Result<u32, ParquetError> {
    let (start, len) = column.byte_range();
    Ok(xxh3_64(&file.get_bytes(start, len as usize)?) as u32)
}

fn of_layout(group: &RowGroupMetaData) -> u32 {
    let mut bytes = group.num_rows().to_le_bytes().to_vec();
    for column in group.columns() {
        let description = column.column_descr();
        bytes.extend(description.name().as_bytes());
        bytes.extend(description.max_def_level().to_le_bytes());
        bytes.extend(column.compressed_size().to_le_bytes());
        bytes.push(description.physical_type() as u8);
    }
    xxh3_64(&bytes) as u32
}
