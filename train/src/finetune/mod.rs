//! Teaches a trained network a class's games or solutions, without its forgetting the rest.

mod change;
mod length;
mod rating;
mod replay;
mod scoring;
mod strength;

use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_data::loader::{HeldOut, MIN_TO_JUDGE, Split};
use chessmarro_data::{Dataset, Row};
use chessmarro_io::IfExists;
use chessmarro_model::{MODEL_FILE, Model};
use serde::Serialize;

pub use self::change::{Change, Estimate};
use self::length::CrossValidation;
pub use self::scoring::FinetuneScores;
use self::scoring::ScoredSets;
pub use self::strength::Strength;
use crate::backend::first_stage;
use crate::config::Config;
use crate::division::{chosen_held_out, divide, held_out_of, usual_held_out};
use crate::error::Result;
use crate::folder::CONFIG_FILE;
use crate::frozen::Frozen;
use crate::job::{Event, Job, Summary};
use crate::ranks;
use crate::run::run;

/// Data of fewer positions gets more replay, in proportion and up to so many times as much.
const MIN_FOR_USUAL_REPLAY: f64 = 300.0;
const MAX_EXTRA_REPLAY: f64 = 15.0;
/// A pair of the match's games is played for so many of `validation_positions`.
const POSITIONS_FOR_A_PAIR: usize = 40;
const MAX_PAIRS: usize = 200;

/// The network to fine-tune, and the data that keeps it from forgetting.
#[derive(Clone, Debug)]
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

/// How a fine-tuning run ended.
#[derive(Clone, Debug, Serialize)]
pub struct FinetuneSummary {
    #[serde(flatten)]
    pub summary: Summary,
    /// The parent's scores, at `fitted_rating` if there is one.
    pub before: FinetuneScores,
    /// The new model's; `None` if the run was stopped early, or another rank leads it.
    pub after: Option<FinetuneScores>,
    /// What it did for the positions of `after`'s `held_out`.
    pub change: Option<Change>,
    /// Whether the length was chosen by holding each part of the trained games out in turn.
    pub cross_validated: bool,
    /// If the latest games were held out, their first day, as YYYYMMDD.
    pub held_out_from: Option<u32>,
    /// The rating that games with none were found to be played at. The new model assumes it.
    pub fitted_rating: Option<u16>,
    pub strength: Option<Strength>,
}

type Announce<'a> = dyn FnMut(&'static str, f64) -> ControlFlow<()> + 'a;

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
    let mut job = ranks::with_leaders_settings(job)?;
    if parent.model.onnx_file().is_some() {
        let what = "fine-tuned; it can teach a new network, though";
        return Err(chessmarro_model::Error::OnnxIsClosed(what).into());
    }
    let (mut first, first_new_stage) = parent.model.grown(&job.config.grow, job.config.train.seed)?;
    // Whatever inputs its parent's file had, it learns with all that it reads.
    first.export = None;
    if let Some(stage) = first_new_stage {
        // New weights have to learn.
        job.config.train.frozen_stages = stage.min(first_stage(&first, &job.config.train));
        job.config.train.tuned_stages = 0;
    }
    let held_out = held_out_for(&job, &parent.model)?;
    let held_out_from = held_out.from_date;
    let mut splits = divide(&job, held_out, parent.replay.as_ref())?;
    if job.leads() {
        IfExists::Replace.check_writable(&job.folder.join(MODEL_FILE))?;
    }

    let announce: &mut Announce = &mut |task, done| on_event(Event::Preparing { task, done });
    let _ = announce("scoring the parent", 0.0);
    let sets = ScoredSets::new(&job, &splits, parent)?;
    let mut parents_model = parent.model.clone();
    let mut old = Frozen::new(&parents_model, &job)?;
    let is_rating_open = parent.model.knows_every_strength()
        && !parent.model.has_chosen_rating()
        && job.config.grow.rating == 0;
    let mut fitted_rating = None;
    if is_rating_open && let Some(rating) = rating::likeliest(&old, sets.trained_rows(), sets.at_once)? {
        first = first.with_rating(rating)?;
        // What a better rating gains is not the training's doing.
        parents_model = parents_model.with_rating(rating)?;
        old = Frozen::new(&parents_model, &job)?;
        fitted_rating = Some(rating.get());
    }
    let before = sets.scores(&old)?;
    // Whoever teaches it solutions expects them back without asking for best play.
    let solutions = sets.trained_rows().iter().filter(|row| row.context.is_best_play);
    job.makes_best_play_usual = is_rating_open && 2 * solutions.count() > sets.trained_rows().len();

    let is_length_open = is_length_open(&job);
    let scratch = chessmarro_io::Scratch::new()?;
    let replay = replay_for(&job, parent, &first, &splits[0], scratch.path(), announce)?;
    splits.truncate(job.datasets().count() + usize::from(replay.is_some()));
    if let Some((games, _)) = replay.as_ref().filter(|_| parent.replay.is_none()) {
        splits.push(Split::holding(games, HeldOut::default(), Default::default())?);
    }
    job.mixed_in.extend(replay);
    let mut chosen = None;
    let steps = if !is_length_open {
        None
    } else if job.start.goes_on_in(&job.folder) {
        earlier_steps(&job)?
    } else {
        chosen = choose_length(&job, &parents_model, &first, &splits, announce)?;
        chosen
    };
    if let Some(steps) = steps {
        let config = &mut job.config.train;
        config.steps = steps;
        config.epochs = 0.0;
        config.least_steps = 0;
    }

    first.provenance = parent.model.childs_provenance(&parent.name);
    let mut tuned = FinetuneSummary {
        summary: run(&job, first, splits, on_event)?,
        before,
        after: None,
        change: None,
        cross_validated: chosen.is_some(),
        held_out_from,
        fitted_rating,
        strength: None,
    };
    if tuned.summary.finished && job.leads() {
        let new_model = Model::load(&job.folder.join(MODEL_FILE))?;
        let new = Frozen::new(&new_model, &job)?;
        tuned.after = Some(sets.scores(&new)?);
        tuned.change = sets.held_out_change(&old, &new)?;
        let pairs = job.config.train.validation_positions.get() / POSITIONS_FOR_A_PAIR;
        let (new, old) = (
            Frozen::rounded(&new_model, &job)?,
            Frozen::rounded(&parents_model, &job)?,
        );
        tuned.strength = strength::against_parent(&new, &old, pairs.clamp(1, MAX_PAIRS), &mut |done| {
            let task = "playing test games against the parent";
            on_event(Event::Preparing { task, done })
        })?;
    }
    Ok(tuned)
}

