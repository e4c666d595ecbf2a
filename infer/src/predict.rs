//! A network's opinion of one position, in moves.

use chessmarro_data::encoding::{Planes, move_at};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use crate::backend::Runner;
use crate::error::Result;

/// A network's opinion of a position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The legal moves and their probabilities, likeliest first. A pawn promotes to a queen.
    pub policy: Vec<(UciMove, f32)>,
    /// In −1…1, for the side to move. After mate or stalemate it is the result.
    pub value: f32,
}

impl Runner {
    /// Asks the network about a position.
    pub fn predict(&self, position: &Chess) -> Result<Prediction> {
        let planes = Planes::of(position);
        let evaluation = self.evaluate(&[planes])?.remove(0);
        let moves = planes
            .legal_indices()
            .map(|index| move_at(position, index).expect("the planes hold legal moves"));
        let mut policy: Vec<_> = moves.zip(evaluation.probabilities()).collect();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        let result = policy.is_empty().then_some(if position.is_check() { -1.0 } else { 0.0 });
        Ok(Prediction { policy, value: result.unwrap_or(evaluation.value) })
    }
}
