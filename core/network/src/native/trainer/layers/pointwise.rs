//! Layers that keep their input's shape.

use chessmarro_kernels::{
    self as kernels, Activation, Block, LANES, PointwiseBackward, SoftmaxBackward, blocks_for, floats_mut,
};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::trainer::slice::Slice;

/// `activation(norm(input) + addend)`. The backward pass stops at the sum: the norm's own needs the whole batch.
pub struct Pointwise {
    pub width: usize,
    pub norm: Option<usize>,
    pub has_addend: bool,
    pub activation: Activation,
}

impl Layer for Pointwise {
    fn traits(&self) -> Traits {
        Traits {
            inputs_read: (self.norm.is_some() || self.activation == Activation::Mish).into(),
            reads_output: !matches!(self.activation, Activation::None | Activation::Mish),
            is_cheap: !self.has_addend,
            norm: self.norm,
            has_one_gradient: true,
            slice: 0,
        }
    }

    fn forward(&self, slice: &mut Slice, [input, addend, _]: Inputs, out: &mut [Block]) {
        slice.shared.kernel.run(kernels::Pointwise {
            input,
            width: self.width,
            norm: self.norm.map(|norm| slice.shared.norms[norm].terms()),
            addend: self.has_addend.then_some(addend),
            activation: self.activation,
            out,
        });
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs: [input, ..],
            out,
            d_out,
            d_inputs: [d_sum, ..],
        } = operands;
        slice.shared.kernel.run(PointwiseBackward {
            input,
            out,
            width: self.width,
            norm: self.norm.map(|norm| slice.shared.norms[norm].terms()),
            activation: self.activation,
            d_out,
            d_sum,
            norm_sums: self.norm.map_or(&mut [], |norm| &mut slice.norm_sums[norm]),
        });
    }
}

pub struct Softmax {
    pub len: usize,
}

impl Layer for Softmax {
    fn traits(&self) -> Traits {
        Traits {
            reads_output: true,
            ..Traits::default()
        }
    }

    fn forward(&self, slice: &mut Slice, [input, ..]: Inputs, out: &mut [Block]) {
        out.copy_from_slice(input);
        slice.shared.kernel.run(kernels::Softmax {
            rows: out,
            len: self.len,
        });
        // The kernel leaves tiny shares in the padding, which must get no gradient at all.
        for row in floats_mut(out).chunks_mut(blocks_for(self.len) * LANES) {
            row[self.len..].fill(0.0);
        }
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let [gradient, ..] = operands.d_inputs;
        gradient.copy_from_slice(operands.d_out);
        slice.shared.kernel.run(SoftmaxBackward {
            shares: operands.out,
            width: blocks_for(self.len),
            gradient,
        });
    }
}
