//! The training loop.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Loader, Split};
use chessmarro_model::torch::{Device, Precision};
use chessmarro_model::{Model, Provenance};
use serde::Serialize;

use crate::batch::Tensors;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::folder::{Folder, Start, State};
use crate::metrics::{Record, Scores, Validation};
use crate::optimizer::STATE_PREFIX;
use crate::schedule::{Budget, learning_rate};
use crate::step::Learner;

/// The device is read this often, between steps, for the progress bar.
const REPORT_EVERY: Duration = Duration::from_millis(400);
/// Validation takes at most about this share of a run, and happens at most so many times.
const VALIDATION_SHARE: f64 = 0.02;
const MOST_VALIDATIONS: f64 = 50.0;
/// With fewer held-out positions their loss is mostly noise, so the latest model is kept.
const FEWEST_TO_CHOOSE_BY: usize = 500;

/// A run to be trained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// What to learn from.
    pub dataset: Dataset,
    /// The settings.
    pub config: Config,
    /// Where to compute.
    pub device: Device,
    /// The run folder.
    pub folder: PathBuf,
    /// What to do about a run that is already there.
    pub start: Start,
    /// The data's names, for the model's provenance.
    pub data_names: Vec<String>,
}

impl Job {
    /// A new run.
    pub fn new(dataset: Dataset, config: Config, device: Device, folder: PathBuf) -> Self {
        Job { dataset, config, device, folder, start: Start::New, data_names: Vec::new() }
    }
}

/// What happens during a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names are the description")]
pub enum Event<'a> {
    /// The first step is next. `first_step` is above 0 for a resumed run.
    #[non_exhaustive]
    Started {
        parameters: usize,
        precision: Precision,
        training_positions: u64,
        validation_positions: usize,
        first_step: u64,
    },
    /// Sent a few times a second; `spent` runs from 0 to 1.
    #[non_exhaustive]
    Progress { step: u64, spent: f64, loss: f64, positions_per_second: f64, time_left: Duration },
    /// The held-out positions were scored.
    Scored(&'a Record),
}

/// How a run ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Steps taken, over all of its starts.
    pub steps: u64,
    /// Positions trained on, repeats included.
    pub positions: u64,
    /// Seconds on the clock.
    pub seconds: f64,
    /// The speed of the steps, with any wait for the loader.
    pub positions_per_second: f64,
    /// The share of that time spent waiting for the loader.
    pub loader_wait: f64,
    /// The saved model's scores.
    #[serde(flatten)]
    pub scores: Scores,
    /// How many held-out positions they are from.
    pub val_positions: usize,
    /// The device that was used.
    pub device: String,
    /// The precision that was used.
    pub precision: Precision,
    /// False if the callback stopped the run early; it can then be resumed.
    pub finished: bool,
}

