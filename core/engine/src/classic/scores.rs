//! Scores inside the search: centipawns, with mates at the far ends.

use crate::analysis::Score;

/// Less the plies until it, the score of a mate.
pub(super) const MATE: i32 = 30_000;
pub(super) const MIN_MATE: i32 = MATE - 1_000;

pub(crate) fn score_of(score: i32) -> Score {
    if score.abs() >= MIN_MATE {
        Score::of_plies((MATE - score.abs()) as u16)
    } else {
        Score::Centipawns(score)
    }
}
