//! A linear layer, or a 1×1 convolution: one matrix for every row.

use chessmarro_kernels::{Block, Kernel, LANES, floats, floats_mut, transpose};

use super::{BackwardOperands, Inputs, Layer, Traits, add_bias_gradient, bias_of};
use crate::array::Array;
use crate::native::matrix::{Weights, padded};
use crate::native::shape::Shape;
use crate::native::trainer::parameter::{Parameter, ParameterId};
use crate::native::trainer::products::{MatrixSize, PackedMatrix};
use crate::native::trainer::slice::{Scratch, Slice};
use crate::precision::Precision;

/// A linear layer has one row for a position, and so asks for one more position with each so many weights.
const WEIGHTS_PER_POSITION: usize = 16_384;
const MAX_SLICE: usize = 32;

pub struct Dense {
    weights: Source,
    size: MatrixSize,
    slice: usize,
    matrix: PackedMatrix,
    /// Only if the input needs a gradient.
    transposed: Option<PackedMatrix>,
}

enum Source {
    Learned {
        weight: ParameterId,
        bias: Option<ParameterId>,
    },
    Constant {
        matrix: Vec<Block>,
        bias: Vec<Block>,
    },
}

impl Dense {
    pub fn new(
        weight: ParameterId,
        bias: Option<ParameterId>,
        size: MatrixSize,
        shape: Shape,
        passes_gradient: bool,
    ) -> Self {
        let slice = (size.inputs * size.outputs / WEIGHTS_PER_POSITION).next_power_of_two();
        Dense {
            weights: Source::Learned { weight, bias },
            size,
            slice: if shape.is_board() { 0 } else { slice.min(MAX_SLICE) },
            matrix: PackedMatrix::default(),
            transposed: passes_gradient.then(PackedMatrix::default),
        }
    }

    /// `matrix` is `[outputs, inputs]`.
    pub fn constant(matrix: &Array, bias: f32, kernel: Kernel) -> Self {
        let size = MatrixSize::new(matrix.shape()[1], matrix.shape()[0], Precision::Fp32, kernel);
        Dense {
            weights: Source::Constant {
                matrix: Weights::of(matrix).blocks,
                bias: padded(&vec![bias; size.outputs], size.outputs),
            },
            size,
            slice: 0,
            matrix: PackedMatrix::default(),
            transposed: Some(PackedMatrix::default()),
        }
    }
}

/// From matrices of this size, with a row for each input, to ones with a row for each output.
pub(super) fn transpose_matrices(size: MatrixSize, matrices: &[Block], out: &mut [Block]) {
    let strides = [size.width() * LANES, size.input_width() * LANES];
    transpose(
        floats(matrices),
        [size.inputs, size.outputs],
        strides,
        floats_mut(out),
    );
}

impl Layer for Dense {
    fn traits(&self) -> Traits {
        let learns = matches!(self.weights, Source::Learned { .. });
        Traits {
            inputs_read: learns.into(),
            slice: self.slice,
            ..Traits::default()
        }
    }

    fn load_weights(&mut self, kernel: Kernel, parameters: &[Parameter], scratch: &mut Scratch) {
        let rows = match &self.weights {
            Source::Learned { weight, .. } => &parameters[*weight].values,
            Source::Constant { matrix, .. } => matrix,
        };
        self.matrix.pack(kernel, self.size, rows);
        if let Some(transposed) = &mut self.transposed {
            let columns = scratch.floats.take(self.size.transposed().blocks());
            transpose_matrices(self.size, rows, columns);
            transposed.pack(kernel, self.size.transposed(), columns);
        }
    }

    fn forward(&self, slice: &mut Slice, [input, ..]: Inputs, out: &mut [Block]) {
        let bias = match &self.weights {
            Source::Learned { bias, .. } => bias_of(slice, *bias),
            Source::Constant { bias, .. } => Some(bias.as_slice()),
        };
        self.matrix.multiply(
            slice.shared.kernel,
            input,
            bias,
            out,
            &mut slice.scratch.for_products,
        );
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs: [input, ..],
            d_out,
            d_inputs: [d_input, ..],
            ..
        } = operands;
        let kernel = slice.shared.kernel;
        if let Source::Learned { weight, bias } = self.weights {
            let d_weights = &mut slice.gradients[weight];
            self.size
                .add_weight_gradient(kernel, input, d_out, d_weights, &mut slice.scratch.for_products);
            add_bias_gradient(slice, bias, d_out);
        }
        if let Some(transposed) = &self.transposed {
            transposed.multiply(kernel, d_out, None, d_input, &mut slice.scratch.for_products);
        }
    }
}
