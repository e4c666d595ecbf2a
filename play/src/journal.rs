//! Opens and replays the journals of tournaments, self-play and reviews, with this crate's errors.

use std::path::Path;

use chessmarro_io::IfExists;
use chessmarro_io::journal::Journal;
use chessmarro_model::{Model, Shipped};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

/// Errors name `output`, which the user knows.
pub(crate) fn open(path: &Path, output: &Path, settings: &Value, if_exists: IfExists) -> Result<Journal> {
    Ok(Journal::open(path, output, settings, if_exists)?)
}

/// What stands for a model in a journal's settings.
pub(crate) fn fingerprint_of(model: &Model) -> String {
    format!("{:016x}", model.identity())
}

/// What `starter` means to the job whose journal is at `path`, if it uses a shipped network.
pub(crate) fn starter_of(path: &Path) -> Option<&'static Shipped> {
    let settings = Journal::settings_in(path)?.to_string();
    Shipped::newest_where(|model| settings.contains(&fingerprint_of(model)))
}

/// Hands each record to `take`. One that it finds illegal, or not of this job, counts as a damaged line.
pub(crate) fn replay<T: DeserializeOwned>(
    journal: &Journal,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for record in journal.records()? {
        let (line, record) = record?;
        match take(record) {
            Err(error @ (Error::IllegalMove { .. } | Error::RecordedFen(_) | Error::ForeignRecord)) => {
                return Err(journal.damaged(line, error).into());
            }
            taken => taken?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Game;

    #[test]
    fn an_illegal_move_is_a_damaged_line() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut journal = open(&path, &path, &Value::Null, IfExists::Refuse).unwrap();
        journal.add(&"e2e4").unwrap();
        journal.add(&"e2e5").unwrap();
        let replayed = replay(&journal, |played: String| {
            Ok(Game::default().legal(&played).map(drop)?)
        });
        assert!(matches!(replayed, Err(Error::Damaged { line: 3, .. })));
    }
}
