//! Muon: momentum whose singular values are all pushed towards 1.

use chessmarro_kernels::{Block, Kernel, LANES, ScaleAdd, SumOfSquares, floats_mut};

use super::parameter::Parameter;
use super::products::MatrixSize;
use super::slice::Scratch;
use crate::precision::Precision;
use crate::training::muon::{COEFFICIENTS, ITERATIONS, MOMENTUM, UPDATE_SIZE};

/// The momentum of a channel that gets no gradient shrinks for ever, and denormals are slow.
const MIN_MOMENTUM: f32 = 1e-20;

/// One step.
pub(super) struct Muon {
    pub kernel: Kernel,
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
        let size = UPDATE_SIZE * (shape[1..].iter().product::<usize>().max(shape[0]) as f64).sqrt();
        kernel.run(ScaleAdd {
            keep: (1.0 - self.rate * self.decay) as f32,
            factor: (-self.rate * size) as f32,
            input: gradient,
            out: &mut parameter.values,
        });
        gradient.fill(Block::default());
    }

    /// `x` has a column for each output. Each round is `x ← x × Q`, with `Q = a + b·G + c·G²` and `G = xᵀ × x`.
    ///
    /// A 3×3 kernel's `x` is nine times as tall as it is wide. So the rounds follow `G ← Q × G × Q` instead, and `x` is
    /// multiplied by all the `Q` at the end. That needs 32 bits, since it squares the small singular values.
    fn orthogonalise(&self, x: &mut [Block], outputs: usize, scratch: &mut Scratch) {
        let kernel = self.kernel;
        let [a, b, c] = COEFFICIENTS.map(|coefficient| coefficient as f32);
        let size = MatrixSize::new(outputs, outputs, Precision::Fp32, kernel);
        let Scratch {
            floats,
            for_products,
            matrix,
        } = scratch;
        let square = size.blocks();
        let [first_x, gram, factor, product, spare] = floats.split([x.len(), square, square, square, square]);
        let add_to_diagonal = |matrix: &mut [Block], term: f32| {
            floats_mut(matrix)
                .iter_mut()
                .step_by(size.width() * LANES + 1)
                .take(outputs)
                .for_each(|cell| *cell += term);
        };

        let mut squares = 0.0;
        kernel.run(SumOfSquares {
            input: x,
            out: &mut squares,
        });
        first_x.fill(Block::default());
        kernel.run(ScaleAdd {
            keep: 0.0,
            factor: squares.sqrt().max(1e-12).recip() as f32,
            input: x,
            out: first_x,
        });
        gram.fill(Block::default());
        size.add_weight_gradient(kernel, first_x, first_x, gram, for_products);
        product.fill(Block::default());
        add_to_diagonal(product, 1.0);
        for _ in 0..ITERATIONS {
            matrix.pack(kernel, size, gram);
            matrix.multiply(kernel, gram, None, factor, for_products);
            kernel.run(ScaleAdd {
                keep: c,
                factor: b,
                input: gram,
                out: factor,
            });
            add_to_diagonal(factor, a);
            matrix.multiply(kernel, factor, None, spare, for_products);
            matrix.pack(kernel, size, factor);
            matrix.multiply(kernel, spare, None, gram, for_products);
            spare.copy_from_slice(product);
            matrix.multiply(kernel, spare, None, product, for_products);
        }
        matrix.pack(kernel, size, product);
        matrix.multiply(kernel, first_x, None, x, for_products);
    }
}
