//! A recipe's stages, told as one run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chessmarro_data::Sources;
use chessmarro_model::{MODEL_FILE, Model};
use serde::Serialize;

use super::StageJob;
use crate::error::Result;
use crate::folder::{RunFolder, stage_folder, state_in};
use crate::job::Summary;
use crate::metrics::Record;
use crate::state::RunState;

/// How a recipe's run ended.
#[derive(Clone, Debug, Serialize)]
pub struct RecipeSummary {
    /// That of the last stage that ran, with the steps, positions and seconds of all.
    #[serde(flatten)]
    pub summary: Summary,
    pub stages: Vec<Summary>,
}

impl RecipeSummary {
    pub(super) fn of(stages: Vec<Summary>) -> Self {
        let (last, earlier) = stages.split_last().expect("a stage has run");
        let mut summary = last.clone();
        for stage in earlier {
            summary.steps += stage.steps;
            summary.skipped_steps += stage.skipped_steps;
            summary.positions += stage.positions;
            summary.seconds += stage.seconds;
            summary.kept_step = summary.kept_step.map(|step| step + stage.steps);
        }
        RecipeSummary { summary, stages }
    }
}

/// Gives the recipe's own folder the last model, and the curves of all. `runs` are the stages' folders.
pub(super) fn write(mut folder: RunFolder, stages: &[StageJob], runs: &[PathBuf]) -> Result<()> {
    // A stage that names a network to start from owes nothing to those before it.
    let first = stages.iter().rposition(|stage| stage.from.is_some()).unwrap_or(0);
    let jobs = || stages[first..].iter().map(|stage| &stage.job);
    let paths: BTreeSet<_> = jobs().flat_map(|job| job.data_paths.clone()).collect();
    if let Some(state) = joined_state(runs) {
        folder.write_history(&state, false)?;
    }
    folder.write_model(&joined_model(&runs[first..])?)?;
    folder.replace_by_recipe()?;
    // Their paths start from the folders that they are in.
    let home = &stages[0].job.folder;
    for (number, stage) in (1..).zip(stages) {
        Sources::write(&stage_folder(home, number), &stage.job.data_paths, None)?;
    }
    Ok(Sources::write(home, &Vec::from_iter(paths), None)?)
}

/// The last stage's model, with a provenance that covers them all.
fn joined_model(runs: &[PathBuf]) -> Result<Model> {
    let mut models = runs.iter().rev().map(|run| Model::load(&run.join(MODEL_FILE)));
    let mut model = models.next().expect("there is a stage")?;
    let all = &mut model.provenance;
    for earlier in models {
        let earlier = earlier?.provenance;
        all.steps += earlier.steps;
        all.positions += earlier.positions;
        all.parent = earlier.parent;
        for (names, more) in [(&mut all.data, earlier.data), (&mut all.filters, earlier.filters)] {
            let new: Vec<_> = more.into_iter().filter(|name| !names.contains(name)).collect();
            names.extend(new);
        }
    }
    Ok(model)
}

/// The last stage's state, with every stage's validations, each counted on from the one before.
pub(crate) fn joined_state(runs: &[PathBuf]) -> Option<RunState> {
    let mut joined: Option<RunState> = None;
    for (number, run) in (1..).zip(runs) {
        let Some(mut state) = state_in(run) else {
            continue;
        };
        let mut history = joined
            .as_mut()
            .map(|before| std::mem::take(&mut before.history))
            .unwrap_or_default();
        let end = history
            .last()
            .map(|last| (last.step, last.positions, last.seconds));
        let (steps, positions, seconds) = end.unwrap_or_default();
        let moved = |record: Record| Record {
            step: steps + record.step,
            positions: positions + record.positions,
            seconds: seconds + record.seconds,
            stage: Some(number),
            ..record
        };
        history.extend(state.history.into_iter().map(moved));
        state.history = history;
        state.best = state.best.map(moved);
        state.began = joined.map_or(state.began, |before| before.began);
        state.watched.clear();
        joined = Some(state);
    }
    joined
}
