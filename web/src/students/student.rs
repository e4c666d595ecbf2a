//! One student's folder.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_play::exercise::Exercise;
use chessmarro_play::profile::{Findings, FindingsStore, GameIdentity, Mistake, PlayersGame};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::attempts::Attempt;
use super::stored_game::StoredGame;
use super::{personal_code, random_id};
use crate::damaged::{set_aside_in, was_set_aside};
use crate::error::Error;
use crate::problem::{Problem, Result};
use crate::scenarios::fill;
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
    pub games: Stored<Vec<StoredGame>>,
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
    /// What lets another browser have a key.
    pub code: String,
    /// Of the students who were merged into this one.
    pub merged_ids: Vec<String>,
    pub is_teacher: bool,
    /// As in `lichess:@owl`.
    pub account: Option<String>,
    /// Whether its new games are still to be fetched.
    pub is_fetching: bool,
    /// The games that were taken out, and are not to be fetched again.
    pub unwanted_games: Vec<GameIdentity>,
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
        let record = folder.join(RECORD_FILE);
        folder.extension().is_none() && (record.exists() || was_set_aside(&record))
    }

    pub(super) fn open(folder: PathBuf) -> Result<Self, Error> {
        let games: Stored<Vec<StoredGame>> = Stored::open(folder.join("games.json"))?;
        if games.get().iter().any(StoredGame::is_of_first_format) {
            games.change(|all| {
                all.iter_mut().for_each(StoredGame::upgrade);
                Ok(())
            })?;
        }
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

    /// The second release gave no personal codes. Work whose record is damaged gets a nickname that nobody can
    /// claim, for the teacher to merge.
    pub(super) fn complete_record(&self) -> Result<()> {
        let record = self.record.get();
        if !record.nickname.is_empty() && (record.keys.is_empty() || !record.code.is_empty()) {
            return Ok(());
        }
        self.record.change(|record| {
            if record.nickname.is_empty() {
                record.nickname = format!("?{}", self.id);
                record.keys.push(random_id()?);
            }
            record.code = personal_code()?;
            Ok(())
        })
    }

    pub fn damaged_files(&self) -> Vec<PathBuf> {
        self.folder
            .lock()
            .iter()
            .flat_map(|folder| set_aside_in(folder))
            .collect()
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

    pub fn is_examined(&self, game: &StoredGame) -> bool {
        self.findings.lock().contains_key(&game.key)
    }

    /// The id of the newest game in which it was made.
    pub fn game_with(&self, mistake: &Mistake) -> Option<String> {
        let findings = self.findings.lock();
        let is_it = |other: &Mistake| other.fen == mistake.fen && other.played == mistake.played;
        let has_it = |game: &&StoredGame| {
            findings
                .get(&game.key)
                .is_some_and(|found| found.mistakes.iter().any(is_it))
        };
        self.games.get().iter().rfind(has_it).map(|game| game.id.clone())
    }

    pub fn game_count(&self) -> usize {
        self.games.get().len()
    }

    pub(super) fn keep_findings(&self, key: &str, findings: Arc<Findings>) -> Result<()> {
        if let Some(folder) = self.folder.lock().as_ref() {
            store_in(folder).put(key, &findings).map_err(Problem::internal)?;
        }
        self.findings.lock().insert(key.to_owned(), findings);
        // The game may have been taken out while it was being examined.
        self.drop_unused_findings()
    }

    pub(super) fn drop_unused_findings(&self) -> Result<()> {
        let mut findings = self.findings.lock();
        let games = self.games.get();
        let used: HashSet<_> = games.iter().map(|game| &game.key).collect();
        let unused: Vec<_> = findings.extract_if(|key, _| !used.contains(key)).collect();
        drop(findings);
        let Some(store) = self.folder.lock().as_deref().map(store_in) else {
            return Ok(());
        };
        unused
            .iter()
            .try_for_each(|(key, _)| store.remove(key))
            .map_err(Problem::internal)
    }

    /// From their own mistakes, the newest first. A position may come more than once.
    pub fn exercises_where(&self, is_wanted: impl Fn(&Exercise) -> bool) -> Vec<Exercise> {
        let games = self.findings();
        let all = games.iter().rev().flat_map(|game| &game.exercises);
        all.filter(|exercise| is_wanted(exercise)).cloned().collect()
    }

    /// Takes over all that is another's. Doing so twice changes nothing more.
    pub fn absorb(&self, other: &Student) -> Result<()> {
        self.add_games(other.games.get().to_vec(), false)?;
        let findings = other.findings.lock().clone();
        for (key, found) in findings {
            self.keep_findings(&key, found)?;
        }
        self.attempts.change(|attempts| {
            attempts.extend_from_slice(&other.attempts.get());
            attempts.sort();
            attempts.dedup();
            Ok(())
        })?;
        let (other_id, other) = (&other.id, other.record.get());
        self.record.change(|record| {
            record
                .merged_ids
                .extend(other.merged_ids.iter().chain([other_id]).cloned());
            record.unwanted_games.extend_from_slice(&other.unwanted_games);
            fill(&mut record.code, &other.code);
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
