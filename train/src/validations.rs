//! All that a run is scored on as it goes.

use chessmarro_data::Row;
use chessmarro_data::loader::Split;

use crate::division::validation_rows;
use crate::error::Result;
use crate::job::Job;
use crate::metrics::{Scores, SourceScores, Validation};

/// A larger suite is sampled.
const MAX_WATCHED: usize = 2_000;

pub(crate) struct Validations {
    /// What the network that is kept is chosen by.
    pub main: Validation,
    /// Of a mix: the first source's name, and what each other holds out.
    first_name: Option<String>,
    mixed_in: Vec<(String, Validation)>,
    watched: Vec<(String, Validation)>,
}

/// A validation's scores.
pub(crate) struct AllScores {
    pub main: Scores,
    pub sources: Vec<SourceScores>,
    pub watched: Vec<SourceScores>,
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
        Ok(Validations {
            main: held_out_of(0, max)?,
            first_name: names.first().cloned(),
            mixed_in: mixed_in.collect::<Result<_>>()?,
            watched: watched.collect::<Result<_>>()?,
        })
    }

    /// Those of the data. Watching a suite does not change when a run is scored, and so what it keeps.
    pub fn positions(&self) -> usize {
        self.main.positions()
            + self
                .mixed_in
                .iter()
                .map(|(_, set)| set.positions())
                .sum::<usize>()
    }

    pub fn score(&self, score: impl Fn(&Validation) -> Result<Scores>) -> Result<AllScores> {
        let named = |name: &String, set: &Validation, scores| SourceScores {
            name: name.clone(),
            val_positions: set.positions(),
            scores,
        };
        let each = |(name, set): &(String, Validation)| Ok(named(name, set, score(set)?));
        let main = score(&self.main)?;
        let first = self
            .first_name
            .iter()
            .map(|name| Ok(named(name, &self.main, main.clone())));
        Ok(AllScores {
            sources: first
                .chain(self.mixed_in.iter().map(each))
                .collect::<Result<_>>()?,
            watched: self.watched.iter().map(each).collect::<Result<_>>()?,
            main,
        })
    }
}
