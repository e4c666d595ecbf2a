//! What the numbers of someone's own ONNX file mean. No file says, so it is tried on a few positions.

use chessmarro_chess::{Observation, parse_fen};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::mirror::mirrored;

/// White, to move, is a queen up and then a queen down.
const LOPSIDED: [&str; 4] = [
    "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - -",
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNB1KBNR w - -",
    "5rk1/pp3ppp/2n5/8/8/2N5/PP3PPP/3Q1RK1 w - -",
    "3q1rk1/pp3ppp/2n5/8/8/2N5/PP3PPP/5RK1 w - -",
];
/// A smaller difference in value for a queen may be noise.
const MIN_GAP: f32 = 0.2;
/// A value with no tanh may overshoot 1, but one in pawns or centipawns is far beyond it.
const MAX_VALUE: f32 = 3.0;

/// How a file's inputs and outputs differ from ours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conventions {
    /// Whether its policy is probabilities, and not logits.
    pub policy_is_probabilities: bool,
    /// `None` if it has no value.
    pub value: Option<ValueRange>,
    /// Whether its value is for White, and not for the side to move.
    pub value_is_whites: bool,
    /// Whether it was trained on Black's positions mirrored as White's.
    pub is_mirrored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueRange {
    MinusOneToOne,
    ZeroToOne,
}

/// The lopsided positions, and then the same with the colours swapped.
pub(super) fn lopsided() -> Vec<Observation> {
    let positions = LOPSIDED.map(|fen| parse_fen(fen).expect("a position"));
    let swapped = positions.each_ref().map(mirrored);
    positions.iter().chain(&swapped).map(Observation::of).collect()
}

/// `policy` is all the numbers that it gives for one position.
pub(super) fn is_probabilities(policy: &[f32], last_operator: &str) -> bool {
    let adds_up = policy.iter().all(|&share| share >= 0.0) && (policy.iter().sum::<f32>() - 1.0).abs() < 0.01;
    adds_up || matches!(last_operator, "Softmax" | "Sigmoid")
}

/// From its values of the [`lopsided`] positions: their range, and whether they are White's.
pub(super) fn of_values(values: &[f32], last_operator: &str) -> Result<(ValueRange, bool)> {
    if let Some(value) = values.iter().find(|value| value.abs() > MAX_VALUE) {
        return Err(Error::OnnxShape {
            expected: "a value in −1…1 or in 0…1",
            found: format!("it gives {value:.1}; end it with a tanh or a sigmoid"),
        });
    }
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    let is_around_a_half = values.iter().all(|value| (0.0..=1.0).contains(value)) && (mean - 0.5).abs() < 0.2;
    let (range, scale) = match last_operator {
        "Sigmoid" => (ValueRange::ZeroToOne, 2.0),
        other if other != "Tanh" && is_around_a_half => (ValueRange::ZeroToOne, 2.0),
        _ => (ValueRange::MinusOneToOne, 1.0),
    };
    let gap = |values: &[f32]| scale * (values[0] - values[1] + values[2] - values[3]) / 2.0;
    let (for_white, for_black) = values.split_at(LOPSIDED.len());
    Ok((range, gap(for_white) > MIN_GAP && gap(for_black) < -MIN_GAP))
}

impl Conventions {
    pub(super) fn logit(self, output: f32) -> f32 {
        if self.policy_is_probabilities {
            output.max(f32::MIN_POSITIVE).ln()
        } else {
            output
        }
    }

    /// For the side to move.
    pub(super) fn value(self, output: f32, is_blacks_move: bool) -> f32 {
        let value = match self.value {
            Some(ValueRange::ZeroToOne) => 2.0 * output - 1.0,
            _ => output,
        };
        let sign = if self.value_is_whites && is_blacks_move {
            -1.0
        } else {
            1.0
        };
        sign * value.clamp(-1.0, 1.0)
    }
}
