//! The positions on which a network is scored before and after it is fine-tuned.

use chessmarro_data::loader::Split;
use chessmarro_data::{Row, prepare};
use chessmarro_model::score::Scores;
use serde::Serialize;

use super::Parent;
use super::change::Change;
use crate::division::validation_rows;
use crate::error::Result;
use crate::frozen::Frozen;
use crate::job::Job;
use crate::metrics::Validation;

/// A network's scores on each kind of position.
#[derive(Clone, Debug, Serialize)]
pub struct FinetuneScores {
    /// On the new data's held-out games, where it is large enough to have any.
    pub held_out: Option<Scores>,
    /// On the new data that is trained on.
    pub trained: Scores,
    /// On general play.
    pub general: Scores,
}

pub(super) struct ScoredSets {
    held_out: Validation,
    trained: Validation,
    general: Validation,
    /// The positions that go through a network at a time.
    pub at_once: usize,
}

impl ScoredSets {
    /// `splits` are those of the job's datasets, and then that of any replay that the parent came with.
    pub fn new(job: &Job, splits: &[Split], parent: &Parent) -> Result<Self> {
        let max_positions = job.config.train.validation_positions.get();
        let general = match (&parent.general, splits.last().filter(|_| parent.replay.is_some())) {
            (Some(general), _) => general.sample(max_positions)?,
            (None, Some(replay)) => replay.validation_rows(max_positions)?,
            (None, None) => prepare::engine_games()?,
        };
        let apart = general.len().div_ceil(max_positions).max(1) | 1;
        let general = general.into_iter().step_by(apart).filter(Row::is_labelled);
        let mut trained = splits[0].training_rows(max_positions)?;
        trained.retain(Row::is_labelled);
        Ok(ScoredSets {
            held_out: Validation::new(validation_rows(
                job,
                splits,
                0,
                job.config.train.validation_positions.get(),
            )?)?,
            trained: Validation::new(trained)?,
            general: Validation::new(general.collect())?,
            at_once: job.config.train.batch_size.get(),
        })
    }

    pub fn trained_rows(&self) -> &[Row] {
        self.trained.rows()
    }

    pub fn scores(&self, network: &Frozen) -> Result<FinetuneScores> {
        let score = |set: &Validation| set.score(network, self.at_once, || Ok(()));
        let held_out = (self.held_out.positions() > 0).then(|| score(&self.held_out));
        Ok(FinetuneScores {
            held_out: held_out.transpose()?,
            trained: score(&self.trained)?,
            general: score(&self.general)?,
        })
    }

    pub fn held_out_change(&self, old: &Frozen, new: &Frozen) -> Result<Option<Change>> {
        let before = self.held_out.score_each(old, self.at_once)?;
        let after = self.held_out.score_each(new, self.at_once)?;
        Ok(Change::between(self.held_out.rows(), &before, &after))
    }
}