fn held_out_for(job: &Job, parent: &Model) -> Result<HeldOut> {
    if let Some(chosen) = chosen_held_out(job) {
        return Ok(chosen);
    }
    // Each of so few positions is one that the teacher wants learned.
    if job.dataset.positions() < MIN_TO_JUDGE {
        return Ok(HeldOut::default());
    }
    if job.has_earlier_split {
        return usual_held_out(job);
    }
    // Any other games of the parent's own data would flatter both networks.
    if parent
        .provenance
        .data
        .iter()
        .any(|name| job.data_names.contains(name))
    {
        let held_out =
            held_out_of(&parent.provenance).map_or_else(|| HeldOut::lowest_fold(&job.dataset), Ok)?;
        let split = Split::holding(&job.dataset, held_out.clone(), Default::default())?;
        if split.validation_positions() > 0 && split.training_positions() > 0 {
            return Ok(held_out);
        }
    }
    match job
        .mixed_in
        .is_empty()
        .then(|| HeldOut::latest_games(&job.dataset))
        .transpose()?
    {
        Some(Some(latest)) => Ok(latest),
        _ => usual_held_out(job),
    }
}

/// The data to mix in, and its weight. Games that `first` plays are written in `scratch`.
fn replay_for(
    job: &Job,
    parent: &Parent,
    first: &Model,
    split: &Split,
    scratch: &Path,
    announce: &mut Announce,
) -> Result<Option<(Dataset, f64)>> {
    let config = &job.config.train;
    if config.replay == 0.0 {
        return Ok(None);
    }
    // A few positions come round so often that they need more of the parent beside them.
    let new_positions = split.training_positions() as f64;
    let weight = config.replay * (MIN_FOR_USUAL_REPLAY / new_positions).clamp(1.0, MAX_EXTRA_REPLAY);
    if let Some(given) = &parent.replay {
        return Ok(Some((given.clone(), weight)));
    }
    let passes = if config.epochs > 0.0 {
        config.epochs.min(1.0)
    } else {
        1.0
    };
    let games = replay::self_play(
        &Frozen::rounded(first, job)?,
        new_positions * weight * passes,
        config.seed,
        &scratch.join("replay.parquet"),
        &mut |done| announce("the parent plays itself", done),
    )?;
    Ok(Some((games, weight)))
}

/// Whether it is a plain run on little data, of no stated length. Stating one clears `least_steps`.
fn is_length_open(job: &Job) -> bool {
    let is_plain = job.mixed_in.is_empty() && job.teacher.is_none() && job.ranks.is_none();
    is_plain
        && job.config.train.least_steps > 0
        && (MIN_TO_JUDGE..=length::MAX_POSITIONS).contains(&job.dataset.positions())
}

/// The length that a run was given when it began. The settings that it is resumed with do not know of it.
fn earlier_steps(job: &Job) -> Result<Option<u64>> {
    let file = job.start.working_folder(&job.folder).join(CONFIG_FILE);
    let earlier = Config::for_finetuning(Some(&file), &[])?;
    Ok(Some(earlier.train.steps).filter(|&steps| steps > 0))
}

/// The steps. `None` unless the data is players' games, and enough of them: solutions are there to be learned by heart.
/// All that the job mixes in is replay.
fn choose_length(
    job: &Job,
    parent: &Model,
    first: &Model,
    splits: &[Split],
    announce: &mut Announce,
) -> Result<Option<u64>> {
    let max_rows = length::MAX_POSITIONS as usize;
    let rows = splits[0].training_rows(max_rows)?;
    if !rows.iter().all(Row::is_players_move) {
        return Ok(None);
    }
    let (replay, weight) = match job.mixed_in.first() {
        Some(&(_, weight)) => (splits[1].training_rows(max_rows)?, weight),
        None => (Vec::new(), 0.0),
    };
    let Some(trials) = CrossValidation::new(job, &rows, replay, weight)? else {
        return Ok(None);
    };
    trials.choose(parent, first, &mut |done| announce("trying lengths", done))
}
