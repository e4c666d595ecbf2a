//! Teaches a trained network a class's games or solutions, without its forgetting the rest.

mod replay;

use std::ops::ControlFlow;

use chessmarro_data::loader::Split;
use chessmarro_data::{Dataset, Row, prepare};
use chessmarro_model::score::Scores;

use chessmarro_model::{MODEL_FILE, Model, Provenance};
use serde::Serialize;

use crate::backend::{Frozen, first_stage};
use crate::error::{Error, Result};
use crate::job::{Event, Job, Summary};
use crate::metrics::Validation;
use crate::ranks;
use crate::run::run;

/// With fewer positions than this, each is one that the teacher wants learned, and a fiftieth of
/// them would measure nothing. None is held out.
const MIN_TO_SPLIT: u64 = 200;
/// Data of fewer positions gets more replay, in proportion and up to so many times as much.
const MIN_FOR_USUAL_REPLAY: f64 = 300.0;
const MAX_EXTRA_REPLAY: f64 = 15.0;

/// The network to fine-tune, and the data that keeps it from forgetting.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parent {
    pub model: Model,
    /// Its name, for the new model's provenance.
    pub name: String,
    /// Data to mix in against forgetting. By default the parent plays itself, and its own policy
    /// in those games is the target.
    pub replay: Option<Dataset>,
    /// Games to measure general play on. By default those that `replay` holds out, or else some
    /// that an engine played.
    pub general: Option<Dataset>,
}

impl Parent {
    /// With the default replay and general games.
    pub fn new(model: Model, name: String) -> Self {
        Parent {
            model,
            name,
            replay: None,
            general: None,
        }
    }
}

/// A network's scores on each kind of position.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FinetuneScores {
    /// On the new data's held-out games, where it is large enough to have any.
    pub held_out: Option<Scores>,
    /// On the new data that is trained on.
    pub trained: Scores,
    /// On general play.
    pub general: Scores,
}

/// How a fine-tuning run ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FinetuneSummary {
    #[serde(flatten)]
    pub summary: Summary,
    /// The parent's scores.
    pub before: FinetuneScores,
    /// The new model's; `None` if the run was stopped early, or another rank leads it.
    pub after: Option<FinetuneScores>,
}

/// Trains a copy of the parent on the job's data. The job's `[model]` settings are not used, and its
/// `[grow]` settings add to the parent.
///
/// # Errors
/// As [`train`](crate::train).
pub fn finetune(
    job: &Job,
    parent: &Parent,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<FinetuneSummary> {
    let job = &ranks::with_leaders_settings(job)?;
    let config = &job.config.train;
    if parent.model.onnx_file().is_some() {
        let what = "fine-tuned; it can teach a new network, though";
        return Err(chessmarro_model::Error::OnnxIsClosed(what).into());
    }
    let (mut first, first_new_stage) = parent.model.grown(&job.config.grow, config.seed)?;

    let split = Split::of(&job.dataset)?.checked()?;
    let split = if job.dataset.positions() < MIN_TO_SPLIT {
        split.holding_nothing_out()
    } else {
        split
    };
    let max_positions = config.validation_positions.get();
    let mut trained = job.dataset.sample(max_positions)?;
    trained.retain(|row| row.is_labelled() && Some(row.fold) != split.held_out_fold());
    let held_out = Validation::new(split.validation_rows(max_positions)?)?;
    let trained = Validation::new(trained)?;
    let general = Validation::new(general_rows(parent, max_positions)?)?;
    let scores_of = |model: &Model| -> Result<FinetuneScores> {
        let network = Frozen::new(model, job.chosen_backend()?, &job.device)?;
        let score = |set: &Validation| set.score(&network, config.batch_size.get(), || Ok(()));
        let held_out = (held_out.positions() > 0).then(|| score(&held_out)).transpose()?;
        Ok(FinetuneScores {
            held_out,
            trained: score(&trained)?,
            general: score(&general)?,
        })
    };
    let mut announce = |task, done| on_event(Event::Preparing { task, done });
    let _ = announce("scoring the parent", 0.0);
    let before = scores_of(&parent.model)?;

    let mut job = job.clone();
    let scratch = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
    if config.replay > 0.0 {
        // A few positions come round so often that they need more of the parent beside them.
        let own = split.training_positions() as f64;
        let replay = config.replay * (MIN_FOR_USUAL_REPLAY / own).clamp(1.0, MAX_EXTRA_REPLAY);
        let passes = if config.epochs > 0.0 {
            config.epochs.min(1.0)
        } else {
            1.0
        };
        let draws = own * replay * passes;
        let self_play = || {
            let network = Frozen::new(&parent.model, job.chosen_backend()?, &job.device)?;
            let path = scratch.path().join("replay.parquet");
            replay::self_play(&network, draws, config.seed, &path, &mut |done| {
                announce("the parent plays itself", done)
            })
        };
        job.mixed_in
            .push((parent.replay.clone().map_or_else(self_play, Ok)?, replay));
    }
    if let Some(stage) = first_new_stage {
        // New weights have to learn.
        job.config.train.frozen_stages = stage.min(first_stage(&first, config));
        job.config.train.tuned_stages = 0;
    }
    first.provenance = Provenance::default();
    first.provenance.parent = Some(parent.name.clone());
    let summary = run(&job, &first, split, on_event)?;
    let after = (summary.finished && job.leads())
        .then(|| scores_of(&Model::load(&job.folder.join(MODEL_FILE))?))
        .transpose()?;
    Ok(FinetuneSummary {
        summary,
        before,
        after,
    })
}

fn general_rows(parent: &Parent, max_positions: usize) -> Result<Vec<Row>> {
    let rows = match (&parent.general, &parent.replay) {
        (Some(general), _) => general.sample(max_positions)?,
        (None, Some(replay)) => Split::of(replay)?.validation_rows(max_positions)?,
        (None, None) => prepare::engine_games()?,
    };
    let apart = rows.len().div_ceil(max_positions).max(1) | 1;
    Ok(rows.into_iter().step_by(apart).filter(Row::is_labelled).collect())
}
