//! Scores a run as it goes, and keeps its folder up to date.

use std::path::Path;
use std::time::Instant;

use chessmarro_data::loader::{Mix, Split};
use chessmarro_data::{Row, Sources};
use chessmarro_model::Model;
use chessmarro_network::training::{Trainer, TrainerSettings, state_names};

use crate::error::{Error, Result};
use crate::folder::RunFolder;
use crate::frozen::Frozen;
use crate::job::{Job, Summary};
use crate::keeper::{Keeper, is_ruined};
use crate::metrics::{Record, Scores, Validation};
use crate::origin::{Origin, check_same_run};
use crate::ranks::RankCommand;
use crate::reranking;
use crate::sample_positions::SamplePosition;
use crate::schedule::Budget;
use crate::state::RunState;
use crate::validations::{Extent, Validations};

/// With too few held out, so many of the trained positions show whether the network is ruined.
const TRAINED_TO_CHECK: usize = 256;

pub(crate) struct RunRecorder<'a> {
    job: &'a Job,
    first_model: &'a Model,
    settings: &'a TrainerSettings,
    folder: RunFolder,
    /// Of the job's own dataset.
    split: Split,
    keeper: Keeper,
    pub budget: Budget,
    pub state: RunState,
    pub validations: Validations,
    /// The log-loss of the trained network that it began from, if it can go back.
    first_loss: Option<f64>,
}

