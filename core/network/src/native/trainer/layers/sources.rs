//! Layers with no input.

use chessmarro_kernels::{Block, ScaleAdd};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::trainer::parameter::ParameterId;
use crate::native::trainer::slice::Slice;

fn cheap() -> Traits {
    Traits {
        is_cheap: true,
        ..Traits::default()
    }
}

pub struct Ratings;

impl Layer for Ratings {
    fn traits(&self) -> Traits {
        cheap()
    }

    fn forward(&self, slice: &mut Slice, _: Inputs, out: &mut [Block]) {
        let ratings = slice
            .shared
            .batch
            .positions
            .ratings
            .as_ref()
            .expect("a batch is packed for its network");
        for (row, &rating) in out.iter_mut().zip(&ratings[slice.positions.clone()]) {
            *row = Block::default();
            row.0[0] = rating;
        }
    }

    fn backward(&self, _: &mut Slice, _: BackwardOperands) {
        unreachable!("ratings do not learn")
    }
}

/// What the frozen stages made of each position.
pub struct FrozenOutput;

impl Layer for FrozenOutput {
    fn traits(&self) -> Traits {
        cheap()
    }

    fn forward(&self, slice: &mut Slice, _: Inputs, out: &mut [Block]) {
        let frozen = slice.shared.frozen.expect("the layer was made for them");
        frozen.load(slice.positions.start, out);
    }

    fn backward(&self, _: &mut Slice, _: BackwardOperands) {
        unreachable!("frozen stages do not learn")
    }
}

/// A learned board, the same for every position.
pub struct SquareOffsets {
    pub offsets: ParameterId,
}

impl Layer for SquareOffsets {
    fn traits(&self) -> Traits {
        cheap()
    }

    fn forward(&self, slice: &mut Slice, _: Inputs, out: &mut [Block]) {
        let offsets = &slice.shared.parameters[self.offsets].values;
        for board in out.chunks_mut(offsets.len()) {
            board.copy_from_slice(offsets);
        }
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let out = &mut slice.gradients[self.offsets];
        for input in operands.d_out.chunks(out.len()) {
            slice.shared.kernel.run(ScaleAdd {
                keep: 1.0,
                factor: 1.0,
                input,
                out,
            });
        }
    }
}
