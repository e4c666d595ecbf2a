//! Runs a recipe's stages one after another, each as a run of its own that starts from the model of the one before.

mod results;
mod setbacks;

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_data::Dataset;
use chessmarro_data::loader::{HeldOut, Split, SplitOptions};
use chessmarro_model::{MODEL_FILE, Model};
pub use results::RecipeSummary;
pub(crate) use results::joined_state;

use crate::division::{usual_held_out, validation_source};
use crate::error::{Error, Result};
use crate::folder::{RunFolder, checkpoint_in, stage_folder};
use crate::job::{Event, Job, Start};
use crate::ranks::{leaders_value, with_leaders_settings};
use crate::run::has_openings;

/// Every stage's job names the recipe's own folder.
pub struct StageJob {
    pub job: Job,
    /// The network to start from, and what the user called it.
    pub from: Option<(Model, String)>,
}

/// There must be a stage. If `on_event` breaks, the one that is running saves itself, and the call returns.
///
/// # Errors
/// As [`train`](crate::train).
pub fn train_stages(
    recipe: &str,
    stages: &[StageJob],
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<RecipeSummary> {
    let first = &stages[0].job;
    let folder = first
        .leads()
        .then(|| RunFolder::open_for_recipe(&first.folder, first.start, recipe))
        .transpose()?;
    let home = &folder
        .as_ref()
        .map_or(first.folder.as_path(), RunFolder::path)
        .to_owned();
    let mut division = Division::new(usual_held_out(first)?);
    let mut summaries = Vec::new();
    let mut last = None;
    for (number, stage) in (1..).zip(stages) {
        let _ = on_event(Event::Stage {
            number,
            of: stages.len(),
        });
        let mut job = stage.job.clone();
        job.folder = stage_folder(home, number);
        job.start = Start::Resume;
        let mut job = with_leaders_settings(&job)?;
        let model = first_model(stage, &job, number, last.take())?;
        if number == 1 && stage.from.is_none() && !has_openings(&job)? {
            let _ = on_event(Event::NoOpenings);
        }
        if job.leads() {
            set_aside_if_outdated(&job.folder, &model)?;
        }
        let splits = division.next(&mut job)?;
        let summary = setbacks::run_going_back(job.clone(), &model, &splits, on_event)?;
        let is_finished = leaders_value(job.collective(), &summary.finished)?;
        summaries.push(summary);
        if !is_finished {
            return Ok(RecipeSummary::of(summaries));
        }
        // The other ranks need only the shape, since a stage begins by giving them the leader's weights.
        last = Some(if job.leads() {
            Model::load(&job.folder.join(MODEL_FILE))?
        } else {
            model
        });
    }
    if let Some(folder) = folder {
        let runs: Vec<_> = (1..=stages.len())
            .map(|number| stage_folder(home, number))
            .collect();
        results::write(folder, stages, &runs)?;
    }
    Ok(RecipeSummary::of(summaries))
}

/// `last` is what the stage before kept.
fn first_model(stage: &StageJob, job: &Job, number: usize, last: Option<Model>) -> Result<Model> {
    if let Some((parent, name)) = &stage.from {
        if parent.onnx_file().is_some() {
            return Err(
                chessmarro_model::Error::OnnxIsClosed("trained further; it can teach, though").into(),
            );
        }
        let mut model = parent.clone();
        model.export = None;
        model.provenance = parent.childs_provenance(name);
        return Ok(model);
    }
    let Some(mut model) = last else {
        return Ok(Model::random(job.config.architecture()?, job.config.train.seed)?);
    };
    model.provenance.parent = Some(format!("stage {}", number - 1));
    model.provenance.scores.clear();
    Ok(model)
}

/// A stage begins again once the one before has been given more steps. Its earlier work is kept beside it.
fn set_aside_if_outdated(folder: &Path, first_model: &Model) -> Result<()> {
    if !checkpoint_in(folder)?.is_some_and(|checkpoint| checkpoint.state.origin.has_other_parent(first_model))
    {
        return Ok(());
    }
    let mut names = (1..).map(|number| folder.with_extension(format!("old-{number}")));
    let free = names.find(|name| !name.exists()).expect("some number is free");
    fs::rename(folder, free).map_err(Error::io(folder))
}

/// Divides each stage's data, so that no stage is scored on what any has trained on. A stage's division depends on
/// no later one, so stages can be added.
struct Division {
    held_out: HeldOut,
    /// Every dataset so far, with its fingerprint.
    known: Vec<(u64, Dataset)>,
    /// What was trained on before the latest of those was known.
    trained_before: Vec<Split>,
    trained_since: Vec<Split>,
}

impl Division {
    fn new(held_out: HeldOut) -> Self {
        Division {
            held_out,
            known: Vec::new(),
            trained_before: Vec::new(),
            trained_since: Vec::new(),
        }
    }

    /// The splits of the job's datasets.
    fn next(&mut self, job: &mut Job) -> Result<Vec<Split>> {
        let mut places = Vec::new();
        for dataset in job.datasets() {
            let fingerprint = dataset.fingerprint()?;
            let place = self.known.iter().position(|(known, _)| *known == fingerprint);
            places.push(place.unwrap_or(self.known.len()));
            if place.is_none() {
                self.known.push((fingerprint, dataset.clone()));
                self.trained_before.append(&mut self.trained_since);
            }
        }
        let others = self
            .known
            .iter()
            .enumerate()
            .filter(|(place, _)| !places.contains(place));
        let all = job.datasets().chain(others.map(|(_, (_, dataset))| dataset));
        let mut sources: Vec<_> = all.map(|dataset| (dataset, self.held_out.clone())).collect();
        sources.extend(validation_source(job));
        let options = SplitOptions {
            has_teacher: job.is_taught()?,
            keeps_repeats: false,
        };
        let splits = Split::together(&sources, options)?.into_iter().take(places.len());
        let splits = splits.map(Split::checked).collect::<Result<Vec<_>, _>>()?;
        job.trained_before = self.trained_before.clone();
        self.trained_since.extend(splits.iter().cloned());
        Ok(splits)
    }
}