impl<'a> RunRecorder<'a> {
    /// Opens the run folder. If it has a checkpoint to resume, the trainer is set to it.
    pub fn open(
        job: &'a Job,
        first_model: &'a Model,
        settings: &'a TrainerSettings,
        mix: &Mix,
        trainer: &mut impl Trainer,
    ) -> Result<Self> {
        let splits: Vec<_> = mix.sources.iter().map(|(split, _)| split.clone()).collect();
        let validations = Validations::new(job, &splits)?;
        let validation = &validations.main;
        let mut first_loss = None;
        if job.can_go_back && first_model.provenance.parent.is_some() {
            let network = Frozen::new(first_model, job)?;
            first_loss = validation
                .score(&network, trainer.micro_batch(), || Ok(()))?
                .log_loss;
        }
        // An epoch is one pass over the first dataset, with all that is mixed in meanwhile.
        let mixed_weight: f64 = job.mixed_in.iter().map(|(_, weight)| weight).sum();
        let epoch = splits[0].training_positions() as f64 * (1.0 + mixed_weight);
        let mut folder = RunFolder::open(&job.folder, job.start)?;
        let origin = Origin::of(job, first_model, mix)?;
        let config = job.config.clone();
        let mut state = match folder.read_checkpoint()? {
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
        let scored_on = validation.fingerprint();
        if state
            .scored_on
            .replace(scored_on)
            .is_some_and(|before| before != scored_on)
            && job.validation.is_some()
        {
            return Err(Error::Resume {
                folder: job.folder.clone(),
                problem: "it was scored on other positions; give the --val that it began with".to_owned(),
            });
        }
        folder.write_config(&job.config)?;
        folder.remove_snapshots_after(state.steps)?;
        folder.write_history(&state, true)?;
        let mut recorder = RunRecorder {
            job,
            first_model,
            settings,
            folder,
            split: splits[0].clone(),
            keeper: Keeper::new(job, validation, epoch)?,
            budget: Budget::of(&job.config.train, epoch),
            state,
            validations,
            first_loss,
        };
        recorder.write_sources(recorder.folder.path())?;
        recorder.find_best_model(trainer)?;
        Ok(recorder)
    }

    fn write_sources(&self, folder: &Path) -> Result<()> {
        let fold = self.split.held_out().folds.first().copied();
        let earlier_fold = fold.filter(|_| self.job.has_earlier_split);
        Ok(Sources::write(folder, &self.job.data_paths, earlier_fold)?)
    }

    /// Makes the folder's model and the record of the best agree. The model may have been saved after the last
    /// checkpoint, or have been deleted or damaged since.
    fn find_best_model(&mut self, trainer: &impl Trainer) -> Result<()> {
        let Some(best) = self.state.best.clone() else {
            // A kill may have come between the first checkpoint and its model.
            if self.state.steps > 0 && self.folder.read_model().is_none() {
                self.folder.write_model(&self.model(trainer)?)?;
            }
            return Ok(());
        };
        match self.folder.read_model().map(|model| model.provenance) {
            Some(saved) if saved.steps == best.step => return Ok(()),
            Some(saved)
                if saved.steps > self.state.steps
                    && saved.trained_heads.is_some()
                    && !self.folder.is_replacement() =>
            {
                self.state.best = Some(Record {
                    step: saved.steps,
                    positions: saved.positions,
                    scores: Scores::of_model(&saved),
                    sources: Vec::new(),
                    watched: Vec::new(),
                    ..best
                });
                return Ok(());
            }
            _ => {}
        }
        let is_as_good = |last: &Record| last.step == self.state.steps && !Keeper::is_worse(last, &best);
        let spent = self.budget.spent(self.state.steps as f64, self.state.seconds);
        let last = self.state.full_records().next_back().cloned();
        if let Some(snapshot) = self.folder.read_snapshot(best.step) {
            self.keep(snapshot, best)
        } else if let Some(last) = last.filter(is_as_good) {
            self.keep(self.model(trainer)?, last)
        } else if self.is_over(spent) {
            Err(Error::Resume {
                folder: self.job.folder.clone(),
                problem:
                    "its best model is missing or damaged, and its last checkpoint is worse; train it again"
                        .to_owned(),
            })
        } else {
            self.state.best = None;
            Ok(())
        }
    }

    fn keep(&mut self, mut model: Model, record: Record) -> Result<()> {
        let scores = record.scores.named().into_iter();
        model.provenance.scores = scores.map(|(name, score)| (name.to_owned(), score)).collect();
        self.folder.write_model(&model)?;
        self.state.best = Some(record);
        Ok(())
    }

    pub fn is_over(&self, spent: f64) -> bool {
        spent >= 1.0 || self.keeper.has_stopped_improving(&self.state)
    }

    pub fn validation_due(&self, spent: f64) -> Option<Extent> {
        self.validations.due(
            &self.state,
            self.budget,
            &self.keeper,
            self.job.collective().ranks(),
            spent,
        )
    }

    pub fn validate(
        &mut self,
        trainer: &impl Trainer,
        extent: Extent,
        loss: f64,
        spent: f64,
    ) -> Result<Record> {
        // On a slow machine this outlasts the time after which the other ranks give a silent one up.
        let keep_waiting = || RankCommand::Wait.send(self.job.collective());
        let score = |validation: &Validation| {
            Ok(validation
                .score(trainer, trainer.micro_batch(), keep_waiting)?
                .into())
        };
        let record = self.validations.record(&self.state, loss, extent, score)?;
        let may_go_back = self.job.can_go_back && extent == Extent::All;
        let has_leapt = may_go_back && self.keeper.has_leapt(&record, &self.state, self.first_loss);
        if has_leapt || record.scores.loss().is_some_and(|loss| !loss.is_finite()) {
            return Err(Error::Diverged(record.step));
        }
        if self.keeper.prefers(&record, &self.state) {
            self.keep(self.model(trainer)?, record.clone())?;
        }
        SamplePosition::record_predictions(&mut self.state.watched, trainer)?;
        self.state.history.push(record.clone());
        if may_go_back {
            self.folder
                .write_sound_checkpoint(&self.state, &trainer.state()?)?;
        }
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
        let model = Model::new(
            self.first_model.architecture().clone(),
            trainer.weights()?,
            provenance,
        );
        let mut model = model.map_err(|_| Error::Diverged(self.state.steps))?;
        model.reranker = self.first_model.reranker.clone();
        Ok(model)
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

    pub fn checkpoint(&mut self, trainer: &impl Trainer, spent: f64) -> Result<()> {
        self.state.is_unfinished = !self.is_over(spent);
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
    fn is_ruined(&self, trainer: &impl Trainer) -> Result<bool> {
        if let Some(best) = self.state.best.as_ref().filter(|_| self.keeper.can_choose) {
            return Ok(is_ruined(&best.scores, self.keeper.guessing_loss));
        }
        let mut rows = self.split.training_rows(TRAINED_TO_CHECK)?;
        rows.retain(Row::is_labelled);
        let trained = Validation::new(rows)?;
        let scores = trained.score(trainer, trainer.micro_batch(), || Ok(()))?;
        Ok(is_ruined(&scores.into(), trained.guessing_loss()))
    }

    /// The model that is kept, unless the trainer's is that one.
    pub fn earlier_best_model(&self) -> Option<Model> {
        let best = self
            .state
            .best
            .as_ref()
            .filter(|best| best.step != self.state.steps);
        best.and_then(|_| self.folder.read_model())
    }

    /// Gives the model that is kept a re-ranker of its own, unless an earlier start has.
    fn fit_reranker(&mut self) -> Result<()> {
        let clock = Instant::now();
        let unfitted = self
            .folder
            .read_model()
            .filter(|model| model.reranker == self.first_model.reranker);
        if let Some(mut model) = unfitted
            && let Some(reranker) = reranking::fitted(&model, self.job, &self.split, self.state.positions())?
        {
            model.reranker = Some(reranker);
            self.folder.write_model(&model)?;
            self.state.seconds += clock.elapsed().as_secs_f64();
        }
        Ok(())
    }

    pub fn close(mut self, trainer: &impl Trainer, spent: f64, rank_drift: f64) -> Result<Summary> {
        self.folder.write_history(&self.state, false)?;
        if self.is_over(spent) {
            // A pupil may differ from the data as much as its teacher does.
            let is_pupil = !self.keeper.can_choose && self.job.is_taught()?;
            if !is_pupil && self.is_ruined(trainer)? {
                self.folder.remove_model()?;
                return Err(Error::Ruined);
            }
            self.fit_reranker()?;
            self.folder.replace_old_run()?;
            // Its paths start from the folder that it is in.
            self.write_sources(&self.job.folder)?;
        }
        let best = self.state.best.as_ref();
        let last_and_best = self.state.full_records().next_back().zip(best);
        Ok(Summary {
            steps: self.state.steps,
            skipped_steps: skipped_steps(trainer, self.state.steps)?,
            positions: self.state.positions(),
            seconds: self.state.seconds,
            positions_per_second: self.state.positions_per_second(),
            loader_wait: self.state.wait_seconds / self.state.step_seconds.max(1e-9),
            scores: best.map(|best| best.scores.clone()).unwrap_or_default(),
            sources: best.map(|best| best.sources.clone()).unwrap_or_default(),
            watched: best.map(|best| best.watched.clone()).unwrap_or_default(),
            val_positions: self.validations.main.positions(),
            guessing_log_loss: self.keeper.guessing_loss,
            is_chosen_by_held_out: self.keeper.can_choose,
            kept_step: best.map(|best| best.step),
            kept_epochs: best.map(|best| best.positions as f64 / self.keeper.epoch),
            worse_last_loss: last_and_best
                .filter(|(last, best)| Keeper::is_worse(last, best))
                .and_then(|(last, _)| last.scores.loss()),
            device: self.job.device.choice.to_string(),
            backend: self.job.chosen_backend()?,
            precision: self.settings.precision,
            micro_batch: trainer.micro_batch(),
            stopped_improving: spent < 1.0 && self.keeper.has_stopped_improving(&self.state),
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
