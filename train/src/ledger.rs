//! A run's bookkeeping: when to score it, which model to keep, and what to resume from.

use std::time::{SystemTime, UNIX_EPOCH};

use chessmarro_data::Sources;
use chessmarro_data::loader::Mix;
use chessmarro_model::Model;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::folder::Folder;
use crate::job::{Job, Summary};
use crate::metrics::{Record, Validation};
use crate::schedule::Budget;
use crate::step::Learner;
use crate::team::Order;
use crate::watch::Watched;

/// Validation takes at most about this share of a run, and happens at most so many times.
const VALIDATION_SHARE: f64 = 0.02;
const MOST_VALIDATIONS: f64 = 50.0;
/// With fewer held-out positions their loss is mostly noise, so the latest model is kept.
const FEWEST_TO_CHOOSE_BY: usize = 500;

/// All that a checkpoint keeps besides tensors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub config: Config,
    origin: Origin,
    /// When the run began, in seconds since 1970.
    pub began: f64,
    pub steps: u64,
    /// On the clock, validation and saving included.
    pub seconds: f64,
    /// In steps alone, and the part of that spent waiting for the loader.
    pub step_seconds: f64,
    pub wait_seconds: f64,
    pub history: Vec<Record>,
    pub watched: Vec<Watched>,
    /// The record of the model that is saved as the best.
    pub best: Option<Record>,
}

impl State {
    pub fn positions(&self) -> u64 {
        self.steps * self.config.train.batch_size.get() as u64
    }
}

/// What a run was made from, besides its settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Origin {
    /// Each dataset's training positions, and its weight.
    data: Vec<(u64, f64)>,
    parent: Option<String>,
    has_teacher: bool,
}

pub(crate) struct Ledger<'a> {
    job: &'a Job,
    first: &'a Model,
    folder: Folder,
    budget: Budget,
    pub state: State,
    pub validation: Validation,
}

impl<'a> Ledger<'a> {
    /// Opens the run folder. If it has a checkpoint to resume, the learner is set to it.
    pub fn open(
        job: &'a Job,
        first: &'a Model,
        mix: &Mix,
        budget: Budget,
        validation: Validation,
        learner: &mut Learner,
    ) -> Result<Self> {
        let mut folder = Folder::open(&job.folder, job.start)?;
        let origin = Origin {
            data: mix
                .sources
                .iter()
                .map(|(split, weight)| (split.training_positions(), *weight))
                .collect(),
            parent: first.provenance.parent.clone(),
            has_teacher: job.teacher.is_some(),
        };
        let config = job.config.clone();
        let state = match folder.read_checkpoint()? {
            Some((saved, arrays)) => {
                check_same_run(job, &origin, &saved)?;
                learner.restore(&arrays)?;
                State { config, ..saved }
            }
            None => State {
                config,
                origin,
                began: SystemTime::now()
                    .duration_since(UNIX_EPOCH)
                    .unwrap_or_default()
                    .as_secs_f64(),
                steps: 0,
                seconds: 0.0,
                step_seconds: 0.0,
                wait_seconds: 0.0,
                history: Vec::new(),
                watched: Watched::choose(validation.rows(), &job.dataset)?,
                best: None,
            },
        };
        folder.write_config(&job.config)?;
        folder.remove_snapshots_after(state.steps)?;
        Sources::write(&job.folder, &job.data_paths, mix.sources[0].0.held_out_fold())?;
        folder.write_history(&state, true)?;
        Ok(Ledger {
            job,
            first,
            folder,
            budget,
            state,
            validation,
        })
    }

    pub fn positions_per_second(&self) -> f64 {
        self.state.positions() as f64 / self.state.step_seconds.max(1e-9)
    }

    pub fn is_over(&self, spent: f64) -> bool {
        spent >= 1.0 || self.has_stopped_improving()
    }

    fn has_stopped_improving(&self) -> bool {
        let patience = self.job.config.train.patience;
        let best = self.state.best.as_ref();
        let since_best = self
            .state
            .history
            .iter()
            .filter(|record| best.is_some_and(|best| record.step > best.step));
        patience > 0 && since_best.count() >= patience
    }

    /// Counts work rather than time, so that a run of so many steps scores the same ones however
    /// often it is stopped.
    pub fn is_validation_due(&self, spent: f64) -> bool {
        let last = self.state.history.last();
        let (positions, then) = last.map_or((0, 0.0), |last| {
            (last.positions, self.budget.spent(last.step as f64, last.seconds))
        });
        // Scoring a position costs about a third of training on one, and the other ranks wait meanwhile.
        let affordable = (self.state.positions() - positions) as f64 * VALIDATION_SHARE * 3.0
            >= (self.validation.positions() * self.job.ranks()) as f64;
        spent >= 1.0 || affordable && spent - then >= MOST_VALIDATIONS.recip()
    }

