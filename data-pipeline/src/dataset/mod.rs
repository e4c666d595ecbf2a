//! Datasets: Parquet files with a position in each row.

pub(crate) mod columns;
pub(crate) mod row;
mod sources;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use columns::Columns;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
pub use row::{Details, FOLDS, Row};
pub use sources::Sources;

use crate::error::{AtPath, Error, Result};
use crate::input::files_in;
use crate::parallel::map_ordered;
use chessmarro_chess::fen::Phase;

/// The newest dataset format that this build reads, and the one it writes.
pub const FORMAT_VERSION: u32 = 1;
pub(crate) const VERSION_KEY: &str = "chessmarro.dataset.version";
/// Rows in a row group: the unit of parallel work and of shuffling.
pub(crate) const GROUP_ROWS: usize = 65_536;
/// Rows decoded at a time, few enough to stay in the cache.
const BATCH_ROWS: usize = 4_096;

/// One or more dataset files, opened but not read. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Dataset {
    groups: Arc<[Group]>,
}

/// A stretch of rows that can be read on its own.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    path: Arc<Path>,
    metadata: ArrowReaderMetadata,
    index: usize,
    /// Within the row group. Files saved by other programs have groups too large to take whole.
    rows: std::ops::Range<usize>,
}

impl Dataset {
    /// Opens a dataset file, or a folder of them.
    ///
    /// # Errors
    /// [`Error::NotADataset`] for anything that `prepare` has to read first, and others for a
    /// file that is damaged or from a newer version.
    pub fn open(path: &Path) -> Result<Self> {
        let is_parquet = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "parquet");
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            files = files_in(path)?;
            if files.is_empty() || !files.iter().all(is_parquet) {
                return Err(Error::NotADataset(path.to_owned()));
            }
        }
        let groups = files
            .iter()
            .map(|file| groups_of(file))
            .collect::<Result<Vec<_>>>()?;
        Ok(Dataset {
            groups: groups.concat().into(),
        })
    }

    /// Several datasets as one.
    pub fn join(parts: impl IntoIterator<Item = Dataset>) -> Self {
        Dataset {
            groups: parts.into_iter().flat_map(|part| part.groups.to_vec()).collect(),
        }
    }

    /// The number of rows.
    pub fn positions(&self) -> u64 {
        self.groups.iter().map(|group| group.rows.len() as u64).sum()
    }

    /// All rows in order, some thousands at a time, decoded ahead in parallel.
    pub fn rows(&self) -> impl Iterator<Item = Result<Vec<Row>>> + use<> {
        map_ordered(self.groups.to_vec(), |group| group.rows(|_| true))
    }

    /// At most `most` rows from all over the dataset, the same on every call.
    pub fn sample(&self, most: usize) -> Result<Vec<Row>> {
        const MOST_GROUPS: usize = 8;
        let chosen: Vec<_> = self
            .groups
            .iter()
            .step_by(self.groups.len().div_ceil(MOST_GROUPS).max(1))
            .cloned()
            .collect();
        let available = chosen.iter().map(|group| group.rows.len()).sum();
        let rows = map_ordered(chosen, |group| group.rows(|_| true));
        spread(rows, |_| true, most, available)
    }

    /// Whether a network could learn from it how to start a game. Puzzles and the last moves before
    /// a mate do not teach that, even where they come early.
    pub fn has_openings(&self) -> Result<bool> {
        let rows = self.sample(2_000)?;
        let openings = rows.iter().filter(|row| {
            row.fen.phase() == Phase::Opening
                && row.details().themes.is_none()
                && row.plies_to_mate.is_none_or(|plies| plies > 40)
        });
        Ok(100 * openings.count() >= rows.len())
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups
    }
}

/// Takes `most` of the `available` rows that `counts` accepts, evenly.
pub(crate) fn spread(
    groups: impl Iterator<Item = Result<Vec<Row>>>,
    counts: fn(&Row) -> bool,
    most: usize,
    available: usize,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut seen = 0;
    for group in groups {
        for row in group?.into_iter().filter(counts) {
            seen += 1;
            if rows.len() < seen * most.min(available) / available {
                rows.push(row);
            }
        }
    }
    Ok(rows)
}

fn groups_of(path: &Path) -> Result<Vec<Group>> {
    // Looking into a pipe would use up what `prepare` is about to read from it.
    if !path.metadata().at(path)?.is_file() {
        return Err(Error::NotADataset(path.to_owned()));
    }
    let mut file = File::open(path).at(path)?;
    let mut magic = [0; 4];
    if file.read_exact(&mut magic).is_err() || &magic != b"PAR1" {
        return Err(Error::NotADataset(path.to_owned()));
    }
    let metadata =
        ArrowReaderMetadata::load(&file, Default::default()).map_err(|error| Error::damaged(path, error))?;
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
                rows,
            });
        }
    }
    Ok(groups)
}

/// Fails unless the file is a dataset that this build can read.
pub(crate) fn check_version(path: &Path, metadata: &ArrowReaderMetadata) -> Result<()> {
    let entries = metadata
        .metadata()
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten();
    let version = entries
        .filter(|entry| entry.key == VERSION_KEY)
        .find_map(|entry| entry.value.as_ref()?.parse().ok());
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

impl Group {
    /// Hands the named columns to `visit`, batch by batch. A problem that it returns is reported
    /// as damage to the file.
    pub fn scan(&self, names: &[&str], mut visit: impl FnMut(&Columns) -> Result<(), String>) -> Result<()> {
        let file = File::open(&self.path).at(&self.path)?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
        let projection = ProjectionMask::columns(builder.parquet_schema(), names.iter().copied());
        let mut builder = builder
            .with_projection(projection)
            .with_row_groups(vec![self.index])
            .with_batch_size(BATCH_ROWS);
        if self.rows.len() as i64 != self.metadata.metadata().row_group(self.index).num_rows() {
            builder = builder.with_offset(self.rows.start).with_limit(self.rows.len());
        }
        let scan = || {
            for batch in builder.build().map_err(|error| error.to_string())? {
                visit(&Columns::of(&batch.map_err(|error| error.to_string())?)?)?;
            }
            Ok(())
        };
        without_panic(scan).map_err(|problem| Error::damaged(&self.path, problem))
    }

    /// The rows in the folds that `wanted` accepts.
    pub fn rows(&self, wanted: impl Fn(u8) -> bool) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.scan(&columns::COLUMNS.map(|(name, _)| name), |columns| {
            for i in 0..columns.len {
                if wanted(columns.fold(i)?) {
                    rows.push(columns.row(i)?);
                }
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

/// Parquet's decoders can panic on damaged pages, which for a user is one more bad file.
pub(crate) fn without_panic<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("a page cannot be decoded".to_owned()))
}
