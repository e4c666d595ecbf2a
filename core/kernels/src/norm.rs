//! The parts of batch norm that depend on the whole batch. [`Pointwise`](crate::Pointwise) applies it.

use crate::lanes::{Block, Lanes, Task};
use crate::reduce::BAND;

/// Adds to two rows: `input − pivot`, and its square. A pivot near the mean keeps the variance's digits.
pub struct Moments<'a> {
    pub input: &'a [Block],
    pub pivot: &'a [Block],
    pub sums: &'a mut [Block],
}

impl Task for Moments<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.pivot.len();
        for band in self.input.chunks(BAND * width) {
            for column in 0..width {
                let pivot = V::load(&self.pivot[column]);
                let mut sums = [V::splat(0.0); 2];
                let mut at = column;
                while at < band.len() {
                    let x = V::load(&band[at]).sub(pivot);
                    sums[0] = sums[0].add(x);
                    sums[1] = x.mul_add(x, sums[1]);
                    at += width;
                }
                for which in 0..2 {
                    let total = &mut self.sums[which * width + column];
                    sums[which].add(V::load(total)).store(total);
                }
            }
        }
    }
}

/// `d_input = d_out × factor + input × slope + offset`. The last two carry the gradient that reaches each
/// cell through the batch's mean and variance.
pub struct NormBackward<'a> {
    pub input: &'a [Block],
    pub factor: &'a [Block],
    pub slope: &'a [Block],
    pub offset: &'a [Block],
    pub d_out: &'a [Block],
    pub d_input: &'a mut [Block],
}

impl Task for NormBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.factor.len();
        for (number, d_input) in self.d_input.chunks_mut(BAND * width).enumerate() {
            let input = &self.input[number * BAND * width..][..d_input.len()];
            let d_out = &self.d_out[number * BAND * width..][..d_input.len()];
            for column in 0..width {
                let factor = V::load(&self.factor[column]);
                let slope = V::load(&self.slope[column]);
                let offset = V::load(&self.offset[column]);
                let mut at = column;
                while at < d_input.len() {
                    let through_batch = V::load(&input[at]).mul_add(slope, offset);
                    V::load(&d_out[at])
                        .mul_add(factor, through_batch)
                        .store(&mut d_input[at]);
                    at += width;
                }
            }
        }
    }
}
