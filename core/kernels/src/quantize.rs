//! Rounds the left side of a product to bytes.

use crate::lanes::{Block, LANES, Lanes, Task, floats_mut};

/// What is added to a signed byte to make it the unsigned one that the instructions take.
const BYTE_OFFSET: f32 = 128.0;

/// Rounds each row, times `balance`, to bytes with a step of its own. The bytes take the row's
/// first quarter, and the step its last float.
pub struct Quantize<'a> {
    pub rows: &'a mut [Block],
    pub balance: &'a [Block],
}

impl Task for Quantize<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.balance.len();
        for row in self.rows.chunks_exact_mut(width) {
            let mut high = V::splat(1e-20);
            let mut low = V::splat(0.0);
            for block in 0..width {
                let x = V::load(&row[block]).mul(V::load(&self.balance[block]));
                high = high.max(x);
                low = low.min(x);
            }
            let largest = high.max(V::splat(0.0).sub(low)).highest();
            let per_step = V::splat(127.0 / largest);
            for block in 0..width {
                let x = V::load(&row[block]).mul(V::load(&self.balance[block]));
                let bytes = x.mul_add(per_step, V::splat(BYTE_OFFSET)).to_bytes();
                floats_mut(row)[4 * block..][..4].copy_from_slice(&bytes);
            }
            row[width - 1].0[LANES - 1] = largest * (1.0 / 127.0);
        }
    }
}
