//! An opened dataset, and ways to go through its rows.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use chessmarro_chess::Phase;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::columns::{Columns, text_at};
use super::footer::Notes;
use super::group::{Group, groups_of};
use crate::error::{Error, Result};
use crate::files::files_in;
use crate::parallel::map_ordered;
use crate::record::Row;

/// One or more dataset files, opened but not read. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Dataset {
    groups: Arc<[Group]>,
    notes: Arc<Notes>,
    /// Finding that it has none takes a pass over the file.
    teaching: Arc<OnceLock<[bool; 2]>>,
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
        let open = |file: &PathBuf| {
            let (groups, notes) = groups_of(file)?;
            Ok(Dataset {
                groups: groups.into(),
                notes: notes.into(),
                teaching: Arc::default(),
            })
        };
        files
            .iter()
            .map(open)
            .collect::<Result<Vec<_>>>()
            .map(Dataset::join)
    }

    /// Several datasets as one.
    pub fn join(parts: impl IntoIterator<Item = Dataset>) -> Self {
        let mut groups = Vec::new();
        let mut notes = Notes::default();
        for part in parts {
            groups.extend_from_slice(&part.groups);
            notes.extend(part.notes().clone());
        }
        Dataset {
            groups: groups.into(),
            notes: notes.into(),
            teaching: Arc::default(),
        }
    }

    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// What was selected when its files were prepared, in words that name nobody.
    pub fn filters(&self) -> impl Iterator<Item = &String> {
        self.notes.filters.iter()
    }

    /// A hash of its positions and their labels, however they are stored. Of a dataset of over a million
    /// rows it reads that many, from all over.
    pub fn fingerprint(&self) -> Result<u64> {
        const MAX_GROUPS: usize = 16;
        let hash = |group: Group| {
            let mut hasher = Xxh3Default::new();
            group.scan(&["fen", "move", "value", "teacher_policy"], |columns| {
                for i in 0..columns.len {
                    hasher.update(text_at(&columns.fen, i).unwrap_or_default().as_bytes());
                    hasher.update(text_at(&columns.played, i).unwrap_or_default().as_bytes());
                    // Coarsely, since machines differ in the last digits.
                    let (value, _) = columns.value_and_weight(i)?;
                    hasher.update(&[value.map_or(i8::MAX, |value| (8.0 * value).round() as i8) as u8]);
                    hasher.update(columns.teacher_bytes(i).get(..2).unwrap_or_default());
                }
                Ok(())
            })?;
            Ok(hasher.digest().to_le_bytes())
        };
        let chosen: Vec<_> = every_nth(&self.groups, MAX_GROUPS).cloned().collect();
        let hashes = map_ordered(chosen, hash).collect::<Result<Vec<_>>>()?;
        Ok(xxh3_64(hashes.as_flattened()))
    }

    /// The number of rows.
    pub fn positions(&self) -> u64 {
        self.groups.iter().map(|group| group.row_count() as u64).sum()
    }

    /// All rows in order, some thousands at a time, decoded ahead in parallel.
    pub fn rows(&self) -> impl Iterator<Item = Result<Vec<Row>>> + use<> {
        map_ordered(self.groups.to_vec(), |group| group.rows())
    }

    /// At most `max` rows from all over the dataset, the same on every call.
    pub fn sample(&self, max: usize) -> Result<Vec<Row>> {
        const MAX_GROUPS: usize = 8;
        let chosen: Vec<_> = every_nth(&self.groups, MAX_GROUPS).cloned().collect();
        let available = chosen.iter().map(Group::row_count).sum();
        let rows = map_ordered(chosen, |group| group.rows());
        spread(rows, max, available)
    }

    /// Whether a network could learn from it how to start a game. Puzzles and the last moves before
    /// a mate do not teach that, even where they come early.
    pub fn has_openings(&self) -> Result<bool> {
        const FIRST_PLIES: u32 = 6;
        let rows = self.sample(2_000)?;
        // Merging leaves few rows of the first moves, since games share them.
        let is_merged = rows.iter().any(|row| row.details().count.is_some());
        let openings = rows.iter().filter(|row| {
            row.fen.phase() == Phase::Opening
                && (is_merged || row.fen.ply() < FIRST_PLIES)
                && row.details().themes.is_none()
                && row.plies_to_mate.is_none_or(|plies| plies > 40)
        });
        Ok(100 * openings.count() >= rows.len())
    }

    /// Whether any row has a move, and whether any has a value.
    pub fn labels(&self) -> Result<[bool; 2]> {
        self.has_cells(["move", "value"], |columns| {
            [columns.played.is_some(), columns.value.is_some()]
        })
    }

    /// Whether any row has a teacher's policy, and whether any has its value.
    pub fn teaching(&self) -> Result<[bool; 2]> {
        if let Some(&known) = self.teaching.get() {
            return Ok(known);
        }
        let found = self.has_cells(["teacher_policy", "teacher_value"], |columns| {
            [columns.teacher_policy.is_some(), columns.teacher_value.is_some()]
        })?;
        Ok(*self.teaching.get_or_init(|| found))
    }

    /// Whether any row has its player's rating.
    pub fn has_ratings(&self) -> Result<bool> {
        let [found] = self.has_cells(["rating"], |columns| [columns.rating.is_some()])?;
        Ok(found)
    }

    /// For each of these columns, whether any row has a cell in it. It reads only until all have one.
    fn has_cells<const N: usize>(
        &self,
        names: [&str; N],
        has: fn(&Columns) -> [bool; N],
    ) -> Result<[bool; N]> {
        let mut found = [false; N];
        for group in self.groups.iter() {
            if found == [true; N] {
                break;
            }
            group.scan(&names, |columns| {
                for (found, has) in found.iter_mut().zip(has(columns)) {
                    *found |= has;
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.groups
    }
}

/// At most `max` of the items, evenly spaced.
pub(crate) fn every_nth<T>(items: &[T], max: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(max).max(1))
}

/// Takes `max` of the `available` rows, evenly.
pub(crate) fn spread(
    groups: impl Iterator<Item = Result<Vec<Row>>>,
    max: usize,
    available: usize,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut seen = 0;
    for group in groups {
        for row in group? {
            seen += 1;
            if rows.len() < seen * max.min(available) / available {
                rows.push(row);
            }
        }
    }
    Ok(rows)
}
