//! A 3×3 convolution by Winograd's method: the board is cut into tiles, each tile is spread over
//! some points, each point is one matrix product, and the results are collected into tiles again.
//!
//! A board is exactly four tiles of 4×4, which take a quarter of the multiplications, or sixteen of
//! 2×2, which take four ninths but have fewer weights to read and round less. Training uses the large
//! tile alone. Its backward pass is the transpose of each step, so it saves as many multiplications.

mod input;
mod output;

pub use input::{InputTransform, InputTransformBackward};
pub use output::{OutputTransform, OutputTransformBackward};

use crate::lanes::Lanes;

/// The large tile's points are 0, ±A, ±B and infinity. These lose far fewer digits than 1 and 2.
const A: f32 = 0.625;
const B: f32 = 1.5;
const MAX_POINTS: usize = 6;

/// The side of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    Two = 2,
    Four = 4,
}

impl Tile {
    #[inline]
    pub fn per_board(self) -> usize {
        (8 / self as usize).pow(2)
    }

    #[inline]
    pub fn points(self) -> usize {
        (self as usize + 2).pow(2)
    }

    /// What each of a kernel's nine taps adds to a point.
    pub fn tap_factors(self, point: usize) -> [f32; 9] {
        let along = |point: usize| -> [f64; 3] {
            let finite: &[f32] = if self == Tile::Two {
                &[0.0, 1.0, -1.0]
            } else {
                &[0.0, A, -A, B, -B]
            };
            let Some(&chosen) = finite.get(point) else {
                return [0.0, 0.0, 1.0];
            };
            let apart: f64 = finite
                .iter()
                .filter(|&&other| other != chosen)
                .map(|other| f64::from(chosen - other))
                .product();
            [0, 1, 2].map(|power| f64::from(chosen).powi(power) / apart)
        };
        let down = along(point / (self as usize + 2));
        let across = along(point % (self as usize + 2));
        std::array::from_fn(|tap| (down[tap / 3] * across[tap % 3]) as f32)
    }
}

#[inline(always)]
fn times_plus<V: Lanes>(factor: f32, x: V, term: V) -> V {
    x.mul_add(V::splat(factor), term)
}

/// Where one of a board's 12 × 12 points is, counted from the first block of its first tile. Each line of
/// them is two large tiles' six.
#[inline(always)]
fn point_offset(y: usize, x: usize, stride: usize, width: usize) -> usize {
    (y % 6 * 6 + x % 6) * stride + (y / 6 * 2 + x / 6) * width
}