    pub fn validate(&mut self, learner: &Learner, loss: f64, spent: f64) -> Result<Record> {
        // On a slow machine this outlasts the time after which the other ranks give a silent one up.
        let scores = self
            .validation
            .score(learner.product(), learner.micro_batch, || {
                learner.lead(Order::Wait)
            })?
            .into();
        let step = self.state.steps;
        let positions = self.state.positions();
        let seconds = self.state.seconds;
        let record = Record {
            step,
            positions,
            seconds,
            loss,
            scores,
        };
        if record.scores.loss().is_some_and(|loss| !loss.is_finite()) {
            return Err(Error::Diverged(step));
        }
        let can_choose = self.validation.positions() >= FEWEST_TO_CHOOSE_BY;
        if self
            .state
            .best
            .as_ref()
            .is_none_or(|best| !can_choose || record.scores.loss() <= best.scores.loss())
        {
            let mut model = self.model(learner)?;
            let scores = record
                .scores
                .named()
                .into_iter()
                .map(|(name, score)| (name.to_owned(), score));
            model.provenance.scores = scores.collect();
            self.folder.write_model(&model)?;
            self.state.best = Some(record.clone());
        }
        Watched::look_again(&mut self.state.watched, learner.product())?;
        self.state.history.push(record.clone());
        self.folder.write_history(&self.state, spent < 1.0)?;
        Ok(record)
    }

    /// The network as it is now, if it is still sound.
    fn model(&self, learner: &Learner) -> Result<Model> {
        let mut provenance = self.first.provenance.clone();
        provenance.steps = self.state.steps;
        provenance.positions = self.state.positions();
        provenance.data.clone_from(&self.job.data_names);
        Model::new(
            self.first.architecture().clone(),
            learner.product().arrays()?,
            provenance,
        )
        .map_err(|_| Error::Diverged(self.state.steps))
    }

    /// Keeps the network if one of the run's even marks lies between these two shares of its budget.
    pub fn snapshot(&self, learner: &Learner, spent_before: f64, spent: f64) -> Result<()> {
        let mark = |spent: f64| (spent * f64::from(self.job.config.train.snapshots) + 1e-9).floor();
        if mark(spent) > mark(spent_before) {
            self.folder.write_snapshot(&self.model(learner)?)
        } else {
            Ok(())
        }
    }

    pub fn checkpoint(&self, learner: &Learner) -> Result<()> {
        self.folder.write_checkpoint(
            &self.state,
            &learner.save()?.ok_or(Error::Diverged(self.state.steps))?,
        )?;
        // Until one has been scored, the latest model stands as the best.
        if self.state.best.is_none() {
            self.folder.write_model(&self.model(learner)?)
        } else {
            Ok(())
        }
    }

    pub fn close(mut self, learner: &Learner, spent: f64) -> Result<Summary> {
        self.folder.write_history(&self.state, false)?;
        Ok(Summary {
            steps: self.state.steps,
            positions: self.state.positions(),
            seconds: self.state.seconds,
            positions_per_second: self.positions_per_second(),
            loader_wait: self.state.wait_seconds / self.state.step_seconds.max(1e-9),
            scores: self
                .state
                .best
                .as_ref()
                .map(|best| best.scores.clone())
                .unwrap_or_default(),
            val_positions: self.validation.positions(),
            device: self.job.device.choice.to_string(),
            precision: learner.precision,
            micro_batch: learner.micro_batch,
            stopped_improving: spent < 1.0 && self.has_stopped_improving(),
            finished: self.is_over(spent),
            ranks: self.job.ranks(),
            rank_drift: learner.drift,
        })
    }
}

/// A resumed run may change its length, its rates or its device, but not what its checkpoint means.
fn check_same_run(job: &Job, origin: &Origin, saved: &State) -> Result<()> {
    let new = &job.config;
    let old = &saved.config;
    let changes = [
        (origin.data != saved.origin.data, "the data, or its mix,"),
        (origin.parent != saved.origin.parent, "the model to start from"),
        (origin.has_teacher != saved.origin.has_teacher, "the teacher"),
        (new.model != old.model, "the [model] section"),
        (new.optimizer.kind != old.optimizer.kind, "optimizer.kind"),
        (new.train.batch_size != old.train.batch_size, "train.batch_size"),
        (new.train.seed != old.train.seed, "the seed"),
        (new.train.averaging != old.train.averaging, "train.averaging"),
        (
            new.train.frozen_stages != old.train.frozen_stages,
            "train.frozen_stages",
        ),
        (
            new.train.tuned_stages != old.train.tuned_stages,
            "train.tuned_stages",
        ),
        (
            new.train.validation_positions != old.train.validation_positions,
            "train.validation_positions",
        ),
    ];
    match changes.into_iter().find(|&(changed, _)| changed) {
        Some((_, what)) => Err(Error::Resume {
            folder: job.folder.clone(),
            problem: format!("{what} is not what the run started with; put it back, or start a new run"),
        }),
        None => Ok(()),
    }
}
