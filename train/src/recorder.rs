//! Decides for a run when to score it, which model to keep, and what to resume from.

use std::collections::BTreeSet;

use chessmarro_data::loader::Mix;
use chessmarro_data::{Dataset, Sources};
use chessmarro_model::Model;
use chessmarro_network::training::{Trainer, TrainerSettings, state_names};

use crate::error::{Error, Result};
use crate::folder::RunFolder;
use crate::job::{Job, Summary};
use crate::metrics::{Record, Validation};
use crate::origin::{Origin, check_same_run};
use crate::ranks::RankCommand;
use crate::sample_positions::SamplePosition;
use crate::schedule::Budget;
use crate::state::RunState;

/// Validation takes at most about this share of a run, and happens at most so many times.
const VALIDATION_SHARE: f64 = 0.02;
const MAX_VALIDATIONS: f64 = 50.0;
/// With nothing held out, writing the model and the report still takes as long as scoring this many positions.
const COST_OF_WRITING: usize = 250;
/// With fewer held-out positions their loss is mostly noise, so the latest model is kept.
const MIN_TO_CHOOSE_BY: usize = 500;
/// Guessing among the legal moves gives a loss of about 3.3.
const RUINED_LOSS: f64 = 10.0;

pub(crate) struct RunRecorder<'a> {
    job: &'a Job,
    first_model: &'a Model,
    settings: &'a TrainerSettings,
    folder: RunFolder,
    budget: Budget,
    held_out_fold: Option<u8>,
    pub state: RunState,
    pub validation: Validation,
}

impl<'a> RunRecorder<'a> {
    /// Opens the run folder. If it has a checkpoint to resume, the trainer is set to it.
    pub fn open(
        job: &'a Job,
        first_model: &'a Model,
        settings: &'a TrainerSettings,
        mix: &Mix,
        budget: Budget,
        validation: Validation,
        trainer: &mut impl Trainer,
    ) -> Result<Self> {
        let mut folder = RunFolder::open(&job.folder, job.start)?;
        let origin = Origin::of(job, first_model, mix)?;
        let config = job.config.clone();
        let state = match folder.read_checkpoint()? {
            Some(checkpoint) => {
                check_same_run(job, &origin, &checkpoint.state.config, &checkpoint.state.origin)?;
                trainer.restore(&checkpoint.trainer_state(first_model.graph(), settings)?)?;
                RunState {
                    config,
                    origin,
                    ..checkpoint.state
                }
            }
            None => RunState::new(
                config,
                origin,
                mix.usual_shards(),
                SamplePosition::choose(validation.rows(), &job.dataset)?,
            ),
        };
        folder.write_config(&job.config)?;
        folder.remove_snapshots_after(state.steps)?;
        let held_out_fold = mix.sources[0].0.held_out_fold();
        Sources::write(folder.path(), &job.data_paths, held_out_fold)?;
        folder.write_history(&state, true)?;
        Ok(RunRecorder {
            job,
            first_model,
            settings,
            folder,
            budget,
            held_out_fold,
            state,
            validation,
        })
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
        let cost = match self.validation.positions() {
            0 => COST_OF_WRITING,
            positions => positions * self.job.collective().ranks(),
        };
        let affordable = (self.state.positions() - positions) as f64 * VALIDATION_SHARE * 3.0 >= cost as f64;
        spent >= 1.0 || affordable && spent - then >= MAX_VALIDATIONS.recip()
    }

