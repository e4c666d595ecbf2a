//! The logits of the legal moves alone, each a product of two rows.

use crate::lanes::{Block, Lanes, Task};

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

/// Adds to the gradients of both sides of [`DotProducts`].
pub struct DotProductsBackward<'a> {
    pub places: &'a [u16],
    pub left: &'a [Block],
    pub shift: u32,
    pub right: &'a [Block],
    pub mask: usize,
    pub width: usize,
    pub d_out: &'a [f32],
    pub d_left: &'a mut [Block],
    pub d_right: &'a mut [Block],
}

impl Task for DotProductsBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        for (&place, &d_out) in self.places.iter().zip(self.d_out) {
            let left = (usize::from(place) >> self.shift) * width;
            let right = (usize::from(place) & self.mask) * width;
            let d_out = V::splat(d_out);
            for block in 0..width {
                let d_left = &mut self.d_left[left + block];
                V::load(&self.right[right + block])
                    .mul_add(d_out, V::load(d_left))
                    .store(d_left);
                let d_right = &mut self.d_right[right + block];
                V::load(&self.left[left + block])
                    .mul_add(d_out, V::load(d_right))
                    .store(d_right);
            }
        }
    }
}
