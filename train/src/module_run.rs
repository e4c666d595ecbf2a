//! The run of someone's own PyTorch module. Its owner takes the steps; the data, the schedule, the scores and the
//! folder are those of any run.

use std::num::NonZeroUsize;
use std::time::Instant;

use chessmarro_data::Sources;
use chessmarro_data::loader::{Batch, Loader, Mix, Split};
use chessmarro_model::onnx::with_provenance;
use chessmarro_model::{Heads, Provenance};
use chessmarro_network::{Arrays, Evaluate};
use serde::Serialize;

use crate::division::{divide, usual_held_out};
use crate::error::{Error, Result};
use crate::folder::RunFolder;
use crate::job::Job;
use crate::keeper::{Keeper, is_ruined};
use crate::metrics::{Record, Scores, Validation};
use crate::origin::{Origin, check_same_run};
use crate::run::note_sources;
use crate::sample_positions::SamplePosition;
use crate::schedule::{Budget, learning_rate};
use crate::state::RunState;
use crate::validations::Validations;

pub struct ModuleRun {
    job: Job,
    folder: RunFolder,
    split: Split,
    validations: Validations,
    keeper: Keeper,
    budget: Budget,
    state: RunState,
    /// When `state`'s seconds were last brought up to date.
    clock: Instant,
}

/// Its keys are those of [`Summary`](crate::Summary).
#[derive(Serialize)]
pub struct ModuleSummary {
    steps: u64,
    positions: u64,
    seconds: f64,
    positions_per_second: f64,
    #[serde(flatten)]
    scores: Scores,
    val_positions: usize,
    guessing_log_loss: Option<f64>,
    kept_step: Option<u64>,
    finished: bool,
}

impl ModuleRun {
    /// `module` tells it from other modules. The arrays are those of the checkpoint that it goes on from, if any.
    pub fn open(job: Job, module: String) -> Result<(Self, Arrays)> {
        let split = divide(&job, usual_held_out(&job)?, None)?.remove(0);
        let validations = Validations::new(&job, std::slice::from_ref(&split))?;
        let folder = RunFolder::open(&job.folder, job.start)?;
        let samples = SamplePosition::choose(validations.main.rows(), &job.dataset)?;
        let origin = Origin::of_data(&job.dataset, &split)?;
        let mut state = RunState::new(job.config.clone(), origin, NonZeroUsize::MIN, samples);
        state.module = Some(module);
        state.scored_on = Some(validations.main.fingerprint());
        let mut arrays = Arrays::new();
        if let Some(checkpoint) = folder.read_checkpoint()? {
            let old = checkpoint.state;
            if (&old.module, old.scored_on) != (&state.module, state.scored_on) {
                return Err(Error::Resume {
                    folder: job.folder,
                    problem:
                        "it began with another network, or was scored on other positions; start a new run"
                            .to_owned(),
                });
            }
            check_same_run(&job, &state.origin, &old.config, &old.origin)?;
            state = RunState {
                config: state.config,
                ..old
            };
            arrays = checkpoint.arrays;
        }
        folder.write_config(&job.config)?;
        let epoch = split.training_positions() as f64;
        let run = ModuleRun {
            keeper: Keeper::new(&job, &validations.main, epoch)?,
            budget: Budget::of(&job.config.train, epoch),
            clock: Instant::now(),
            job,
            folder,
            split,
            validations,
            state,
        };
        Ok((run, arrays))
    }

    /// From where it stopped, and without end. This starts the clock.
    pub fn batches(&mut self, reads_context: bool) -> Result<Loader<Batch>> {
        let config = &self.job.config.train;
        let mut mix = Mix::from(&self.split);
        mix.reads_context = reads_context;
        mix.context_dropout = config.context_dropout;
        mix.teacher_share = self.job.stored_teachers_share();
        let done = self.state.positions();
        self.clock = Instant::now();
        Ok(Loader::start(
            mix,
            config.batch_size,
            config.seed,
            done,
            |batch| batch,
        )?)
    }

    /// The share of its length that has gone by.
    pub fn spent(&self) -> f64 {
        self.budget.spent(self.state.steps as f64, self.state.seconds)
    }

