//! A measure of the machine.

use std::hint::black_box;

use crate::lanes::{LANES, Lanes, Task};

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
