//! Sums over rows.

use crate::lanes::{Block, Lanes, Task};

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

/// The rows that a kernel goes down one column at a time, with that column's terms in registers.
pub(crate) const BAND: usize = 64;

/// Adds up rows as wide as `sums`, each cell times that of `factors` if there are any.
pub struct SumRows<'a> {
    pub rows: &'a [Block],
    pub factors: Option<&'a [Block]>,
    pub sums: &'a mut [Block],
}

impl Task for SumRows<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.sums.len();
        for (number, band) in self.rows.chunks(BAND * width).enumerate() {
            for column in 0..width {
                let mut sum = V::splat(0.0);
                for at in (column..band.len()).step_by(width) {
                    let x = V::load(&band[at]);
                    sum = match self.factors {
                        Some(factors) => x.mul_add(V::load(&factors[number * BAND * width + at]), sum),
                        None => x.add(sum),
                    };
                }
                sum.add(V::load(&self.sums[column])).store(&mut self.sums[column]);
            }
        }
    }
}
