//! Rounds the sides of a product to 16-bit integers, which multiply at twice the rate of floats.
//!
//! Each row of the left side, and each column of the right, is scaled to the length [`LENGTH`]. No number can then
//! be too large for 16 bits, and no sum of products for 32. Among 64 numbers a typical one keeps 13 bits, where
//! bf16 keeps 8. They are paired in lanes as in [`bf16`](crate::bf16), and after the last pair comes the step: the
//! float that one unit stands for.

use crate::lanes::{Block, LANES, Lanes, Task, floats_mut};

const LENGTH: f32 = 32_760.0;
/// Added to each squared length, so that a row of zeros has a step, and no product of two steps is denormal.
const MIN_SQUARES: f32 = 1e-24;
/// Adding this leaves a rounded number in the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32;

#[inline(always)]
pub(crate) fn rounded_pair<V: Lanes>(low: V, high: V, per_step: V) -> V {
    let rounder = V::splat(ROUNDER);
    low.mul_add(per_step, rounder)
        .low_halves(high.mul_add(per_step, rounder))
}

/// The step of each column in one block of the rows.
#[inline(always)]
pub(crate) fn column_steps<V: Lanes>(rows: &[Block], width: usize, block: usize) -> V {
    let mut squares = [V::splat(MIN_SQUARES); 4];
    let mut at = block;
    while at + 3 * width < rows.len() {
        for row in 0..4 {
            let x = V::load(&rows[at + row * width]);
            squares[row] = x.mul_add(x, squares[row]);
        }
        at += 4 * width;
    }
    while at < rows.len() {
        squares[0] = V::load(&rows[at]).mul_add(V::load(&rows[at]), squares[0]);
        at += width;
    }
    let total = squares[0].add(squares[1]).add(squares[2].add(squares[3]));
    total.sqrt().mul(V::splat(1.0 / LENGTH))
}

/// The left side of a product along its rows. Each row of `out` keeps its width, and starts with its pairs.
pub struct RoundRows<'a> {
    /// With none, `out` is rounded in place.
    pub input: Option<&'a [Block]>,
    pub width: usize,
    pub out: &'a mut [Block],
}

impl Task for RoundRows<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        // The usual widths are passed as constants, and so get loops of their own.
        match self.width {
            2 => self.with::<V>(2),
            3 => self.with::<V>(3),
            4 => self.with::<V>(4),
            other => self.with::<V>(other),
        }
    }
}

impl RoundRows<'_> {
    #[inline(always)]
    fn with<V: Lanes>(self, width: usize) {
        // Sixteen rows share one square root and one division.
        for (number, out) in self.out.chunks_mut(LANES * width).enumerate() {
            let input = self
                .input
                .map(|input| &input[number * LANES * width..][..out.len()]);
            let mut steps = Block([1.0; LANES]);
            for (row, total) in input.unwrap_or(out).chunks_exact(width).zip(&mut steps.0) {
                let mut squares = V::splat(MIN_SQUARES);
                for block in row {
                    squares = V::load(block).mul_add(V::load(block), squares);
                }
                *total = squares.sum();
            }
            let mut per_steps = Block::default();
            V::load(&steps)
                .sqrt()
                .mul(V::splat(1.0 / LENGTH))
                .store(&mut steps);
            V::splat(1.0).div(V::load(&steps)).store(&mut per_steps);
            for (row, out) in (0..LANES).zip(out.chunks_exact_mut(width)) {
                let input = input.map(|input| &input[row * width..][..width]);
                let per_step = V::splat(per_steps.0[row]);
                for pair in 0..width / 2 {
                    let blocks = input.unwrap_or(out);
                    let low = V::load(&blocks[2 * pair]);
                    let high = V::load(&blocks[2 * pair + 1]);
                    rounded_pair(low, high, per_step).store(&mut out[pair]);
                }
                if width % 2 == 1 {
                    let last = V::load(&input.unwrap_or(out)[width - 1]);
                    rounded_pair(last, last.upper_half(), per_step).store(&mut out[width / 2]);
                }
                floats_mut(out)[width * LANES / 2] = steps.0[row];
            }
        }
    }
}

/// Either side of a product down its columns: each row is paired with the next, or the last with zeros.
pub struct RoundColumns<'a> {
    pub rows: &'a [Block],
    pub width: usize,
    /// Half as many rows, rounded up, and one for the steps.
    pub pairs: &'a mut [Block],
}

impl Task for RoundColumns<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let count = self.rows.len() / width;
        for block in 0..width {
            let steps = column_steps::<V>(self.rows, width, block);
            let per_step = V::splat(1.0).div(steps);
            for row in 0..count / 2 {
                let low = V::load(&self.rows[2 * row * width + block]);
                let high = V::load(&self.rows[(2 * row + 1) * width + block]);
                rounded_pair(low, high, per_step).store(&mut self.pairs[row * width + block]);
            }
            if count % 2 == 1 {
                let last = V::load(&self.rows[(count - 1) * width + block]);
                rounded_pair(last, V::splat(0.0), per_step).store(&mut self.pairs[count / 2 * width + block]);
            }
            steps.store(&mut self.pairs[count.div_ceil(2) * width + block]);
        }
    }
}
