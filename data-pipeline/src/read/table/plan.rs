//! How a table's rows are read, once its first rows have shown what they mean.

use std::sync::Arc;

use chessmarro_chess::notation::Letters;

use super::evaluation::Scores;
use super::layout::{Cells, Layout};
use super::outcome::Results;
use super::record::Record;
use super::{analysis, games, positions};
use crate::read::chunk::ParsedChunk;
use crate::read::meaning::{Neighbours, Question};
use crate::read::options::{ReadOptions, Yield};
use crate::read::pipeline::ReadPipeline;
use crate::read::successive;
use crate::record::Column;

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

    fn rows<'a>(&'a self, records: &'a [Record]) -> impl Iterator<Item = Cells<'a>> {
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
            self.scores.weigh(&self.layout, &rows, pipeline)?;
        }
        if !self.results.is_settled() {
            self.results.weigh(&self.layout, &rows, self.letters, pipeline)?;
        }
        Ok(())
    }

    pub fn read(&self, records: &[Record], chunk: &mut ParsedChunk, options: &ReadOptions) {
        let layout = &self.layout;
        let games = self.rows(if layout.has(Column::Moves) { records } else { &[] });
        let result = |row: Cells| self.results.read(row, row.seat()).ok().flatten();
        let neighbours = Neighbours::new(games.map(|row| (row.get(Column::Moves), result(row))));
        let mut read = Vec::with_capacity(if layout.has(Column::Moves) {
            0
        } else {
            records.len()
        });
        for record in records.iter().filter(|record| !layout.has_nothing_in(record)) {
            chunk.count_record();
            let outcome = layout.cells_of(record).and_then(|cells| {
                if layout.has(Column::Puzzle) || layout.has(Column::PuzzleSolution) {
                    games::read_puzzle(cells, self.letters, options, chunk)
                } else if layout.has(Column::Moves) {
                    games::read_game(cells, &neighbours, self, options, chunk)
                } else {
                    positions::read(cells, self, options, chunk).map(|row| read.push(row))
                }
            });
            if let Err(fault) = outcome {
                chunk.reject(record.place, fault, &Vec::from_iter(&record.cells).join(", "));
            }
        }
        // Among many games' positions, a common one now and then comes twice together.
        let repeats = read
            .windows(2)
            .filter(|pair| pair[0].row.fen == pair[1].row.fen)
            .count();
        if layout.has(Column::Line) || layout.has(Column::Rank) || 4 * repeats >= read.len() {
            read = analysis::merge_lines(read, self.has_best_moves, chunk);
        }
        let (mut rows, positions): (Vec<_>, Vec<_>) = read
            .into_iter()
            .map(|read| ((read.row, read.source), read.position))
            .unzip();
        if !layout.has(Column::Game) && !layout.is_ours() && options.yields == Yield::Rows {
            successive::link(&mut rows, &positions);
        }
        chunk.keep_rows(rows, &options.selection);
    }
}
