//! One student's folder.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_play::exercise::Exercise;
use chessmarro_play::profile::{Findings, FindingsStore, PlayersGame};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::attempts::Attempt;
use super::stored_game::StoredGame;
use crate::error::Error;
use crate::problem::{Problem, Result};
use crate::stored::Stored;

const RECORD_FILE: &str = "student.json";
/// What a folder's name ends in while it is being removed.
pub(super) const ERASED: &str = "erased";

pub struct Student {
    /// It stays when the nickname changes.
    pub id: String,
    pub record: Stored<Record>,
    /// The oldest first.
    pub attempts: Stored<Vec<Attempt>>,
    /// Likewise.
    pub(super) games: Stored<Vec<StoredGame>>,
    /// By a game's key.
    findings: Mutex<HashMap<String, Arc<Findings>>>,
    /// `None` once it is erased. Held while anything else is written there.
    pub(super) folder: Mutex<Option<PathBuf>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub nickname: String,
    pub former_names: Vec<String>,
    /// The secrets of the browsers that may use the nickname. With none, it is free to be claimed.
    pub keys: Vec<String>,
    pub is_teacher: bool,
    /// As in `lichess:@owl`.
    pub account: Option<String>,
    /// Whether its new games are still to be fetched.
    pub is_fetching: bool,
    /// Why that failed the last time.
    pub fetch_error: Option<chessmarro_chess::Sentence>,
}

impl Record {
    pub fn has_key(&self, key: &str) -> bool {
        self.keys
            .iter()
            .any(|known| known.as_bytes().ct_eq(key.as_bytes()).into())
    }
}

fn store_in(folder: &Path) -> FindingsStore {
    FindingsStore::new(folder.join("findings"))
}

impl Student {
    pub(super) fn is_at(folder: &Path) -> bool {
        folder.extension().is_none() && folder.join(RECORD_FILE).exists()
    }

    pub(super) fn open(folder: PathBuf) -> Result<Self, Error> {
        let games: Stored<Vec<StoredGame>> = Stored::open(folder.join("games.json"))?;
        let store = store_in(&folder);
        let examined = |game: &StoredGame| Some((game.key.clone(), Arc::new(store.get(&game.key)?)));
        Ok(Student {
            id: folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            record: Stored::open(folder.join(RECORD_FILE))?,
            attempts: Stored::open(folder.join("attempts.json"))?,
            findings: Mutex::new(games.get().iter().filter_map(examined).collect()),
            games,
            folder: Mutex::new(Some(folder)),
        })
    }

    pub fn nickname(&self) -> String {
        self.record.get().nickname.clone()
    }

    /// Of the games that have been examined, the oldest first.
    pub fn findings(&self) -> Vec<Arc<Findings>> {
        let findings = self.findings.lock();
        self.games
            .get()
            .iter()
            .filter_map(|game| findings.get(&game.key).cloned())
            .collect()
    }

    /// The newest games that have not, with their keys.
    pub(super) fn unexamined(&self, at_most: usize) -> Vec<(PlayersGame, String)> {
        let findings = self.findings.lock();
        let games = self.games.get();
        games
            .iter()
            .rev()
            .filter(|game| !findings.contains_key(&game.key))
            .filter_map(|game| Some((game.to_game()?, game.key.clone())))
            .take(at_most)
            .collect()
    }

    pub fn game_count(&self) -> usize {
        self.games.get().len()
    }

    pub(super) fn keep_findings(&self, key: &str, findings: Arc<Findings>) -> Result<()> {
        if let Some(folder) = self.folder.lock().as_ref() {
            store_in(folder).put(key, &findings).map_err(Problem::internal)?;
        }
        self.findings.lock().insert(key.to_owned(), findings);
        Ok(())
    }

    /// From their own mistakes, the newest first. A position may come more than once.
    pub fn exercises_where(&self, is_wanted: impl Fn(&Exercise) -> bool) -> Vec<Exercise> {
        let games = self.findings();
        let all = games.iter().rev().flat_map(|game| &game.exercises);
        all.filter(|exercise| is_wanted(exercise)).cloned().collect()
    }

    /// Takes over all that is another's. Doing so twice changes nothing more.
    pub fn absorb(&self, other: &Student) -> Result<()> {
        let findings = other.findings.lock().clone();
        for (key, found) in findings {
            self.keep_findings(&key, found)?;
        }
        self.add_games(other.games.get().to_vec())?;
        self.attempts.change(|attempts| {
            attempts.extend_from_slice(&other.attempts.get());
            attempts.sort();
            attempts.dedup();
            Ok(())
        })?;
        let other = other.record.get();
        self.record.change(|record| {
            record.keys.extend_from_slice(&other.keys);
            record
                .former_names
                .extend(other.former_names.iter().chain([&other.nickname]).cloned());
            record.account = record.account.take().or(other.account.clone());
            Ok(())
        })
    }

    /// The folder is renamed first, so that a kill leaves either all of it or none.
    pub(super) fn erase(&self) -> io::Result<()> {
        self.record.close();
        self.attempts.close();
        self.games.close();
        let Some(folder) = self.folder.lock().take() else {
            return Ok(());
        };
        let doomed = folder.with_extension(ERASED);
        chessmarro_io::rename_over(&folder, &doomed)?;
        std::fs::remove_dir_all(doomed)
    }
}
