//! How a table's rows are read, once its first rows have shown what they mean.

use std::sync::Arc;

use chessmarro_chess::notation::Letters;

use super::evaluation::Scores;
use super::layout::{Cells, Layout};
use super::outcome::Results;
use super::record::Record;
use crate::read::meaning::Question;
use crate::read::options::Yield;
use crate::read::pipeline::ReadPipeline;

#[derive(Clone)]
pub(super) struct Plan {
    pub layout: Arc<Layout>,
    pub letters: Letters,
    pub has_best_moves: bool,
    pub scores: Scores,
    pub results: Results,
}

impl Plan {
    pub fn new(layout: Layout, letters: Letters) -> Self {
        Plan {
            has_best_moves: layout.has_best_moves(),
            layout: Arc::new(layout),
            letters,
            scores: Scores::default(),
            results: Results::default(),
        }
    }

    pub fn rows<'a>(&'a self, records: &'a [Record]) -> impl Iterator<Item = Cells<'a>> {
        let filled = records
            .iter()
            .filter(|record| !self.layout.has_nothing_in(record));
        filled.filter_map(|record| self.layout.cells_of(record).ok())
    }

    /// Holds what is still open against these rows. A table sorted by side shows nothing in its first ones.
    pub fn weigh(&mut self, records: &[Record], pipeline: &mut ReadPipeline) -> Result<(), Question> {
        // A classroom's scenarios have no use for scores or results.
        if pipeline.options.yields == Yield::CaptionedRows {
            return Ok(());
        }
        let plan = self.clone();
        let rows = std::cell::LazyCell::new(|| Vec::from_iter(plan.rows(records)));
        if !self.scores.is_settled(&self.layout) {
            self.scores.weigh(&self.layout, &rows, self.letters, pipeline)?;
        }
        if !self.results.is_settled() {
            self.results.weigh(&self.layout, &rows, self.letters, pipeline)?;
        }
        Ok(())
    }
}
