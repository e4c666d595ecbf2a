//! Between a board, which is held square by square, and a long row that goes channel by channel.

use chessmarro_kernels::{Block, LANES, blocks_for, floats, floats_mut, transpose};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::trainer::slice::Slice;

pub struct Reshape {
    /// The rows and columns of a position, before.
    size: [usize; 2],
    /// Those of the rows, before and after.
    strides: [usize; 2],
}

impl Reshape {
    pub fn flattening(channels: usize) -> Self {
        Reshape {
            size: [64, channels],
            strides: [blocks_for(channels) * LANES, 64],
        }
    }

    pub fn to_board(channels: usize) -> Self {
        Reshape::flattening(channels).inverse()
    }

    fn inverse(&self) -> Self {
        Reshape {
            size: [self.size[1], self.size[0]],
            strides: [self.strides[1], self.strides[0]],
        }
    }

    fn apply(&self, input: &[Block], out: &mut [Block]) {
        transpose(floats(input), self.size, self.strides, floats_mut(out));
    }
}

impl Layer for Reshape {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn forward(&self, _: &mut Slice, [input, ..]: Inputs, out: &mut [Block]) {
        self.apply(input, out);
    }

    fn backward(&self, _: &mut Slice, operands: BackwardOperands) {
        self.inverse().apply(operands.d_out, operands.d_inputs[0]);
    }
}
