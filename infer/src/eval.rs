//! Scores a network on a dataset.

use std::ops::ControlFlow;

use chessmarro_data::loader::{Batch, Split};
use chessmarro_data::{Dataset, Progress, Row};
use chessmarro_model::score::{Answer, Scores, Tally};

use crate::backend::Runner;
use crate::error::{Error, Result};

const BATCH_SIZE: usize = 256;

/// The positions to score on.
#[derive(Clone, Debug)]
pub struct Suite {
    dataset: Dataset,
    only_fold: Option<u8>,
    tells_ratings: bool,
}

impl Suite {
    /// Every row of a dataset.
    pub fn whole(dataset: Dataset) -> Self {
        Suite { dataset, only_fold: None, tells_ratings: true }
    }

    /// The rows that training on this dataset holds out.
    ///
    /// # Errors
    /// When the dataset is too small to hold any out.
    pub fn held_out(dataset: Dataset) -> Result<Self> {
        let fold = Split::of(&dataset)?
            .held_out_fold()
            .ok_or(Error::NothingToScore("the data is too small to hold any of it out"))?;
        Ok(Suite { only_fold: Some(fold), ..Suite::whole(dataset) })
    }

    /// The same rows, with the players' ratings kept from a rating-aware network.
    pub fn without_ratings(self) -> Self {
        Suite { tells_ratings: false, ..self }
    }

    /// Scores a network. Rows with no move count towards the value's error only.
    ///
    /// # Errors
    /// When no row has a move or a value, or when `progress` breaks.
    pub fn score(
        &self,
        runner: &Runner,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Scores> {
        let (mut tally, mut passed, mut scored) = (Tally::default(), 0, 0);
        let is_wanted = |row: &Row| row.is_labelled() && self.only_fold.is_none_or(|fold| row.fold == fold);
        for rows in self.dataset.rows() {
            let mut rows = rows?;
            passed += rows.extract_if(.., |row| !is_wanted(row)).count() as u64;
            for rows in rows.chunks(BATCH_SIZE) {
                let batch = Batch::of_rows(rows)?;
                let ratings = if self.tells_ratings { batch.ratings.as_slice() } else { &[] };
                for (i, evaluation) in runner.evaluate_rated(&batch.planes, ratings)?.iter().enumerate() {
                    let (right, shares) = batch.answers(i, &rows[i]);
                    tally.add(
                        &evaluation.logits,
                        evaluation.value,
                        &Answer::new(right, shares, rows[i].value, rows[i].fen.ply()),
                    );
                }
                scored += rows.len() as u64;
                if progress(Progress::new(scored, passed + scored, self.dataset.positions())).is_break() {
                    return Err(chessmarro_data::Error::Cancelled.into());
                }
            }
        }
        if scored == 0 {
            return Err(Error::NothingToScore(
                "no position has a move or a value to score against; `chessmarro label` adds them",
            ));
        }
        Ok(tally.scores())
    }
}
