//! Softmax, and its gradient.

use crate::functions::exp;
use crate::lanes::{Block, LANES, Lanes, Task};

/// In place, over rows of `len` floats that are padded to whole blocks.
pub struct Softmax<'a> {
    pub rows: &'a mut [Block],
    pub len: usize,
}

impl Task for Softmax<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.len.div_ceil(LANES);
        for row in self.rows.chunks_exact_mut(width) {
            if !self.len.is_multiple_of(LANES) {
                row[width - 1].0[self.len % LANES..].fill(f32::MIN);
            }
            let mut highest = V::splat(f32::MIN);
            let mut total = V::splat(0.0);
            for block in &*row {
                highest = highest.max(V::load(block));
            }
            let highest = V::splat(highest.highest());
            for block in &mut *row {
                let power = exp(V::load(block).sub(highest));
                power.store(block);
                total = total.add(power);
            }
            let share = V::splat(total.sum().recip());
            for block in row {
                V::load(block).mul(share).store(block);
            }
        }
    }
}

/// Turns the gradient of a softmax's `shares` into that of its input, in place.
pub struct SoftmaxBackward<'a> {
    pub shares: &'a [Block],
    pub width: usize,
    pub gradient: &'a mut [Block],
}

impl Task for SoftmaxBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        for (shares, row) in self
            .shares
            .chunks_exact(width)
            .zip(self.gradient.chunks_exact_mut(width))
        {
            let mut mean = V::splat(0.0);
            for block in 0..width {
                mean = V::load(&shares[block]).mul_add(V::load(&row[block]), mean);
            }
            let mean = V::splat(mean.sum());
            for block in 0..width {
                let centred = V::load(&row[block]).sub(mean);
                centred.mul(V::load(&shares[block])).store(&mut row[block]);
            }
        }
    }
}