    pub fn is_over(&self) -> bool {
        self.spent() >= 1.0 || self.keeper.has_stopped_improving(&self.state)
    }

    /// For the next step.
    pub fn learning_rate(&self) -> f64 {
        let spent = self
            .budget
            .spent(self.state.steps as f64 + 0.5, self.state.seconds);
        learning_rate(&self.job.config.optimizer, spent)
    }

    fn seconds_since_last_asked(&mut self) -> f64 {
        std::mem::replace(&mut self.clock, Instant::now())
            .elapsed()
            .as_secs_f64()
    }

    /// Counts a step, and scores the network if that is due. Its record comes with whether it is the one to keep.
    pub fn after_step(
        &mut self,
        loss: f64,
        network: &impl Evaluate<Error: Into<Error>>,
        has_value: bool,
    ) -> Result<Option<(Record, bool)>> {
        let seconds = self.seconds_since_last_asked();
        self.state.steps += 1;
        self.state.seconds += seconds;
        self.state.step_seconds += seconds;
        if !loss.is_finite() {
            return Err(Error::Diverged(self.state.steps));
        }
        let Some(extent) = self
            .validations
            .due(&self.state, self.budget, &self.keeper, 1, self.spent())
        else {
            return Ok(None);
        };
        let score = |validation: &Validation| {
            let mut scores = validation.score(network, self.job.config.train.batch_size.get(), || Ok(()))?;
            scores.value_mse = scores.value_mse.filter(|_| has_value);
            Ok(scores.into())
        };
        let record = self.validations.record(&self.state, loss, extent, score)?;
        if record.scores.loss().is_some_and(|loss| !loss.is_finite()) {
            return Err(Error::Diverged(record.step));
        }
        SamplePosition::record_predictions(&mut self.state.watched, network)?;
        let is_best = self.keeper.prefers(&record, &self.state);
        if is_best {
            self.state.best = Some(record.clone());
        }
        self.state.history.push(record.clone());
        self.folder.write_history(&self.state, true)?;
        // The last step must be scored in full, so scoring alone never uses a timed run up.
        let seconds = self.state.seconds + self.seconds_since_last_asked();
        if self.spent() >= 1.0 || self.budget.spent(self.state.steps as f64, seconds) < 1.0 {
            self.state.seconds = seconds;
        }
        Ok(Some((record, is_best)))
    }

    pub fn checkpoint(&mut self, arrays: &Arrays) -> Result<()> {
        self.state.is_unfinished = !self.is_over();
        self.folder.write_checkpoint(&self.state, arrays)
    }

    /// `onnx` is the network to keep.
    pub fn close(mut self, onnx: &[u8]) -> Result<ModuleSummary> {
        self.folder.write_history(&self.state, false)?;
        let best = self.state.best.as_ref();
        let scores = best.map(|best| best.scores.clone()).unwrap_or_default();
        if self.is_over() && self.keeper.can_choose && is_ruined(&scores, self.keeper.guessing_loss) {
            return Err(Error::Ruined);
        }
        let mut provenance = Provenance {
            steps: best.map_or(self.state.steps, |best| best.step),
            positions: best.map_or(self.state.positions(), |best| best.positions),
            scores: scores
                .named()
                .into_iter()
                .map(|(name, score)| (name.to_owned(), score))
                .collect(),
            ..Provenance::default()
        };
        note_sources(&mut provenance, &self.job, &self.split, Heads::default())?;
        self.folder.write_module(&with_provenance(onnx, &provenance))?;
        Sources::write(self.folder.path(), &self.job.data_paths, None)?;
        if self.is_over() {
            self.folder.replace_old_run()?;
            // Its paths start from the folder that it is in.
            Sources::write(&self.job.folder, &self.job.data_paths, None)?;
        }
        Ok(ModuleSummary {
            steps: self.state.steps,
            positions: self.state.positions(),
            seconds: self.state.seconds,
            positions_per_second: self.state.positions_per_second(),
            scores,
            val_positions: self.validations.main.positions(),
            guessing_log_loss: self.keeper.guessing_loss,
            kept_step: best.map(|best| best.step),
            finished: self.is_over(),
        })
    }
}
