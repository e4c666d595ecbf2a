//! Whether lines of moves are puzzles, and who moves first in them. A puzzle ends with the solver's move, and the
//! solver is then winning.

use std::cell::LazyCell;

use shakmaty::{Chess, Position};

use super::board::Board;
use super::weigh::{Candidate, Question, choose};
use crate::record::Column;

const MAX_PUZZLE_PLIES: usize = 40;
/// The value from which a side is winning.
const WINNING: f32 = 0.25;
/// The doubt for each of those two things that a puzzle lacks. Any other line has both one time in four.
const MISS: f32 = 1.5;

/// The role of a column of `lines`, each given as its length and its last position. A candidate is a kind of
/// puzzle, a game, or a line whose first move is the right one.
pub(in crate::read) fn weigh_lines(
    subject: &str,
    candidates: Vec<Candidate<Column>>,
    lines: &[(usize, Chess)],
) -> Result<Column, Question> {
    let mut board = LazyCell::new(|| Board::new(lines.len()));
    let evidence = lines.iter().map(|(plies, last)| {
        let for_last_mover = if last.is_stalemate() {
            0.0
        } else {
            -board.score(last).value()
        };
        (*plies, for_last_mover)
    });
    let best = choose(
        subject,
        candidates,
        |a, b| a == b,
        evidence,
        |role, &(plies, for_last_mover)| {
            let first_moves_last = plies % 2 == 1;
            let for_first = if first_moves_last {
                for_last_mover
            } else {
                -for_last_mover
            };
            let misses = match role {
                Column::Puzzle | Column::PuzzleSolution if plies > MAX_PUZZLE_PLIES => 4,
                Column::Puzzle => 2 * u8::from(first_moves_last) + u8::from(for_first > -WINNING),
                Column::PuzzleSolution => {
                    u8::from(!first_moves_last)
                        + u8::from(for_first < WINNING)
                        + u8::from(for_first < -WINNING)
                }
                Column::Moves => u8::from(plies <= MAX_PUZZLE_PLIES && for_last_mover > WINNING),
                _ => u8::from(!first_moves_last && for_last_mover > WINNING),
            };
            MISS * f32::from(misses)
        },
    )?;
    Ok(best[0].reading)
}
