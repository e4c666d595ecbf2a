//! A network's opinion of one position, in moves.

use chessmarro_data::encoding::{Planes, policy_index};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Role};

use crate::backend::{Evaluation, Runner};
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

impl Prediction {
    /// Names the moves of a position's evaluation.
    pub fn of(position: &Chess, evaluation: &Evaluation) -> Self {
        let legal = position.legal_moves().into_iter().map(UciMove::from_standard);
        let mut moves: Vec<_> =
            legal.filter(|uci| uci.promotion().is_none_or(|role| role == Role::Queen)).collect();
        moves.sort_by_cached_key(|&uci| policy_index(uci));
        let mut policy: Vec<_> = moves.into_iter().zip(evaluation.probabilities()).collect();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        let result = policy.is_empty().then_some(if position.is_check() { -1.0 } else { 0.0 });
        Prediction { policy, value: result.unwrap_or(evaluation.value) }
    }
}

impl Runner {
    /// Asks the network about a position.
    pub fn predict(&self, position: &Chess) -> Result<Prediction> {
        Ok(Prediction::of(position, &self.evaluate(&[Planes::of(position)])?[0]))
    }
}
