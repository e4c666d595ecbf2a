//! The `clocks` and the `analysis` of a game that Lichess's API gives. Each has an item for each move.

use chessmarro_chess::Repair;
use chessmarro_chess::value::Eval;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::layout::Cells;
use crate::read::chunk::ParsedChunk;
use crate::read::game::Surroundings;
use crate::read::meaning::{GameScores, Neighbours};
use crate::record::Column;

/// White's, after the move.
#[derive(Deserialize)]
struct Score {
    /// In centipawns.
    eval: Option<f32>,
    mate: Option<i16>,
}

pub(super) fn read<'a>(
    cells: Cells,
    neighbours: &'a Neighbours,
    chunk: &mut ParsedChunk,
) -> Surroundings<'a> {
    let hundredths: Option<Vec<f32>> = list(cells.get(Column::Clocks), Repair::Clock, chunk);
    let scores: Option<Vec<Score>> = list(cells.get(Column::Scores), Repair::Score, chunk);
    let eval = |score: Score| score.mate.map(Eval::Mate).or(score.eval.map(Eval::Centipawns));
    Surroundings {
        clocks: hundredths.map(|all| {
            all.into_iter()
                .map(|hundredths| {
                    (0.0..f32::INFINITY)
                        .contains(&hundredths)
                        .then_some(hundredths / 100.0)
                })
                .collect()
        }),
        // The first position has none.
        scores: scores.map(|all| GameScores([None].into_iter().chain(all.into_iter().map(eval)).collect())),
        neighbours,
        time_unit: None,
    }
}

/// In JSON, or with single quotes as pandas saves a list in a table.
fn list<T: DeserializeOwned>(cell: &str, repair: Repair, chunk: &mut ParsedChunk) -> Option<Vec<T>> {
    if cell.is_empty() {
        return None;
    }
    let parsed = serde_json::from_str(cell).or_else(|_| serde_json::from_str(&cell.replace('\'', "\"")));
    parsed.inspect_err(|_| chunk.pass_over(repair, cell)).ok()
}
