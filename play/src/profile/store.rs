//! Keeps each game's findings in a file, so that no game is examined twice.

use std::path::PathBuf;

use chessmarro_engine::Signals;
use chessmarro_io::{AtPath, AtomicFile, IfExists};

use super::findings::{Findings, PlayersGame};
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::workers;

/// Part of each file's name. A change in what the findings mean needs a new one.
const METHOD: u32 = 1;

#[derive(Clone, Debug)]
pub struct FindingsStore {
    folder: PathBuf,
}

impl FindingsStore {
    pub fn new(folder: PathBuf) -> Self {
        FindingsStore { folder }
    }

    fn path_of(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}-{METHOD}.json"))
    }

    /// By a game's [key](PlayersGame::key). A damaged file counts as none, since it can be worked out again.
    pub fn get(&self, key: &str) -> Option<Findings> {
        let mut findings: Findings = serde_json::from_slice(&std::fs::read(self.path_of(key)).ok()?).ok()?;
        // The second release let a slower win solve a mate.
        for exercise in findings
            .exercises
            .iter_mut()
            .filter(|exercise| !exercise.also_right.is_empty())
        {
            *exercise = exercise.clone().with_sound_alternatives();
        }
        Some(findings)
    }

    pub fn remove(&self, key: &str) -> Result<()> {
        let path = self.path_of(key);
        if path.exists() {
            std::fs::remove_file(&path).at(&path)?;
        }
        Ok(())
    }

    pub fn put(&self, key: &str, findings: &Findings) -> Result<()> {
        let json = serde_json::to_vec(findings).expect("plain data");
        Ok(AtomicFile::write(&self.path_of(key), &json, IfExists::Replace)?)
    }
}

impl PlayersGame {
    /// Examines games on all threads, as [`examine`](Self::examine) does. `receive` gets each one's place and
    /// findings as they come, and `None` when it has been quiet. It stops the work by failing.
    pub fn examine_all(
        games: &[&PlayersGame],
        network: &Evaluator,
        judges: bool,
        mut receive: impl FnMut(Option<(usize, Findings)>) -> Result<(), Error>,
    ) -> Result<()> {
        let signals = Signals::default();
        let threads = if judges {
            rayon::current_num_threads()
        } else {
            network.workers()
        };
        workers::run(
            games.iter().enumerate(),
            threads,
            &signals,
            |jobs, send| {
                for (place, game) in jobs {
                    send(
                        game.examine(network, judges, &signals)
                            .map(|findings| (place, findings)),
                    );
                }
            },
            |message| receive(message.transpose()?),
        )
    }
}
