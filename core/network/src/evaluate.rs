//! What every way of running a network offers: observations in, legal logits and values out.

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::policy_index;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Role};

/// A network that is ready to run.
pub trait Evaluate {
    type Error;

    /// Fills in an evaluation for each observation. The two slices have one length.
    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), Self::Error>;

    /// Likewise, into new evaluations.
    fn evaluations(&self, observations: &[Observation]) -> Result<Vec<Evaluation>, Self::Error> {
        let mut out = vec![Evaluation::default(); observations.len()];
        self.evaluate(observations, &mut out)?;
        Ok(out)
    }
}

/// What a network says of one position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evaluation {
    /// The logits of the legal moves, in the order of their policy indices.
    pub logits: Vec<f32>,
    /// In −1…1, for the side to move.
    pub value: f32,
}

impl Evaluation {
    pub fn new(logits: Vec<f32>, value: f32) -> Self {
        Evaluation { logits, value }
    }

    /// Replaces its numbers, in the same memory.
    pub fn set(&mut self, logits: impl Iterator<Item = f32>, value: f32) {
        self.logits.clear();
        self.logits.extend(logits);
        self.value = value;
    }

    pub fn is_finite(&self) -> bool {
        (self.value + self.logits.iter().sum::<f32>()).is_finite()
    }

    /// The place of the highest logit; of equal ones, the first.
    pub fn best(&self) -> Option<usize> {
        (0..self.logits.len()).min_by(|&a, &b| self.logits[b].total_cmp(&self.logits[a]))
    }

    /// The softmax of the logits.
    pub fn probabilities(&self) -> Vec<f32> {
        let highest = self.logits.iter().copied().fold(f32::MIN, f32::max);
        let mut shares: Vec<_> = self.logits.iter().map(|logit| (logit - highest).exp()).collect();
        let total: f32 = shares.iter().sum();
        for share in &mut shares {
            *share /= total;
        }
        shares
    }

    /// The position's legal moves with their probabilities, likeliest first. A pawn promotes to a queen.
    pub fn policy(&self, position: &Chess) -> Vec<(UciMove, f32)> {
        let legal = position.legal_moves().into_iter().map(UciMove::from_standard);
        let mut moves: Vec<_> = legal
            .filter(|uci| uci.promotion().is_none_or(|role| role == Role::Queen))
            .collect();
        moves.sort_by_cached_key(|&uci| policy_index(uci));
        let mut policy: Vec<_> = moves.into_iter().zip(self.probabilities()).collect();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        policy
    }
}
