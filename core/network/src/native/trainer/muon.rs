//! Muon: momentum whose singular values are all pushed towards 1.

use chessmarro_kernels::{Block, Kernel, LANES, ScaleAdd, SumOfSquares, floats_mut};

use super::parameter::Parameter;
use super::products::MatrixSize;
use super::slice::Scratch;
use crate::training::Precision;
use crate::training::muon::{COEFFICIENTS, ITERATIONS, MOMENTUM, UPDATE_SIZE};

/// The momentum of a channel that gets no gradient shrinks for ever, and denormals are slow.
const MIN_MOMENTUM: f32 = 1e-20;

/// One step.
pub(super) struct Muon {
    pub kernel: Kernel,
    pub precision: Precision,
    pub rate: f64,
    pub decay: f64,
    /// What clipping multiplies the gradient by.
    pub gradient_scale: f32,
}

impl Muon {
    /// Leaves the gradient zero.
    pub fn update(&self, parameter: &mut Parameter, gradient: &mut [Block], scratch: &mut Scratch) {
        let kernel = self.kernel;
        let kept = MOMENTUM as f32;
        let fresh = (1.0 - kept) * self.gradient_scale;
        let momentum = &mut parameter.moments[0];
        kernel.run(ScaleAdd {
            keep: kept,
            factor: fresh,
            input: gradient,
            out: momentum,
        });
        for cell in floats_mut(momentum) {
            *cell = if cell.abs() < MIN_MOMENTUM { 0.0 } else { *cell };
        }
        // Nesterov's look ahead.
        kernel.run(ScaleAdd {
            keep: fresh,
            factor: kept,
            input: momentum,
            out: gradient,
        });

        let shape = &parameter.weight.shape;
        self.orthogonalise(gradient, shape[0], scratch);
        let size = UPDATE_SIZE * (shape[1..].iter().product::<usize>() as f64).sqrt();
        kernel.run(ScaleAdd {
            keep: (1.0 - self.rate * self.decay) as f32,
            factor: (-self.rate * size) as f32,
            input: gradient,
            out: &mut parameter.values,
        });
        gradient.fill(Block::default());
    }

    /// `x` has a column for each output. Each round is `x ← x × (a + b·G + c·G²)`, where `G = xᵀ × x`.
    fn orthogonalise(&self, x: &mut [Block], outputs: usize, scratch: &mut Scratch) {
        let kernel = self.kernel;
        let [a, b, c] = COEFFICIENTS.map(|coefficient| coefficient as f32);
        let size = MatrixSize::new(outputs, outputs, self.precision, kernel);
        let Scratch {
            floats,
            pairs,
            matrix,
        } = scratch;
        let [last, gram, polynomial] = floats.split([x.len(), size.blocks(), size.blocks()]);

        let mut squares = 0.0;
        kernel.run(SumOfSquares {
            input: x,
            out: &mut squares,
        });
        let per_norm = squares.sqrt().max(1e-12).recip() as f32;
        floats_mut(x).iter_mut().for_each(|cell| *cell *= per_norm);
        for _ in 0..ITERATIONS {
            last.copy_from_slice(x);
            gram.fill(Block::default());
            size.add_weight_gradient(kernel, last, last, gram, pairs);
            matrix.pack(kernel, size, gram);
            matrix.multiply(kernel, gram, None, polynomial, pairs);
            kernel.run(ScaleAdd {
                keep: c,
                factor: b,
                input: gram,
                out: polynomial,
            });
            for output in 0..outputs {
                floats_mut(polynomial)[output * size.width() * LANES + output] += a;
            }
            matrix.pack(kernel, size, polynomial);
            matrix.multiply(kernel, last, None, x, pairs);
        }
    }
}
