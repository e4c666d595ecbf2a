//! Reads a batch of a table's rows, as puzzles, games or positions.

use super::engine_lines::{self, RejectedLines};
use super::evaluation::are_engine_lines;
use super::layout::Cells;
use super::plan::Plan;
use super::record::Record;
use super::{games, positions};
use crate::read::chunk::ParsedChunk;
use crate::read::meaning::Neighbours;
use crate::read::options::{ReadOptions, Yield};
use crate::read::successive;
use crate::record::Column;

pub(super) fn read(plan: &Plan, records: &[Record], chunk: &mut ParsedChunk, options: &ReadOptions) {
    let layout = &plan.layout;
    let games = plan.rows(if layout.has(Column::Moves) { records } else { &[] });
    let result = |row: Cells| plan.results.read(row, row.seat()).ok().flatten();
    let neighbours = Neighbours::new(games.map(|row| (row.get(Column::Moves), result(row))));
    let mut read = Vec::with_capacity(if layout.has(Column::Moves) {
        0
    } else {
        records.len()
    });
    let mut rejected = RejectedLines::default();
    for record in records.iter().filter(|record| !layout.has_nothing_in(record)) {
        chunk.count_record();
        let outcome = layout.cells_of(record).and_then(|cells| {
            if layout.has(Column::Puzzle) || layout.has(Column::PuzzleSolution) {
                games::read_puzzle(cells, plan.letters, options, chunk)
            } else if layout.has(Column::Moves) {
                games::read_game(cells, &neighbours, plan, options, chunk)
            } else {
                positions::read(cells, plan, options, chunk)
                    .map(|row| read.push(row))
                    .inspect_err(|_| {
                        let score = plan.scores.read(cells, cells.seat(), options.wording);
                        rejected.add(cells, score.ok().flatten());
                    })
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
    let beside_rejected = read.iter().filter(|row| rejected.has_position_of(row)).count();
    if plan.has_best_moves && beside_rejected > 0
        || layout.has(Column::Line)
        || layout.has(Column::Rank)
        || are_engine_lines(repeats + beside_rejected, read.len())
    {
        read = engine_lines::merge(read, &rejected, plan.has_best_moves, chunk);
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
