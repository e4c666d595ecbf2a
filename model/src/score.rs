//! How a network's outputs are scored, the same in training and in evaluation.

use serde::{Deserialize, Serialize};

/// Reports leave the opening out from here on, as the Maia papers do.
pub const FIRST_PLY_AFTER_OPENING: u32 = 10;

/// What is right in a position. A move is named by its place in the list of legal moves.
#[derive(Clone, Debug)]
pub struct Answer {
    right: Vec<usize>,
    shares: Vec<(usize, f32)>,
    value: Option<f32>,
    ply: u32,
}

impl Answer {
    /// `right` moves count as hits, and `shares` is the distribution that log-loss is taken against.
    pub fn new(right: Vec<usize>, shares: Vec<(usize, f32)>, value: Option<f32>, ply: u32) -> Self {
        Answer {
            right,
            shares,
            value,
            ply,
        }
    }
}

/// A score is `None` where no position has what it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub positions: u64,
    /// The share of positions whose highest legal logit is a right move.
    pub top1: Option<f64>,
    /// The share with a right move among the highest three.
    pub top3: Option<f64>,
    /// Top-1 from ply 10 on.
    pub top1_from_ply_10: Option<f64>,
    /// The policy's log-loss over the legal moves.
    pub log_loss: Option<f64>,
    /// The value's mean squared error.
    pub value_mse: Option<f64>,
}

/// How many moves are ahead of the best placed of the `right` ones. Of equal logits the first is
/// ahead, as it is the one that would be played.
pub fn best_rank(logits: &[f32], right: &[usize]) -> Option<usize> {
    let rank = |&slot: &usize| {
        let at_slot = logits.get(slot)?;
        Some(
            logits
                .iter()
                .enumerate()
                .filter(|&(other, logit)| logit.total_cmp(at_slot).then(slot.cmp(&other)).is_gt())
                .count(),
        )
    };
    right.iter().filter_map(rank).min()
}

/// The cross-entropy from some moves' `shares` to the softmax of the logits.
pub fn log_loss(logits: &[f32], shares: &[(usize, f32)]) -> f32 {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    let log_total = highest
        + logits
            .iter()
            .map(|logit| (logit - highest).exp())
            .sum::<f32>()
            .ln();
    shares
        .iter()
        .filter_map(|&(slot, share)| Some(share * (log_total - logits.get(slot)?)))
        .sum()
}

/// A mean being added up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    pub fn add(&mut self, value: impl Into<f64>) {
        self.sum += value.into();
        self.count += 1;
    }

    pub fn count(self) -> u64 {
        self.count
    }

    /// The mean, unless there are no values.
    pub fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// Scores being added up.
///
/// ```
/// use chessmarro_model::score::{Answer, Tally};
///
/// let mut tally = Tally::default();
/// tally.add(&[1.0, 1.0], 0.5, &Answer::new(vec![1], vec![(1, 1.0)], Some(1.0), 0));
/// let scores = tally.scores();
/// assert_eq!((scores.top1, scores.top3, scores.value_mse), (Some(0.0), Some(1.0), Some(0.25)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tally {
    positions: u64,
    top1: Mean,
    top3: Mean,
    later_top1: Mean,
    log_loss: Mean,
    value_error: Mean,
}

impl Tally {
    /// Adds a position, given the logits of its legal moves.
    pub fn add(&mut self, logits: &[f32], value: f32, answer: &Answer) {
        self.positions += 1;
        if let Some(rank) = best_rank(logits, &answer.right) {
            self.top1.add(rank == 0);
            self.top3.add(rank < 3);
            if answer.ply >= FIRST_PLY_AFTER_OPENING {
                self.later_top1.add(rank == 0);
            }
            self.log_loss.add(log_loss(logits, &answer.shares));
        }
        if let Some(expected) = answer.value {
            self.value_error.add((value - expected).powi(2));
        }
    }

    pub fn scores(&self) -> Scores {
        Scores {
            positions: self.positions,
            top1: self.top1.get(),
            top3: self.top3.get(),
            top1_from_ply_10: self.later_top1.get(),
            log_loss: self.log_loss.get(),
            value_mse: self.value_error.get(),
        }
    }
}
