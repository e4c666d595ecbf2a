//! Sums along the lines on which chessmen move.

use chessmarro_kernels::{Block, SumAlongLines};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::trainer::slice::Slice;

/// Both are in blocks.
pub struct Lines {
    pub width: usize,
    pub per_piece: usize,
}

impl Lines {
    fn sum(&self, slice: &Slice, boards: &[Block], out: &mut [Block]) {
        slice.shared.kernel.run(SumAlongLines {
            boards,
            occupied: &slice.shared.batch.positions.inputs.occupied()[slice.positions.clone()],
            width: self.width,
            per_piece: self.per_piece,
            out,
        });
    }
}

impl Layer for Lines {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn forward(&self, slice: &mut Slice, [boards, ..]: Inputs, out: &mut [Block]) {
        self.sum(slice, boards, out);
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        self.sum(slice, operands.d_out, operands.d_inputs[0]);
    }
}
