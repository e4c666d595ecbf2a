//! All that a run is scored on as it goes.

use chessmarro_data::Row;
use chessmarro_data::loader::Split;

use crate::division::validation_rows;
use crate::error::Result;
use crate::job::Job;
use crate::keeper::Keeper;
use crate::metrics::{Record, Scores, SourceScores, Validation};
use crate::schedule::Budget;
use crate::state::RunState;

/// A larger suite is sampled.
const MAX_WATCHED: usize = 2_000;
/// Scoring all takes at most about this share of a run, and happens at most so many times.
const VALIDATION_SHARE: f64 = 0.02;
const MAX_VALIDATIONS: f64 = 50.0;
/// With nothing held out, writing the model and the report still takes as long as scoring this many positions.
const COST_OF_WRITING: usize = 250;
/// Where that would give a curve fewer points than this, a sample of so many positions is scored in between.
const MIN_POINTS: f64 = 10.0;
const SAMPLE: usize = 1_000;

/// How many of the held-out positions to score.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Sample,
    All,
}

pub(crate) struct Validations {
    /// What the network that is kept is chosen by.
    pub main: Validation,
    sample: Validation,
    /// Of a mix: the first source's name, and what each other holds out.
    first_name: Option<String>,
    mixed_in: Vec<(String, Validation)>,
    watched: Vec<(String, Validation)>,
}

impl Validations {
    /// `splits` are those of the job's datasets.
    pub fn new(job: &Job, splits: &[Split]) -> Result<Self> {
        let max = job.config.train.validation_positions.get();
        let held_out_of = |source, max| Validation::new(validation_rows(job, splits, source, max)?);
        // Data that is joined has no sources of its own, and a fine-tune's replay is none of the user's.
        let is_mix = job.data_names.len() > 1
            && job.data_names.len() + usize::from(job.config.train.replay > 0.0) == splits.len()
            && job.validation.is_none();
        let names = if is_mix { &job.data_names[..] } else { &[] };
        let mixed_in =
            names.iter().enumerate().skip(1).map(|(source, name)| {
                Ok((name.clone(), held_out_of(source, max.div_ceil(names.len() - 1))?))
            });
        let watched = job.watched.iter().map(|(name, suite)| {
            let mut rows = suite.sample(MAX_WATCHED)?;
            rows.retain(Row::is_labelled);
            // As in `eval`, a network is not told that a solution is wanted.
            rows.iter_mut().for_each(|row| row.context.is_best_play = false);
            Ok((name.clone(), Validation::new(rows)?))
        });
        let main = held_out_of(0, max)?;
        let apart = main.positions().div_ceil(SAMPLE).max(1);
        Ok(Validations {
            sample: Validation::new(main.rows().iter().step_by(apart).cloned().collect())?,
            main,
            first_name: names.first().cloned(),
            mixed_in: mixed_in.collect::<Result<_>>()?,
            watched: watched.collect::<Result<_>>()?,
        })
    }

    /// Those of the data. Watching a suite does not change when a run is scored, and so what it keeps.
    fn positions(&self) -> usize {
        self.main.positions()
            + self
                .mixed_in
                .iter()
                .map(|(_, set)| set.positions())
                .sum::<usize>()
    }

    /// What to score now, if anything. It counts work rather than time, so that a run of so many steps scores the
    /// same ones however often it is stopped.
    pub fn due(
        &self,
        state: &RunState,
        budget: Budget,
        keeper: &Keeper,
        ranks: usize,
        spent: f64,
    ) -> Option<Extent> {
        if let interval @ 1.. = state.config.train.validation_steps {
            return (spent >= 1.0 || state.steps.is_multiple_of(interval)).then_some(Extent::All);
        }
        // The positions, and the share of the budget, since a record.
        let since = |record: Option<&Record>| match record {
            Some(record) => (
                state.positions() - record.positions,
                spent - budget.spent(record.step as f64, record.seconds),
            ),
            None => (state.positions(), spent),
        };
        // Scoring a position costs about a third of training on one, and the other ranks wait meanwhile.
        let cost = match self.positions() {
            0 => COST_OF_WRITING,
            positions => positions * ranks,
        };
        let (positions, share) = since(state.full_records().next_back());
        let is_affordable = positions as f64 * VALIDATION_SHARE * 3.0 >= cost as f64;
        if spent >= 1.0
            || is_affordable && share >= MAX_VALIDATIONS.recip()
            || keeper.wants_scores(state.positions() - positions, state.positions())
        {
            return Some(Extent::All);
        }
        let (positions, share) = since(state.history.last());
        (positions >= 2 * SAMPLE as u64 && share >= MIN_POINTS.recip() && self.positions() > 0)
            .then_some(Extent::Sample)
    }

    /// The run's record as it stands. `loss` is that of its last few steps.
    pub fn record(
        &self,
        state: &RunState,
        loss: f64,
        extent: Extent,
        score: impl Fn(&Validation) -> Result<Scores>,
    ) -> Result<Record> {
        let named = |name: &String, set: &Validation, scores| SourceScores {
            name: name.clone(),
            val_positions: set.positions(),
            scores,
        };
        let each = |(name, set): &(String, Validation)| Ok(named(name, set, score(set)?));
        let is_sample = extent == Extent::Sample;
        let scores = score(if is_sample { &self.sample } else { &self.main })?;
        let mut sources = Vec::new();
        if !is_sample {
            let first = self
                .first_name
                .iter()
                .map(|name| Ok(named(name, &self.main, scores.clone())));
            sources = first
                .chain(self.mixed_in.iter().map(each))
                .collect::<Result<_>>()?;
        }
        Ok(Record {
            step: state.steps,
            positions: state.positions(),
            seconds: state.seconds,
            loss,
            scores,
            val_sample: is_sample.then(|| self.sample.positions()),
            sources,
            watched: self.watched.iter().map(each).collect::<Result<_>>()?,
            stage: None,
        })
    }
}
