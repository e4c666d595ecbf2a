//! What optimisers do to long lists of numbers.

use crate::lanes::{Block, Lanes, Task, floats, floats_mut};

/// The moments of a weight that gets no gradient shrink for ever, and denormals are slow.
const MIN_MOMENT: f32 = 1e-30;

/// `out = keep × out + factor × input`.
pub struct ScaleAdd<'a> {
    pub keep: f32,
    pub factor: f32,
    pub input: &'a [Block],
    pub out: &'a mut [Block],
}

impl Task for ScaleAdd<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let keep = V::splat(self.keep);
        let factor = V::splat(self.factor);
        for (out, input) in self.out.iter_mut().zip(self.input) {
            V::load(input).mul_add(factor, V::load(out).mul(keep)).store(out);
        }
    }
}

/// Adds `term` to `sum`, and leaves it zero.
pub struct MoveInto<'a> {
    pub term: &'a mut [Block],
    pub sum: &'a mut [Block],
}

impl Task for MoveInto<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (sum, term) in self.sum.iter_mut().zip(self.term) {
            V::load(sum).add(V::load(term)).store(sum);
            V::splat(0.0).store(term);
        }
    }
}

pub struct SumOfSquares<'a> {
    pub input: &'a [Block],
    pub out: &'a mut f64,
}

impl Task for SumOfSquares<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        *self.out = 0.0;
        // Short runs in 32 bits lose no digits that matter.
        for run in self.input.chunks(64) {
            let mut sum = V::splat(0.0);
            for block in run {
                sum = V::load(block).mul_add(V::load(block), sum);
            }
            *self.out += f64::from(sum.sum());
        }
    }
}

/// One step of AdamW, as PyTorch takes it.
pub struct AdamW<'a> {
    pub weights: &'a mut [Block],
    pub gradient: &'a [Block],
    /// What clipping multiplies the gradient by.
    pub gradient_scale: f32,
    pub moments: [&'a mut [Block]; 2],
    pub betas: [f32; 2],
    /// `1 − beta` to the power of the steps taken, for each moment.
    pub corrections: [f32; 2],
    pub epsilon: f32,
    pub rate: f32,
    pub decay: f32,
}

impl Task for AdamW<'_> {
    /// The compiler vectorises this loop for the instruction set.
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let weights = floats_mut(self.weights);
        let gradient = &floats(self.gradient)[..weights.len()];
        let [first, second] = self.moments;
        let first = &mut floats_mut(first)[..weights.len()];
        let second = &mut floats_mut(second)[..weights.len()];
        let keep = 1.0 - self.rate * self.decay;
        let step = self.rate / self.corrections[0];
        let per_correction = self.corrections[1].sqrt().recip();
        for i in 0..weights.len() {
            let gradient = gradient[i] * self.gradient_scale;
            let mean = self.betas[0] * first[i] + (1.0 - self.betas[0]) * gradient;
            let square = self.betas[1] * second[i] + (1.0 - self.betas[1]) * gradient * gradient;
            weights[i] = keep * weights[i] - step * mean / (square.sqrt() * per_correction + self.epsilon);
            first[i] = if mean.abs() < MIN_MOMENT { 0.0 } else { mean };
            second[i] = if square < MIN_MOMENT { 0.0 } else { square };
        }
    }
}
