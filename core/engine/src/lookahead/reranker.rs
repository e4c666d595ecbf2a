//! The small network that turns a move's facts into a term for its logit.

use std::array::from_fn;
use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::facts::ROWS;
use super::scout::Candidate;

/// The facts' rows are added up to so many numbers, from which so many hidden units are made.
const WIDTH: usize = 48;
const HIDDEN: usize = 32;
/// After the facts' rows comes one that is multiplied by the move's log-probability, then one for each hidden unit.
const LOG_SHARE_ROW: usize = ROWS;
const FIRST_HIDDEN_ROW: usize = ROWS + 1;
/// These two have a number for each hidden unit.
const BIAS_ROW: usize = FIRST_HIDDEN_ROW + HIDDEN;
const OUTPUT_ROW: usize = BIAS_ROW + 1;

type Row = [f32; WIDTH];

/// Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reranker(Arc<[f32]>);

/// A move's way through it, as the backward pass needs it.
pub(super) struct Pass {
    input: Row,
    hidden: [f32; HIDDEN],
    pub term: f32,
}

/// In eight sums, which the compiler can keep in vectors.
fn dot(left: &Row, right: &Row) -> f32 {
    let mut sums = [0.0; 8];
    for (left, right) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
        sums = from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.iter().sum()
}

fn add_scaled(sum: &mut Row, factor: f32, row: &Row) {
    for (sum, cell) in sum.iter_mut().zip(row) {
        *sum += factor * cell;
    }
}

/// About in −1…1 for the moves that are re-ranked.
fn scaled(log_share: f32) -> f32 {
    0.5 * log_share.max(-8.0) + 1.0
}

impl Reranker {
    pub const SHAPE: [usize; 2] = [OUTPUT_ROW + 1, WIDTH];

    /// One that changes nothing, to be fitted.
    pub fn untrained() -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(0);
        let weight = |cell| match cell / WIDTH {
            ..LOG_SHARE_ROW => rng.random_range(-0.05..0.05),
            LOG_SHARE_ROW..BIAS_ROW => rng.random_range(-0.3..0.3),
            _ => 0.0,
        };
        Reranker((0..Reranker::SHAPE[0] * WIDTH).map(weight).collect())
    }

    /// `None` unless they are finite, and as many as its [`SHAPE`](Self::SHAPE) has.
    pub fn from_weights(weights: &[f32]) -> Option<Self> {
        let fits =
            weights.len() == Reranker::SHAPE[0] * WIDTH && weights.iter().all(|weight| weight.is_finite());
        fits.then(|| Reranker(weights.into()))
    }

    pub fn weights(&self) -> &[f32] {
        &self.0
    }

    pub(super) fn weights_mut(&mut self) -> &mut [f32] {
        Arc::make_mut(&mut self.0)
    }

    pub(super) fn forward(&self, candidate: &Candidate) -> Pass {
        let rows: &[Row] = self.0.as_chunks().0;
        let mut input = [0.0; WIDTH];
        add_scaled(&mut input, scaled(candidate.log_share), &rows[LOG_SHARE_ROW]);
        for row in candidate.facts.0 {
            add_scaled(&mut input, 1.0, &rows[usize::from(row)]);
        }
        let input = input.map(|sum| sum.max(0.0));
        let hidden: [f32; HIDDEN] =
            from_fn(|unit| (rows[BIAS_ROW][unit] + dot(&input, &rows[FIRST_HIDDEN_ROW + unit])).max(0.0));
        let term = hidden
            .iter()
            .zip(rows[OUTPUT_ROW])
            .map(|(unit, weight)| unit * weight)
            .sum();
        Pass { input, hidden, term }
    }

    /// Adds to `gradient`, which has its weights' shape.
    pub(super) fn backward(&self, candidate: &Candidate, pass: &Pass, d_term: f32, gradient: &mut [f32]) {
        let rows: &[Row] = self.0.as_chunks().0;
        let gradient: &mut [Row] = gradient.as_chunks_mut().0;
        let mut d_input = [0.0; WIDTH];
        for unit in (0..HIDDEN).filter(|&unit| pass.hidden[unit] > 0.0) {
            let d_unit = d_term * rows[OUTPUT_ROW][unit];
            gradient[OUTPUT_ROW][unit] += d_term * pass.hidden[unit];
            gradient[BIAS_ROW][unit] += d_unit;
            add_scaled(&mut gradient[FIRST_HIDDEN_ROW + unit], d_unit, &pass.input);
            add_scaled(&mut d_input, d_unit, &rows[FIRST_HIDDEN_ROW + unit]);
        }
        let d_input = from_fn(|cell| {
            if pass.input[cell] > 0.0 {
                d_input[cell]
            } else {
                0.0
            }
        });
        add_scaled(
            &mut gradient[LOG_SHARE_ROW],
            scaled(candidate.log_share),
            &d_input,
        );
        for row in candidate.facts.0 {
            add_scaled(&mut gradient[usize::from(row)], 1.0, &d_input);
        }
    }
}
