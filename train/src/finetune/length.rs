//! Chooses how long to fine-tune on a few games, which the usual length would learn by heart. Each part of
//! the games is held out in turn, so that all of them have a say.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use chessmarro_data::Row;
use chessmarro_data::loader::Batch;
use chessmarro_model::Model;
use chessmarro_model::score::Scores;
use chessmarro_network::training::{BatchSpec, Trainer};
use chessmarro_torch_client::LibtorchTrainer;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::change::Change;
use crate::backend::{self, Backend};
use crate::batch;
use crate::error::Result;
use crate::frozen::Frozen;
use crate::job::Job;
use crate::metrics::Validation;
use crate::schedule::learning_rate;

/// With more, the usual length is under two passes, which is safe.
pub(super) const MAX_POSITIONS: u64 = 10_000;
const PARTS: usize = 4;
/// The lengths that are tried, in passes over the games, until one does worse than the one before.
const PASSES: [f64; 5] = [0.5, 1.0, 2.0, 4.0, 8.0];
const MAX_SCORED_IN_A_PART: usize = 750;

pub(super) struct CrossValidation<'a> {
    job: &'a Job,
    /// For each part, the rows of all the others, shuffled.
    trained: Vec<Vec<Row>>,
    held_out: Vec<Validation>,
    replay: Vec<Row>,
    /// The games' own rows in a batch. The rest are replay.
    own_in_batch: usize,
    positions: usize,
}

impl<'a> CrossValidation<'a> {
    /// `None` if there are too few games to divide. A batch has `replay_weight` of `replay` for each of `rows`.
    pub fn new(job: &'a Job, rows: &[Row], mut replay: Vec<Row>, replay_weight: f64) -> Result<Option<Self>> {
        // Copies of a game share a fold, and so a part.
        let mut parts = BTreeMap::new();
        for row in rows {
            let next = parts.len() % PARTS;
            parts.entry(row.fold).or_insert(next);
        }
        if parts.len() < PARTS {
            return Ok(None);
        }
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(job.config.train.seed);
        replay.shuffle(&mut rng);
        let mut trained = Vec::new();
        let mut held_out = Vec::new();
        for part in 0..PARTS {
            let (part, mut others): (Vec<_>, Vec<_>) =
                rows.iter().cloned().partition(|row| parts[&row.fold] == part);
            others.shuffle(&mut rng);
            trained.push(others);
            // Odd, so that both colours are scored.
            let apart = part.len().div_ceil(MAX_SCORED_IN_A_PART) | 1;
            held_out.push(Validation::new(part.into_iter().step_by(apart).collect())?);
        }
        let batch_size = job.config.train.batch_size.get() as f64;
        Ok(Some(CrossValidation {
            job,
            trained,
            held_out,
            replay,
            own_in_batch: (batch_size / (1.0 + replay_weight)).ceil() as usize,
            positions: rows.len(),
        }))
    }

    /// The steps that did best. `first` is what training starts from. `progress` gets the share that is done, at most.
    pub fn choose(
        &self,
        parent: &Model,
        first: &Model,
        progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Option<u64>> {
        let job = self.job;
        let backend = job.chosen_backend()?;
        let parent = Frozen::new(parent, job)?;
        let mut before = Vec::new();
        for part in &self.held_out {
            before.extend(part.score_each(&parent, job.config.train.batch_size.get())?);
        }
        let settings = backend::settings(first, &job.config, backend, &job.device, 1);
        let spec = BatchSpec::of(first.graph());
        match backend {
            Backend::Native(kernel) => {
                let trainer = backend::native::trainer(first, &settings, kernel)?;
                self.try_lengths(trainer, &spec, &before, progress)
            }
            Backend::Libtorch => {
                let trainer =
                    LibtorchTrainer::new(first.graph(), first.weights(), &settings, &job.device, None)?;
                self.try_lengths(trainer, &spec, &before, progress)
            }
        }
    }

    /// One trainer serves every trial, since it keeps the frozen stages' outputs.
    fn try_lengths(
        &self,
        mut trainer: impl Trainer,
        spec: &BatchSpec,
        before: &[Scores],
        progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Option<u64>> {
        let untrained = trainer.state()?;
        let usual_steps = self.job.config.train.least_steps;
        let steps_for = |passes: f64, positions: usize| {
            ((passes * positions as f64 / self.own_in_batch as f64).ceil() as u64).min(usual_steps)
        };
        let rows: Vec<_> = self.held_out.iter().flat_map(Validation::rows).cloned().collect();
        let mut best: Option<(u64, f64)> = None;
        for (tried, passes) in PASSES.into_iter().enumerate() {
            let mut after = Vec::new();
            for (part, (trained, held_out)) in self.trained.iter().zip(&self.held_out).enumerate() {
                let done = (tried * PARTS + part) as f64 / (PASSES.len() * PARTS) as f64;
                trainer.restore(&untrained)?;
                let steps = steps_for(passes, trained.len());
                self.train(&mut trainer, spec, trained, steps, &mut || progress(done))?;
                after.extend(held_out.score_each(&trainer, trainer.micro_batch())?);
            }
            let change = Change::between(&rows, before, &after).map(|change| change.log_loss.mean);
            let Some(change) = change.filter(|&change| best.is_none_or(|(_, best)| change < best)) else {
                break;
            };
            let steps = steps_for(passes, self.positions);
            best = Some((steps, change));
            if steps == usual_steps {
                break;
            }
        }
        Ok(best.map(|(steps, _)| steps))
    }

    fn train(
        &self,
        trainer: &mut impl Trainer,
        spec: &BatchSpec,
        rows: &[Row],
        steps: u64,
        check: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<()> {
        let config = &self.job.config;
        let stage = trainer.stager();
        let mut new_rows = rows.iter().cycle();
        let mut replay = self.replay.iter().cycle();
        for step in 0..steps {
            if check().is_break() {
                return Err(chessmarro_io::Error::Cancelled.into());
            }
            let drawn = new_rows.by_ref().take(self.own_in_batch).chain(&mut replay);
            let drawn: Vec<_> = drawn.take(config.train.batch_size.get()).cloned().collect();
            let batch = stage(batch::pack(&Batch::of_rows(&drawn)?, spec))?;
            let rate = learning_rate(&config.optimizer, (step as f64 + 0.5) / steps as f64);
            trainer.step(&batch, rate, step)?;
        }
        Ok(())
    }
}
