//! The policy heads. They work out the legal moves' logits alone, some 30 of the 4096.

use chessmarro_kernels::{Block, DotProducts, DotProductsBackward, LANES, floats, floats_mut};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::step::cell_of;
use crate::native::trainer::parameter::ParameterId;
use crate::native::trainer::slice::Slice;

/// Room for a position's legal moves. A game reaches 218 at most, and a board full of queens 271.
pub const MAX_MOVES: usize = 272;

/// Each position's row in the slice, and where its legal moves' logits are among the 4096.
fn legal_moves<'a>(slice: &Slice<'a>) -> impl Iterator<Item = (usize, &'a [u16])> + use<'a> {
    let inputs = &slice.shared.batch.positions.inputs;
    slice
        .positions
        .clone()
        .map(|position| inputs.legal_logits(position))
        .enumerate()
}

fn row_of(logits: &mut [Block], row: usize) -> &mut [f32] {
    floats_mut(&mut logits[row * MAX_MOVES / LANES..][..MAX_MOVES / LANES])
}

/// A move's logit is its from-square's query times its to-square's key.
pub struct PairLogits {
    pub width: usize,
}

impl Layer for PairLogits {
    fn traits(&self) -> Traits {
        Traits {
            inputs_read: 2,
            ..Traits::default()
        }
    }

    fn forward(&self, slice: &mut Slice, [queries, keys, _]: Inputs, out: &mut [Block]) {
        let width = self.width;
        for (row, places) in legal_moves(slice) {
            let board = row * 64 * width..;
            slice.shared.kernel.run(DotProducts {
                places,
                left: &queries[board.clone()],
                shift: 6,
                right: &keys[board],
                mask: 63,
                width,
                out: row_of(out, row),
            });
        }
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs: [queries, keys, _],
            d_out,
            d_inputs: [d_queries, d_keys, _],
            ..
        } = operands;
        let width = self.width;
        d_queries.fill(Block::default());
        d_keys.fill(Block::default());
        for (row, places) in legal_moves(slice) {
            let board = row * 64 * width..;
            slice.shared.kernel.run(DotProductsBackward {
                places,
                left: &queries[board.clone()],
                shift: 6,
                right: &keys[board.clone()],
                mask: 63,
                width,
                d_out: &floats(d_out)[row * MAX_MOVES..],
                d_left: &mut d_queries[board.clone()],
                d_right: &mut d_keys[board],
            });
        }
    }
}

/// A move's logit comes from its own row of a linear layer.
pub struct RowLogits {
    pub weight: ParameterId,
    pub bias: ParameterId,
    pub width: usize,
}

impl Layer for RowLogits {
    fn traits(&self) -> Traits {
        Traits {
            inputs_read: 1,
            ..Traits::default()
        }
    }

    fn forward(&self, slice: &mut Slice, [input, ..]: Inputs, out: &mut [Block]) {
        let width = self.width;
        let parameters = slice.shared.parameters;
        let biases = floats(&parameters[self.bias].values);
        for (row, places) in legal_moves(slice) {
            let out = row_of(out, row);
            let left = &parameters[self.weight].values;
            slice.shared.kernel.run(DotProducts {
                places,
                left,
                shift: 0,
                right: &input[row * width..],
                mask: 0,
                width,
                out,
            });
            for (logit, &place) in out.iter_mut().zip(places) {
                *logit += biases[usize::from(place)];
            }
        }
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs: [input, ..],
            d_out,
            d_inputs: [d_input, ..],
            ..
        } = operands;
        let width = self.width;
        d_input.fill(Block::default());
        for (row, places) in legal_moves(slice) {
            let d_out = &floats(d_out)[row * MAX_MOVES..];
            slice.shared.kernel.run(DotProductsBackward {
                places,
                left: &slice.shared.parameters[self.weight].values,
                shift: 0,
                right: &input[row * width..],
                mask: 0,
                width,
                d_out,
                d_left: &mut slice.gradients[self.weight],
                d_right: &mut d_input[row * width..],
            });
            let d_biases = floats_mut(&mut slice.gradients[self.bias]);
            for (d_logit, &place) in d_out.iter().zip(places) {
                d_biases[usize::from(place)] += d_logit;
            }
        }
    }
}

/// A move's logit is a cell of a board, which has a channel for each kind of move.
pub struct CellLogits {
    pub width: usize,
}

impl Layer for CellLogits {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn forward(&self, slice: &mut Slice, [boards, ..]: Inputs, out: &mut [Block]) {
        for (row, places) in legal_moves(slice) {
            let board = floats(&boards[row * 64 * self.width..]);
            for (logit, &place) in row_of(out, row).iter_mut().zip(places) {
                *logit = board[cell_of(place, self.width)];
            }
        }
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let [d_boards, ..] = operands.d_inputs;
        d_boards.fill(Block::default());
        for (row, places) in legal_moves(slice) {
            let d_board = floats_mut(&mut d_boards[row * 64 * self.width..]);
            for (d_logit, &place) in floats(operands.d_out)[row * MAX_MOVES..].iter().zip(places) {
                d_board[cell_of(place, self.width)] += d_logit;
            }
        }
    }
}
