//! Finds runs, and reads what a comparison needs of each from its checkpoint's header.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::folder::{RECIPE_FILE, stage_folders, state_in};
use crate::stages::joined_state;
use crate::state::RunState;

/// These change nothing that a run learns, or only by chance.
const NOT_COMPARED: [&str; 3] = ["train.seed", "train.checkpoint_seconds", "train.snapshots"];

pub(super) struct Run {
    pub name: String,
    pub settings: BTreeMap<String, Value>,
    pub state: RunState,
}

fn settings_of(state: &RunState) -> impl Iterator<Item = (String, Value)> + use<> {
    let configured = state
        .config
        .settings()
        .into_iter()
        .filter(|(key, _)| !NOT_COMPARED.contains(&key.as_str()));
    let module = state.module.clone().map(|module| ("module".to_owned(), module));
    let origin = state.origin.settings().into_iter().chain(module);
    configured
        .map(|(key, value)| (key, json!(value)))
        .chain(origin.map(|(key, text)| (key, text.into())))
}

impl Run {
    /// `None` unless it is a run, or a recipe's, that has been scored.
    fn read(folder: &Path) -> Option<Run> {
        let run = if folder.join(RECIPE_FILE).is_file() {
            Run::of_recipe(folder)
        } else {
            None
        };
        let run = run.or_else(|| {
            let state = state_in(folder)?;
            Some((settings_of(&state).collect(), state))
        });
        let (settings, mut state) = run.filter(|(_, state)| !state.history.is_empty())?;
        // One that failed at its end has kept no network.
        state.is_unfinished |= chessmarro_model::model_in(folder).is_none();
        let name = folder.display().to_string();
        Some(Run {
            name,
            settings,
            state,
        })
    }

    /// Its keys begin with their stages.
    fn of_recipe(folder: &Path) -> Option<(BTreeMap<String, Value>, RunState)> {
        let stages = stage_folders(folder);
        let mut settings = BTreeMap::new();
        for (number, stage) in (1..).zip(stages.iter().filter_map(|stage| state_in(stage))) {
            // What a later stage starts from differs with the seed.
            let of_stage = settings_of(&stage).filter(|(key, _)| number == 1 || key != "parent");
            settings.extend(of_stage.map(|(key, value)| (format!("stage-{number}.{key}"), value)));
        }
        let mut state = joined_state(&stages)?;
        state.seconds = state.history.last()?.seconds;
        Some((settings, state))
    }

    /// Runs of earlier releases do not say what they were scored on, so their data stands for that.
    pub fn is_scored_like(&self, other: &Run) -> bool {
        match self.state.scored_on.zip(other.state.scored_on) {
            Some((ours, theirs)) => ours == theirs,
            None => ["data", "train.validation_positions"]
                .iter()
                .all(|&key| self.settings.get(key) == other.settings.get(key)),
        }
    }
}

/// Each run once, however often it is named.
pub(super) fn all_in(paths: &[PathBuf]) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for path in paths {
        let found = match Run::read(path) {
            Some(run) => vec![run],
            None => {
                let entries = fs::read_dir(path).map_err(Error::io(path))?.flatten();
                let inside: BTreeSet<_> = entries.map(|entry| entry.path()).collect();
                inside.iter().filter_map(|folder| Run::read(folder)).collect()
            }
        };
        if found.is_empty() {
            return Err(Error::NoRuns(path.clone()));
        }
        runs.extend(found);
    }
    let mut seen = BTreeSet::new();
    runs.retain(|run| seen.insert(fs::canonicalize(&run.name).unwrap_or(run.name.clone().into())));
    Ok(runs)
}
