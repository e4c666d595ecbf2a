//! The searches made so far, by position, in a hidden file beside the output.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use redb::{Database, ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use super::Analysis;
use crate::atomic::{IfExists, hidden_beside};
use crate::error::{AtPath, Error, Result};

const SEARCHES: TableDefinition<u128, &str> = TableDefinition::new("searches.1");
/// The engine and its settings: answers to another task must not be mixed in.
const TASK: TableDefinition<(), &str> = TableDefinition::new("task");
const CACHE_BYTES: usize = 48 << 20;

pub(super) struct Journal {
    path: PathBuf,
    /// Declared first, so that it ends before its database. `None` only after a failed save.
    unsaved: Option<WriteTransaction>,
    database: Database,
}

impl Journal {
    pub fn open(output: &Path, task: &str, if_exists: IfExists) -> Result<Self> {
        let path = hidden_beside(output, ".journal");
        let open = || -> Result<Journal, redb::Error> {
            let database = Database::builder().set_cache_size(CACHE_BYTES).create(&path)?;
            Ok(Journal {
                path: path.clone(),
                unsaved: Some(database.begin_write()?),
                database,
            })
        };
        let journal = open().map_err(|cause| {
            Error::input(
                path.display(),
                format!("the saved searches cannot be read ({cause}); delete this file to start again"),
            )
        })?;
        let earlier = journal.with(|changes| {
            Ok(changes
                .open_table(TASK)?
                .insert((), task)?
                .map(|earlier| earlier.value().to_owned()))
        })?;
        match earlier.filter(|earlier| earlier != task) {
            Some(earlier) if if_exists == IfExists::Refuse && journal.len()? > 0 => {
                let problem = format!(
                    "an unfinished run used other settings ({earlier}); use those to go on, or add --force to start again"
                );
                return Err(Error::input(output.display(), problem));
            }
            Some(_) => drop(journal.with(|changes| Ok(changes.delete_table(SEARCHES)?))?),
            None => {}
        }
        Ok(journal)
    }

    fn with<T>(&self, work: impl FnOnce(&WriteTransaction) -> Result<T, redb::Error>) -> Result<T> {
        let changes = self
            .unsaved
            .as_ref()
            .ok_or_else(|| io::Error::other("it could not be saved"))
            .at(&self.path)?;
        work(changes).map_err(io::Error::other).at(&self.path)
    }

    pub fn len(&self) -> Result<u64> {
        self.with(|changes| Ok(changes.open_table(SEARCHES)?.len()?))
    }

    pub fn get(&self, key: u128) -> Result<Option<Analysis>> {
        self.with(|changes| {
            Ok(changes
                .open_table(SEARCHES)?
                .get(key)?
                .and_then(|text| Analysis::from_text(text.value())))
        })
    }

    pub fn put(&mut self, key: u128, analysis: &Analysis) -> Result<()> {
        self.with(|changes| {
            Ok(changes
                .open_table(SEARCHES)?
                .insert(key, analysis.to_text().as_str())
                .map(drop)?)
        })
    }

    pub fn save(&mut self) -> Result<()> {
        let mut save = || -> Result<(), redb::Error> {
            self.unsaved.take().map(WriteTransaction::commit).transpose()?;
            self.unsaved = Some(self.database.begin_write()?);
            Ok(())
        };
        save().map_err(io::Error::other).at(&self.path)
    }

    pub fn remove(self) -> Result<()> {
        let path = self.path.clone();
        drop(self);
        fs::remove_file(&path).at(&path)
    }
}
