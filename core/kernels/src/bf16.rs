//! Lays out the sides of a product, and saved activations, in bf16.
//!
//! A lane holds a pair of numbers. Along a row, each lane of one block is paired with the same lane of the
//! next, which takes no shuffle. The halves of an odd last block are paired with one another.

use crate::lanes::{Block, Lanes, Task};

/// Fills half as many blocks, rounded up, from which [`Widen`] restores them.
pub struct Narrow<'a> {
    pub floats: &'a [Block],
    pub pairs: &'a mut [Block],
}

impl Task for Narrow<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let (twos, odd) = self.floats.as_chunks();
        for ([low, high], pair) in twos.iter().zip(&mut *self.pairs) {
            V::load(low).pair(V::load(high)).store(pair);
        }
        if let [last] = odd {
            V::load(last)
                .pair(V::splat(0.0))
                .store(&mut self.pairs[twos.len()]);
        }
    }
}

pub struct Widen<'a> {
    pub pairs: &'a [Block],
    pub floats: &'a mut [Block],
}

impl Task for Widen<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let (twos, odd) = self.floats.as_chunks_mut();
        for ([low, high], pair) in twos.iter_mut().zip(self.pairs) {
            V::load(pair).low_of_pair().store(low);
            V::load(pair).high_of_pair().store(high);
        }
        if let [last] = odd {
            V::load(&self.pairs[twos.len()]).low_of_pair().store(last);
        }
    }
}

/// The left side of a product along its rows. Each row of `pairs` has half the blocks, rounded up.
pub struct PairColumns<'a> {
    pub rows: &'a [Block],
    pub width: usize,
    pub pairs: &'a mut [Block],
}

impl Task for PairColumns<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        if width.is_multiple_of(2) {
            return Narrow {
                floats: self.rows,
                pairs: self.pairs,
            }
            .run::<V>();
        }
        for (row, pairs) in self
            .rows
            .chunks_exact(width)
            .zip(self.pairs.chunks_exact_mut(width.div_ceil(2)))
        {
            Narrow {
                floats: &row[..width - 1],
                pairs,
            }
            .run::<V>();
            let last = V::load(&row[width - 1]);
            last.pair(last.upper_half()).store(&mut pairs[width / 2]);
        }
    }
}

/// Either side of a product down its columns: each row is paired with the next, or the last with zeros.
pub struct PairRows<'a> {
    pub rows: &'a [Block],
    pub width: usize,
    pub pairs: &'a mut [Block],
}

impl Task for PairRows<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let whole = self.rows.len() / (2 * width);
        for column in 0..width {
            for row in 0..whole {
                let low = V::load(&self.rows[2 * row * width + column]);
                let high = V::load(&self.rows[(2 * row + 1) * width + column]);
                low.pair(high).store(&mut self.pairs[row * width + column]);
            }
            if let Some(last) = self.rows.get(2 * whole * width + column) {
                V::load(last)
                    .pair(V::splat(0.0))
                    .store(&mut self.pairs[whole * width + column]);
            }
        }
    }
}