/// Trains a network. If `on_event` breaks, the run saves itself and returns.
///
/// # Errors
/// When the folder is in use, there is nothing to learn from, a file cannot be written, or the
/// loss stops being finite. The folder keeps its last good files.
pub fn train(job: &Job, on_event: &mut dyn FnMut(Event) -> ControlFlow<()>) -> Result<Summary> {
    let (config, device) = (&job.config.train, job.device.handle);
    let split = Split::of(&job.dataset)?.checked()?;
    let validation = Validation::new(
        &split.validation_rows(config.validation_positions.get())?,
        config.batch_size.get().max(128),
        device,
    )?;
    let (mut run, parameters) = Run::open(job, split.training_positions(), validation)?;
    let batch_size = config.batch_size.get() as u64;
    let mut loader =
        Loader::start(&split, config.batch_size, config.seed, run.state.steps * batch_size, move |batch| {
            Tensors::pack(&batch, device)
        })?
        .peekable();
    let budget = Budget::of(config, split.training_positions());
    let mut flow = on_event(Event::Started {
        parameters,
        precision: run.learner.precision,
        training_positions: split.training_positions(),
        validation_positions: run.validation.positions(),
        first_step: run.state.steps,
    });

    loader.peek();
    let (clock, earlier_seconds) = (Instant::now(), run.state.seconds);
    let now = || earlier_seconds + clock.elapsed().as_secs_f64();
    let first_spent = budget.spent(run.state.steps as f64, earlier_seconds);
    let (mut spent, mut last_saved) = (first_spent, now());
    while spent < 1.0 && flow.is_continue() {
        let (stretch, first_step) = (Instant::now(), run.state.steps);
        while run.state.steps == first_step
            || spent < 1.0 && stretch.elapsed() < REPORT_EVERY && !run.is_validation_due(budget, spent)
        {
            let asked = Instant::now();
            let batch = loader.next().expect("the loader ends only after an error")??;
            run.state.wait_seconds += asked.elapsed().as_secs_f64();
            let rate =
                learning_rate(&job.config.optimizer, budget.spent(run.state.steps as f64 + 0.5, now()));
            run.learner.step(&batch, rate)?;
            run.state.steps += 1;
            spent = budget.spent(run.state.steps as f64, now());
        }
        let loss = run.learner.take_loss()?;
        if !loss.is_finite() {
            return Err(Error::Diverged(run.state.steps));
        }
        run.state.step_seconds += stretch.elapsed().as_secs_f64();
        run.state.seconds = now();
        flow = on_event(Event::Progress {
            step: run.state.steps,
            spent,
            loss,
            positions_per_second: run.positions_per_second(),
            time_left: Duration::try_from_secs_f64(
                clock.elapsed().as_secs_f64() * (1.0 - spent) / (spent - first_spent),
            )
            .unwrap_or_default(),
        });
        let is_last = spent >= 1.0 || flow.is_break();
        if is_last || run.is_validation_due(budget, spent) {
            let record = run.validate(loss)?;
            flow = if on_event(Event::Scored(&record)).is_break() { ControlFlow::Break(()) } else { flow };
        }
        if is_last || flow.is_break() || now() - last_saved >= config.checkpoint_seconds {
            run.checkpoint()?;
            last_saved = now();
        }
    }
    Ok(run.summary(spent >= 1.0))
}

struct Run<'a> {
    job: &'a Job,
    folder: Folder,
    state: State,
    learner: Learner,
    validation: Validation,
}

impl<'a> Run<'a> {
    /// Returns the number of parameters too.
    fn open(job: &'a Job, training_positions: u64, validation: Validation) -> Result<(Self, usize)> {
        let folder = Folder::open(&job.folder, job.start)?;
        let config = job.config.clone();
        let (state, model, optimizer_state) = match folder.read_checkpoint()? {
            Some((saved, arrays)) => {
                check_same_run(job, &saved, training_positions)?;
                let (optimizer_state, weights) =
                    arrays.into_iter().partition(|(name, _)| name.starts_with(STATE_PREFIX));
                let model = Model::new(config.architecture(), weights, Provenance::default())?;
                (State { config, ..saved }, model, Some(optimizer_state))
            }
            None => {
                let model = Model::random(config.architecture(), config.train.seed)?;
                let state = State {
                    config,
                    training_positions,
                    steps: 0,
                    seconds: 0.0,
                    step_seconds: 0.0,
                    wait_seconds: 0.0,
                    history: Vec::new(),
                    best: None,
                };
                (state, model, None)
            }
        };
        let mut learner = Learner::new(&model, &job.config, &job.device)?;
        if let Some(arrays) = optimizer_state {
            learner.optimizer.restore(&arrays)?;
        }
        folder.write_config(&job.config)?;
        Ok((Run { job, folder, state, learner, validation }, model.parameters()))
    }

    fn positions(&self) -> u64 {
        self.state.steps * self.job.config.train.batch_size.get() as u64
    }

