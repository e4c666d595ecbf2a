//! A dataset file's row groups: the pieces that are read on their own.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReaderBuilder, RowSelection, RowSelectionPolicy,
};

use super::checksums::Checksums;
use super::columns::Columns;
use super::damage::{Damage, without_panic};
use super::footer::{Notes, check_version};
use crate::error::{AtPath, Error, Result};
use crate::record::Row;

/// Rows in a row group: the unit of parallel work and of shuffling.
pub(crate) const GROUP_ROWS: usize = 65_536;
/// Rows decoded at a time, few enough to stay in the cache.
const BATCH_ROWS: usize = 4_096;

/// A stretch of rows that can be read on its own.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    path: Arc<Path>,
    metadata: ArrowReaderMetadata,
    index: usize,
    /// Those of all the file's row groups.
    checksums: Option<Arc<[Checksums]>>,
    /// Within the row group. Files saved by other programs have groups too large to take whole.
    rows: Range<usize>,
}

pub(super) fn groups_of(path: &Path) -> Result<(Vec<Group>, Notes)> {
    // Looking into a pipe would use up what `prepare` is about to read from it.
    if !path.metadata().at(path)?.is_file() {
        return Err(Error::NotADataset(path.to_owned()));
    }
    let mut file = File::open(path).at(path)?;
    let mut magic = [0; 4];
    if file.read_exact(&mut magic).is_err() || &magic != b"PAR1" {
        return Err(Error::NotADataset(path.to_owned()));
    }
    let metadata = without_panic(|| Ok(ArrowReaderMetadata::load(&file, Default::default())?))
        .map_err(|problem| Error::damaged(path, problem))?;
    let checksums =
        Checksums::stored(metadata.metadata()).map_err(|problem| Error::damaged(path, problem))?;
    let checksums = checksums.map(Arc::from);
    check_version(path, &metadata)?;
    let path: Arc<Path> = path.into();
    let mut groups = Vec::new();
    for (index, group) in metadata.metadata().row_groups().iter().enumerate() {
        let len = usize::try_from(group.num_rows()).unwrap_or(0);
        for start in (0..len).step_by(2 * GROUP_ROWS) {
            let rows = start..len.min(start + 2 * GROUP_ROWS);
            groups.push(Group {
                path: path.clone(),
                metadata: metadata.clone(),
                index,
                checksums: checksums.clone(),
                rows,
            });
        }
    }
    Ok((groups, Notes::stored(metadata.metadata())))
}

impl Group {
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Hands the named columns to `visit`, batch by batch. A problem that it returns is reported
    /// as damage to the file.
    pub fn scan(&self, names: &[&str], visit: impl FnMut(&Columns) -> Result<(), Damage>) -> Result<()> {
        self.scan_runs(names, std::iter::once(0..self.row_count()), visit)
    }

    /// Likewise, for some runs of rows, in order. Pages with none of them are not decompressed.
    pub fn scan_runs(
        &self,
        names: &[&str],
        runs: impl Iterator<Item = Range<usize>>,
        mut visit: impl FnMut(&Columns) -> Result<(), Damage>,
    ) -> Result<()> {
        let file = File::open(&self.path).at(&self.path)?;
        let group = self.metadata.metadata().row_group(self.index);
        if let Some(checksums) = &self.checksums {
            without_panic(|| checksums[self.index].check(&file, group, |name| names.contains(&name)))
                .map_err(|problem| Error::damaged(&self.path, problem))?;
        }
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
        let projection = ProjectionMask::columns(builder.parquet_schema(), names.iter().copied());
        let runs = runs.map(|run| self.rows.start + run.start..self.rows.start + run.end);
        let builder = builder
            .with_projection(projection)
            .with_row_groups(vec![self.index])
            .with_row_selection(RowSelection::from_consecutive_ranges(
                runs,
                group.num_rows() as usize,
            ))
            // The other policy decodes every row, and then filters them.
            .with_row_selection_policy(RowSelectionPolicy::Selectors)
            .with_batch_size(BATCH_ROWS);
        let scan = || {
            for batch in builder.build()? {
                visit(&Columns::of(&batch?)?)?;
            }
            Ok(())
        };
        without_panic(scan).map_err(|problem| Error::damaged(&self.path, problem))
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::with_capacity(self.row_count());
        self.scan(&Columns::names(), |columns| {
            for i in 0..columns.len {
                rows.push(columns.row(i)?);
            }
            Ok(())
        })?;
        Ok(rows)
    }
}
