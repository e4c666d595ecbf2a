//! The journal whose records are looked up by key: a redb database, of which only a cache is in memory.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use redb::{Database, ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use super::error::{JournalError, Result};
use crate::atomic::IfExists;
use crate::error::{AtPath, Error};

// The tables' names are part of the stored format.
const RECORDS: TableDefinition<u128, &str> = TableDefinition::new("searches.1");
const SETTINGS: TableDefinition<(), &str> = TableDefinition::new("task");
const CACHE_BYTES: usize = 48 << 20;

/// It is locked while it is open. Records reach the disk at each [`save`](Self::save).
pub struct KeyedJournal {
    path: PathBuf,
    /// Declared first, so that it ends before its database. `None` only after a failed save.
    unsaved: Option<WriteTransaction>,
    database: Database,
}

impl KeyedJournal {
    /// Opens or begins one. `Replace` drops its records only if they were made with other settings. Errors
    /// about the settings name `output`, which the user knows.
    pub fn open(path: &Path, output: &Path, settings: &str, if_exists: IfExists) -> Result<Self> {
        let is_new = !path.exists();
        let journal = KeyedJournal::open_database(path).map_err(|cause| {
            let error = KeyedJournal::failure(path, output, cause);
            // Half of a new one would pass for damaged work.
            if is_new && !matches!(error, JournalError::File(Error::Busy(_))) {
                let _ = fs::remove_file(path);
            }
            error
        })?;
        let earlier = journal.transact(|changes| {
            let mut table = changes.open_table(SETTINGS)?;
            let earlier = table.insert((), settings)?;
            Ok(earlier.map(|earlier| earlier.value().to_owned()))
        })?;
        if let Some(earlier) = earlier.filter(|earlier| earlier != settings) {
            if if_exists == IfExists::Refuse && journal.count()? > 0 {
                return Err(JournalError::OtherSettings {
                    path: output.to_owned(),
                    difference: earlier,
                });
            }
            journal.transact(|changes| Ok(changes.delete_table(RECORDS)?))?;
        }
        Ok(journal)
    }

    /// Only a damaged journal is worth deleting. One on a full disk is as good as it was.
    fn failure(path: &Path, output: &Path, cause: redb::Error) -> JournalError {
        let path = path.to_owned();
        match cause {
            redb::Error::DatabaseAlreadyOpen => Error::Busy(output.to_owned()).into(),
            redb::Error::Io(cause)
                if !matches!(
                    cause.kind(),
                    io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof
                ) =>
            {
                Error::Io { path, cause }.into()
            }
            redb::Error::PreviousIo => Error::Io {
                path,
                cause: io::Error::other(cause),
            }
            .into(),
            _ => JournalError::Unreadable {
                path,
                problem: cause.to_string(),
            },
        }
    }

    fn open_database(path: &Path) -> Result<Self, redb::Error> {
        let database = Database::builder().set_cache_size(CACHE_BYTES).create(path)?;
        Ok(KeyedJournal {
            path: path.to_owned(),
            unsaved: Some(database.begin_write()?),
            database,
        })
    }

    pub fn count(&self) -> Result<u64> {
        self.transact(|changes| Ok(changes.open_table(RECORDS)?.len()?))
    }

    pub fn get(&self, key: u128) -> Result<Option<String>> {
        self.transact(|changes| {
            let table = changes.open_table(RECORDS)?;
            let record = table.get(key)?;
            Ok(record.map(|record| record.value().to_owned()))
        })
    }

    pub fn put(&mut self, key: u128, record: &str) -> Result<()> {
        self.transact(|changes| {
            changes.open_table(RECORDS)?.insert(key, record)?;
            Ok(())
        })
    }

    pub fn save(&mut self) -> Result<()> {
        Ok(self.commit().map_err(io::Error::other).at(&self.path)?)
    }

    pub fn remove(self) -> Result<()> {
        let path = self.path.clone();
        drop(self);
        Ok(fs::remove_file(&path).at(&path)?)
    }

    fn commit(&mut self) -> Result<(), redb::Error> {
        if let Some(changes) = self.unsaved.take() {
            changes.commit()?;
        }
        self.unsaved = Some(self.database.begin_write()?);
        Ok(())
    }

    fn transact<T>(&self, work: impl FnOnce(&WriteTransaction) -> Result<T, redb::Error>) -> Result<T> {
        let outcome = match &self.unsaved {
            Some(changes) => work(changes).map_err(io::Error::other),
            None => Err(io::Error::other("it could not be saved")),
        };
        Ok(outcome.at(&self.path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_damage_is_a_reason_to_delete_it() {
        let path = Path::new("journal");
        let failure = |kind: io::ErrorKind| KeyedJournal::failure(path, path, redb::Error::Io(kind.into()));
        assert!(matches!(
            failure(io::ErrorKind::StorageFull),
            JournalError::File(_)
        ));
        assert!(matches!(
            failure(io::ErrorKind::InvalidData),
            JournalError::Unreadable { .. }
        ));
    }

    #[test]
    fn saved_records_outlive_the_run_but_not_the_settings() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let open = |settings, if_exists| KeyedJournal::open(&path, Path::new("output"), settings, if_exists);
        let mut journal = open("depth 5", IfExists::Refuse).unwrap();
        journal.put(1, "saved").unwrap();
        journal.save().unwrap();
        journal.put(2, "lost").unwrap();
        assert!(open("depth 5", IfExists::Refuse).is_err(), "it is locked");
        drop(journal);

        let refused = open("depth 6", IfExists::Refuse);
        assert!(
            matches!(refused, Err(JournalError::OtherSettings { difference, .. }) if difference == "depth 5")
        );
        let journal = open("depth 5", IfExists::Replace).unwrap();
        assert_eq!(journal.get(1).unwrap().as_deref(), Some("saved"));
        assert_eq!(journal.get(2).unwrap(), None);
        drop(journal);
        assert_eq!(open("depth 6", IfExists::Replace).unwrap().count().unwrap(), 0);
    }
}