    fn positions_per_second(&self) -> f64 {
        self.positions() as f64 / self.state.step_seconds.max(1e-9)
    }

    /// Counts work rather than time, so that a run of so many steps scores the same ones each time.
    fn is_validation_due(&self, budget: Budget, spent: f64) -> bool {
        let (positions, then) = self
            .state
            .history
            .last()
            .map_or((0, 0.0), |last| (last.positions, budget.spent(last.step as f64, last.seconds)));
        // Scoring a position costs about a third of training on one.
        let affordable = (self.positions() - positions) as f64 * VALIDATION_SHARE * 3.0
            >= self.validation.positions() as f64;
        affordable && spent - then >= MOST_VALIDATIONS.recip()
    }

    fn validate(&mut self, loss: f64) -> Result<Record> {
        let scores = self.validation.score(&self.learner.network)?;
        if scores.loss().is_some_and(|loss| !loss.is_finite()) {
            return Err(Error::Diverged(self.state.steps));
        }
        let record = Record {
            step: self.state.steps,
            positions: self.positions(),
            seconds: self.state.seconds,
            loss,
            scores,
        };
        let can_choose = self.validation.positions() >= FEWEST_TO_CHOOSE_BY;
        if self
            .state
            .best
            .as_ref()
            .is_none_or(|best| !can_choose || record.scores.loss() <= best.scores.loss())
        {
            let mut model = self.model()?;
            let named = serde_json::to_value(&record.scores).expect("plain data");
            let scores = named
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(name, score)| Some((name.clone(), score.as_f64()?)));
            model.provenance.scores = scores.collect();
            (model.provenance.steps, model.provenance.positions) = (record.step, record.positions);
            model.provenance.data.clone_from(&self.job.data_names);
            self.folder.write_model(&model)?;
            self.state.best = Some(record.clone());
        }
        self.state.history.push(record.clone());
        self.folder.write_history(&self.state)?;
        Ok(record)
    }

    /// The network as it is now, if it is still sound.
    fn model(&self) -> Result<Model> {
        let model =
            Model::new(self.job.config.architecture(), self.learner.network.arrays()?, Provenance::default());
        model.map_err(|_| Error::Diverged(self.state.steps))
    }

    fn checkpoint(&self) -> Result<()> {
        let mut arrays = self.learner.optimizer.save()?;
        arrays.extend(self.model()?.weights().clone());
        self.folder.write_checkpoint(&self.state, &arrays)
    }

    fn summary(&self, finished: bool) -> Summary {
        Summary {
            steps: self.state.steps,
            positions: self.positions(),
            seconds: self.state.seconds,
            positions_per_second: self.positions_per_second(),
            loader_wait: self.state.wait_seconds / self.state.step_seconds.max(1e-9),
            scores: self.state.best.as_ref().map(|best| best.scores.clone()).unwrap_or_default(),
            val_positions: self.validation.positions(),
            device: self.job.device.choice.to_string(),
            precision: self.learner.precision,
            finished,
        }
    }
}

/// A resumed run may change its length, its rates or its device, but not what its checkpoint means.
fn check_same_run(job: &Job, saved: &State, training_positions: u64) -> Result<()> {
    let (new, old) = (&job.config, &saved.config);
    let changes = [
        (training_positions != saved.training_positions, "the data"),
        (new.model != old.model, "the [model] section"),
        (new.optimizer.kind != old.optimizer.kind, "optimizer.kind"),
        (new.train.batch_size != old.train.batch_size, "train.batch_size"),
        (new.train.seed != old.train.seed, "the seed"),
        (new.train.validation_positions != old.train.validation_positions, "train.validation_positions"),
    ];
    match changes.into_iter().find(|&(changed, _)| changed) {
        Some((_, what)) => Err(Error::Resume {
            folder: job.folder.clone(),
            problem: format!("{what} is not what the run started with; put it back, or start a new run"),
        }),
        None => Ok(()),
    }
}
