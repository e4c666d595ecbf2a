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

/// The setting that a recipe has besides those of its stages: their number.
const STAGES: &str = "stages";

type Settings = BTreeMap<String, Value>;

pub(super) struct Run {
    pub name: String,
    /// A recipe's keys begin with their stages.
    pub settings: Settings,
    /// The same by their bare keys. A plain run has one stage.
    stages: Vec<Settings>,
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
        let mut run = run
            .or_else(|| Run::of_plain(folder))
            .filter(|run| !run.state.history.is_empty())?;
        // One that failed at its end has kept no network.
        run.state.is_unfinished |= chessmarro_model::model_in(folder).is_none();
        Some(run)
    }

    fn of_plain(folder: &Path) -> Option<Run> {
        let state = state_in(folder)?;
        let settings: Settings = settings_of(&state).collect();
        Some(Run {
            name: folder.display().to_string(),
            stages: vec![settings.clone()],
            settings,
            state,
        })
    }

    fn of_recipe(folder: &Path) -> Option<Run> {
        let folders = stage_folders(folder);
        let mut settings = Settings::new();
        let mut stages = Vec::new();
        for (number, stage) in (1..).zip(folders.iter().filter_map(|stage| state_in(stage))) {
            // What a later stage starts from differs with the seed.
            let of_stage: Settings = settings_of(&stage)
                .filter(|(key, _)| number == 1 || key != "parent")
                .collect();
            for (key, value) in &of_stage {
                settings.insert(format!("stage-{number}.{key}"), value.clone());
            }
            stages.push(of_stage);
        }
        settings.insert(STAGES.to_owned(), stages.len().into());
        let mut state = joined_state(&folders)?;
        state.seconds = state.history.last()?.seconds;
        Some(Run {
            name: folder.display().to_string(),
            settings,
            stages,
            state,
        })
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

/// The keys of the settings in which the runs differ.
pub(super) fn differing_keys(runs: &[Run]) -> Vec<String> {
    let keys: BTreeSet<&String> = runs.iter().flat_map(|run| run.settings.keys()).collect();
    let differs = |key: &str| {
        runs.iter()
            .any(|run| run.settings.get(key) != runs[0].settings.get(key))
            && (key == STAGES || has_several_values(runs, key))
    };
    keys.into_iter().filter(|key| differs(key)).cloned().collect()
}

/// Among all stages of all runs, so that a recipe and a plain run do not differ merely in their keys' names.
fn has_several_values(runs: &[Run], key: &str) -> bool {
    let key = key
        .strip_prefix("stage-")
        .and_then(|rest| rest.split_once('.'))
        .map_or(key, |(_, bare)| bare);
    // A fine-tune or a later stage takes its network from a parent, and has no `model.` settings.
    let values: Vec<Option<&Value>> = runs
        .iter()
        .flat_map(|run| &run.stages)
        .filter(|stage| !key.starts_with("model.") || stage.contains_key("model.family"))
        .map(|stage| stage.get(key))
        .collect();
    values.iter().any(|value| *value != values[0])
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
