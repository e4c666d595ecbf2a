//! One contestant's marks, added up into scores.

use std::collections::BTreeMap;

use chessmarro_model::score::{FIRST_PLY_AFTER_OPENING, Mean};
use serde::Serialize;

use super::question::Question;
use super::statistics::{puzzle_rating, wilson};

const BINS: usize = 10;

/// How one reply did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    /// The policy index of the move chosen.
    pub choice: Option<u16>,
    /// The moves ahead of the first right one, if that was named at all.
    pub rank: Option<usize>,
    pub keeps_line: bool,
    pub right_share: Option<f32>,
    /// The share of the move chosen.
    pub confidence: Option<f32>,
    pub log_loss: Option<f32>,
    pub value: Option<f32>,
    pub is_value_alive: bool,
    pub failed: bool,
}

impl Mark {
    pub fn is_hit(&self) -> bool {
        self.rank == Some(0)
    }

    /// How much it believed in the right moves, from 0 to 1.
    pub fn belief(&self) -> f32 {
        self.right_share.unwrap_or(self.is_hit().into())
    }
}

/// A score is `None` where no position has what it needs, or where an engine has no such thing.
/// Every interval is one of 95%, and for a share it is Wilson's.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    pub positions: u64,
    /// Those with a right move, which the scores of moves are over.
    pub move_positions: u64,
    /// The share in which the move chosen is right.
    pub top1: Option<f64>,

    pub top1_interval: Option<[f64; 2]>,
    /// The share with a right move among the first three.
    pub top3: Option<f64>,

    pub top3_interval: Option<[f64; 2]>,
    /// Top-1 from ply 10 on.
    pub top1_from_ply_10: Option<f64>,

    pub top1_from_ply_10_interval: Option<[f64; 2]>,
    /// The mean probability on all the right moves together.
    pub right_probability: Option<f64>,
    /// The policy's log-loss over the legal moves.
    pub log_loss: Option<f64>,
    /// The mean gap, over ten bins, between the chosen move's probability and how often it is right.
    pub policy_calibration_error: Option<f64>,
    /// The value's mean squared error.
    pub value_mse: Option<f64>,
    /// The error of always giving the targets' mean, which a value has to beat.
    pub value_variance: Option<f64>,
    /// The mean gap, over ten bins, between the value and its target. `None` for a value that has learned nothing.
    pub value_calibration_error: Option<f64>,
    pub puzzles: u64,
    /// The share whose whole line was found.
    pub puzzles_solved: Option<f64>,

    pub puzzles_solved_interval: Option<[f64; 2]>,
    /// The rating that would be expected to solve as many.
    pub puzzle_rating: Option<f64>,

    pub puzzle_rating_interval: Option<[f64; 2]>,
}

/// The positions in which a contestant said about the same.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bin {
    pub positions: u64,
    /// What it said, on average.
    pub predicted: f64,
    /// What was so, on average.
    pub observed: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Calibration([[Mean; 2]; BINS]);

impl Calibration {
    /// `place` runs from 0 to 1.
    fn add(&mut self, place: f32, predicted: f32, observed: f32) {
        let [said, was] = &mut self.0[((place * BINS as f32) as usize).min(BINS - 1)];
        said.add(predicted);
        was.add(observed);
    }

    pub fn bins(&self) -> Vec<Bin> {
        let bin = |[said, was]: &[Mean; 2]| {
            Some(Bin {
                positions: said.count(),
                predicted: said.get()?,
                observed: was.get()?,
            })
        };
        self.0.iter().filter_map(bin).collect()
    }

    fn error(&self) -> Option<f64> {
        let bins = self.bins();
        let gaps: f64 = bins
            .iter()
            .map(|bin| bin.positions as f64 * (bin.predicted - bin.observed).abs())
            .sum();
        (!bins.is_empty()).then(|| gaps / bins.iter().map(|bin| bin.positions as f64).sum::<f64>())
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct ScoreTotals {
    pub positions: u64,
    pub failures: u64,
    top1: Mean,
    top3: Mean,
    later_top1: Mean,
    right_share: Mean,
    log_loss: Mean,
    value_error: Mean,
    /// The value's targets, and their squares.
    targets: [Mean; 2],
    pub policy_calibration: Calibration,
    pub value_calibration: Calibration,
    /// A value that never changes is right on average, which is no merit.
    has_dead_value: bool,
    pub puzzles: Mean,
    /// The puzzles that have a rating, by it, and how many of them were solved.
    rated: BTreeMap<u16, u64>,
    rated_solved: u64,
}

impl ScoreTotals {
    pub fn add(&mut self, question: &Question, mark: &Mark) {
        self.positions += 1;
        self.failures += u64::from(mark.failed);
        if !question.right.named.is_empty() {
            self.top1.add(mark.is_hit());
            self.top3.add(mark.rank.is_some_and(|rank| rank < 3));
            if question.ply >= FIRST_PLY_AFTER_OPENING {
                self.later_top1.add(mark.is_hit());
            }
            if let Some(share) = mark.right_share {
                self.right_share.add(share);
            }
            if let Some(loss) = mark.log_loss {
                self.log_loss.add(loss);
            }
            if let Some(confidence) = mark.confidence {
                self.policy_calibration
                    .add(confidence, confidence, mark.is_hit().into());
            }
        }
        if let Some((value, target)) = mark.value.zip(question.value) {
            self.value_error.add((value - target).powi(2));
            self.targets[0].add(target);
            self.targets[1].add(target * target);
            self.value_calibration
                .add(f32::midpoint(value, 1.0), value, target);
            self.has_dead_value |= !mark.is_value_alive;
        }
    }

    pub fn add_puzzle(&mut self, rating: Option<u16>, is_solved: bool) {
        self.puzzles.add(is_solved);
        if let Some(rating) = rating {
            *self.rated.entry(rating).or_default() += 1;
            self.rated_solved += u64::from(is_solved);
        }
    }

    pub fn scores(&self) -> Scores {
        let interval = |rate: Mean| Some(wilson(rate.get()?, rate.count()));
        let (puzzle_rating, puzzle_rating_interval) = puzzle_rating(&self.rated, self.rated_solved).unzip();
        let [mean, mean_square] = self.targets.map(Mean::get);
        Scores {
            positions: self.positions,
            move_positions: self.top1.count(),
            top1: self.top1.get(),
            top1_interval: interval(self.top1),
            top3: self.top3.get(),
            top3_interval: interval(self.top3),
            top1_from_ply_10: self.later_top1.get(),
            top1_from_ply_10_interval: interval(self.later_top1),
            right_probability: self.right_share.get(),
            log_loss: self.log_loss.get(),
            policy_calibration_error: self.policy_calibration.error(),
            value_mse: self.value_error.get(),
            value_variance: mean
                .zip(mean_square)
                .map(|(mean, square)| (square - mean * mean).max(0.0)),
            value_calibration_error: self.value_calibration.error().filter(|_| !self.has_dead_value),
            puzzles: self.puzzles.count(),
            puzzles_solved: self.puzzles.get(),
            puzzles_solved_interval: interval(self.puzzles),
            puzzle_rating,
            puzzle_rating_interval,
        }
    }
}
