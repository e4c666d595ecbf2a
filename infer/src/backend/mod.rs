//! The ways of running a network, behind one trait.

#[cfg_attr(not(feature = "torch"), path = "no_libtorch.rs")]
mod libtorch;
pub(crate) mod native;
pub(crate) mod reference;
mod runner;

use chessmarro_data::encoding::Planes;
use chessmarro_model::Array;
pub use native::Kernel;
pub use runner::{BackendChoice, Options, Rounding, Runner, Setup};

use crate::error::Result;

/// A batch's `[batch, 4096]` logits and `[batch, 1]` values.
pub(crate) type Outputs = [Array; 2];

pub(crate) trait Backend {
    /// Fills in an evaluation for each position. There is at least one.
    fn evaluate(&self, positions: &[Planes], ratings: Ratings, out: &mut [Evaluation]) -> Result<()>;

    /// Runs the whole network on float planes, as an export does, if this back end can.
    fn run_planes(&self, _planes: &Array) -> Option<Result<Outputs>> {
        None
    }
}

/// The movers' ratings, as far as they are given.
#[derive(Clone, Copy)]
pub(crate) struct Ratings<'a>(&'a [Option<u16>]);

impl Ratings<'_> {
    fn of(self, position: usize, assumed: u16) -> f32 {
        self.0.get(position).copied().flatten().unwrap_or(assumed).into()
    }

    fn from(self, first: usize) -> Self {
        Ratings(self.0.get(first..).unwrap_or_default())
    }

    /// `[positions, 1]`, for a network that takes them.
    fn array(self, positions: usize, assumed: Option<u16>) -> Option<Array> {
        assumed.map(|assumed| {
            Array::new(
                [positions, 1],
                (0..positions).map(|i| self.of(i, assumed)).collect(),
            )
        })
    }
}

/// What a network says of one position.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The logits of the legal moves, in the order of [`Planes::legal_indices`].
    pub logits: Vec<f32>,
    /// In −1…1, for the side to move.
    pub value: f32,
}

impl Evaluation {
    /// The place of the highest logit; of equal ones, the first.
    pub fn best(&self) -> Option<usize> {
        (0..self.logits.len()).min_by(|&a, &b| self.logits[b].total_cmp(&self.logits[a]))
    }

    /// The legal moves' probabilities.
    pub fn probabilities(&self) -> Vec<f32> {
        let highest = self.logits.iter().copied().fold(f32::MIN, f32::max);
        let mut shares: Vec<_> = self.logits.iter().map(|logit| (logit - highest).exp()).collect();
        let total: f32 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        shares
    }

    fn set(&mut self, logits: impl Iterator<Item = f32>, value: f32) {
        self.logits.clear();
        self.logits.extend(logits);
        self.value = value;
    }
}
