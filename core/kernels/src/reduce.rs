//! Sums over rows, and a measure of the machine.

use std::hint::black_box;

use crate::functions::exp;
use crate::lanes::{Block, LANES, Lanes, Task};

pub struct BoardMean<'a> {
    pub boards: &'a [Block],
    pub width: usize,
    pub out: &'a mut [Block],
}

impl Task for BoardMean<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        for (board, out) in self
            .boards
            .chunks_exact(64 * width)
            .zip(self.out.chunks_exact_mut(width))
        {
            for block in 0..width {
                let mut sums = [V::splat(0.0); 4];
                for square in (0..64).step_by(4) {
                    for chain in 0..4 {
                        sums[chain] = sums[chain].add(V::load(&board[(square + chain) * width + block]));
                    }
                }
                sums[0]
                    .add(sums[1])
                    .add(sums[2].add(sums[3]))
                    .mul(V::splat(1.0 / 64.0))
                    .store(&mut out[block]);
            }
        }
    }
}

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

/// For each of `places`, the product of row `place >> shift` on the left with row `place & mask` on the right.
pub struct DotProducts<'a> {
    pub places: &'a [u16],
    pub left: &'a [Block],
    pub shift: u32,
    pub right: &'a [Block],
    pub mask: usize,
    pub width: usize,
    pub out: &'a mut [f32],
}

impl Task for DotProducts<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        for (&place, out) in self.places.iter().zip(self.out) {
            let left = &self.left[(usize::from(place) >> self.shift) * width..][..width];
            let right = &self.right[(usize::from(place) & self.mask) * width..][..width];
            let mut sum = V::splat(0.0);
            for block in 0..width {
                sum = V::load(&left[block]).mul_add(V::load(&right[block]), sum);
            }
            *out = sum.sum();
        }
    }
}

/// Multiplies and adds in registers alone, and counts how often.
pub struct PeakRate<'a>(pub &'a mut u64);

impl Task for PeakRate<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        const ROUNDS: usize = 1 << 16;
        let chains = V::ROWS[0] * V::PANEL;
        let factor = V::splat(black_box(0.5));
        let term = V::splat(black_box(1.0));
        let mut sums = [term; 24];
        for chain in 0..chains {
            sums[chain] = V::splat(black_box(chain as f32));
        }
        for _ in 0..ROUNDS {
            for chain in 0..chains {
                sums[chain] = sums[chain].mul_add(factor, term);
            }
        }
        for chain in 0..chains {
            black_box(sums[chain].sum());
        }
        *self.0 += (ROUNDS * chains * LANES) as u64;
    }
}
