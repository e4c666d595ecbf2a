//! The layer that reads the input's bits. Both ways, it touches only the weights of those that are set.

use chessmarro_kernels::{Block, Epilogue, InputBits, SparseConvolution, SparseConvolutionBackward};

use super::{BackwardOperands, Inputs, Layer, Traits, add_bias_gradient, bias_of};
use crate::native::trainer::parameter::ParameterId;
use crate::native::trainer::products::MatrixSize;
use crate::native::trainer::slice::Slice;

pub struct FirstLayer {
    pub weight: ParameterId,
    pub bias: Option<ParameterId>,
    pub size: MatrixSize,
    /// 0 for a 1×1 kernel, and 1 for 3×3.
    pub radius: usize,
}

impl FirstLayer {
    fn input<'a>(&self, slice: &Slice<'a>) -> InputBits<'a> {
        let planes = self.size.inputs;
        let per_position = 64 * planes.div_ceil(8);
        let bytes = slice.shared.batch.positions.inputs.bytes();
        let bytes = &bytes[slice.positions.start * per_position..slice.positions.end * per_position];
        InputBits {
            bytes,
            planes,
            radius: self.radius,
        }
    }
}

impl Layer for FirstLayer {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn forward(&self, slice: &mut Slice, _: Inputs, out: &mut [Block]) {
        slice.shared.kernel.run(SparseConvolution {
            input: self.input(slice),
            weights: &slice.shared.parameters[self.weight].values,
            width: self.size.width(),
            epilogue: Epilogue {
                bias: bias_of(slice, self.bias),
                ..Epilogue::default()
            },
            out,
        });
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        slice.shared.kernel.run(SparseConvolutionBackward {
            input: self.input(slice),
            d_out: operands.d_out,
            width: self.size.width(),
            d_weights: &mut slice.gradients[self.weight],
        });
        add_bias_gradient(slice, self.bias, operands.d_out);
    }
}