    pub fn validate(&mut self, trainer: &impl Trainer, loss: f64, spent: f64) -> Result<Record> {
        // On a slow machine this outlasts the time after which the other ranks give a silent one up.
        let scores = self
            .validation
            .score(trainer, trainer.micro_batch(), || {
                RankCommand::Wait.send(self.job.collective())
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
        let can_choose = self.validation.positions() >= MIN_TO_CHOOSE_BY;
        let is_best = self
            .state
            .best
            .as_ref()
            .is_none_or(|best| record.scores.loss() <= best.scores.loss());
        if is_best || !can_choose {
            let mut model = self.model(trainer)?;
            let scores = record
                .scores
                .named()
                .into_iter()
                .map(|(name, score)| (name.to_owned(), score));
            model.provenance.scores = scores.collect();
            self.folder.write_model(&model)?;
            self.state.best = Some(record.clone());
        }
        SamplePosition::record_predictions(&mut self.state.watched, trainer)?;
        self.state.history.push(record.clone());
        // At the end, `close` writes it.
        if !self.is_over(spent) {
            self.folder.write_history(&self.state, true)?;
        }
        Ok(record)
    }

    /// The network as it is now, if it is still sound.
    fn model(&self, trainer: &impl Trainer) -> Result<Model> {
        let mut provenance = self.first_model.provenance.clone();
        provenance.steps = self.state.steps;
        provenance.positions = self.state.positions();
        provenance.data.clone_from(&self.job.data_names);
        let filters: BTreeSet<_> = self.job.datasets().flat_map(Dataset::filters).collect();
        provenance.filters = filters.into_iter().cloned().collect();
        Model::new(
            self.first_model.architecture().clone(),
            trainer.weights()?,
            provenance,
        )
        .map_err(|_| Error::Diverged(self.state.steps))
    }

    /// Keeps the network if one of the run's even marks lies between these two shares of its budget.
    pub fn snapshot(&self, trainer: &impl Trainer, spent_before: f64, spent: f64) -> Result<()> {
        let mark = |spent: f64| (spent * f64::from(self.job.config.train.snapshots) + 1e-9).floor();
        if mark(spent) > mark(spent_before) {
            self.folder.write_snapshot(&self.model(trainer)?)
        } else {
            Ok(())
        }
    }

    pub fn checkpoint(&self, trainer: &impl Trainer) -> Result<()> {
        let arrays = trainer.state()?;
        if !arrays
            .values()
            .flat_map(|array| array.values())
            .all(|value| value.is_finite())
        {
            return Err(Error::Diverged(self.state.steps));
        }
        self.folder.write_checkpoint(&self.state, &arrays)?;
        // Until one has been scored, the latest model stands as the best.
        if self.state.best.is_none() {
            self.folder.write_model(&self.model(trainer)?)
        } else {
            Ok(())
        }
    }

    /// Too high a learning rate can leave the loss finite, but far above that of any network that has learned.
    fn check_not_ruined(&self) -> Result<()> {
        // A large weight on the value raises the loss too, so it counts as one here.
        let limit = RUINED_LOSS * self.job.config.train.value_weight.max(1.0);
        match &self.state.best {
            Some(best) if best.loss > limit => Err(Error::Ruined),
            _ => Ok(()),
        }
    }

    pub fn close(mut self, trainer: &impl Trainer, spent: f64, rank_drift: f64) -> Result<Summary> {
        self.folder.write_history(&self.state, false)?;
        if self.is_over(spent) {
            self.check_not_ruined()?;
            self.folder.replace_old_run()?;
            // Its paths start from the folder that it is in.
            Sources::write(&self.job.folder, &self.job.data_paths, self.held_out_fold)?;
        }
        Ok(Summary {
            steps: self.state.steps,
            skipped_steps: skipped_steps(trainer, self.state.steps)?,
            positions: self.state.positions(),
            seconds: self.state.seconds,
            positions_per_second: self.state.positions_per_second(),
            loader_wait: self.state.wait_seconds / self.state.step_seconds.max(1e-9),
            scores: self
                .state
                .best
                .as_ref()
                .map(|best| best.scores.clone())
                .unwrap_or_default(),
            val_positions: self.validation.positions(),
            device: self.job.device.choice.to_string(),
            backend: self.job.chosen_backend()?,
            precision: self.settings.precision,
            micro_batch: trainer.micro_batch(),
            stopped_improving: spent < 1.0 && self.has_stopped_improving(),
            finished: self.is_over(spent),
            ranks: self.job.collective().ranks(),
            rank_drift,
        })
    }
}

/// The optimiser counts only the steps that did not overflow, in a float that stops growing at 2²⁴.
pub(crate) fn skipped_steps(trainer: &impl Trainer, steps: u64) -> Result<u64> {
    let counted = trainer.state()?[state_names::STEPS].values()[0] as u64;
    Ok(steps.min(1 << f32::MANTISSA_DIGITS).saturating_sub(counted))
}
