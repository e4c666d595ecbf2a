//! Layers between a board and one row for the whole of it.

use chessmarro_kernels::{
    self as kernels, ApplyEpilogue, Block, Broadcast, Epilogue, Kernel, SumRows, floats_mut,
};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::trainer::slice::Slice;

/// Fills each board with its row.
fn spread(rows: &[Block], width: usize, boards: &mut [Block]) {
    for (row, board) in rows.chunks(width).zip(boards.chunks_mut(64 * width)) {
        for square in board.chunks_mut(width) {
            square.copy_from_slice(row);
        }
    }
}

/// Adds up each board's squares, times those of `factors` if there are any.
fn sum_squares(
    kernel: Kernel,
    boards: &[Block],
    factors: Option<&[Block]>,
    width: usize,
    rows: &mut [Block],
) {
    rows.fill(Block::default());
    for (position, sums) in rows.chunks_mut(width).enumerate() {
        let board = position * 64 * width..(position + 1) * 64 * width;
        kernel.run(SumRows {
            rows: &boards[board.clone()],
            factors: factors.map(|factors| &factors[board]),
            sums,
        });
    }
}

pub struct BoardMean {
    pub width: usize,
}

impl Layer for BoardMean {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn forward(&self, slice: &mut Slice, [boards, ..]: Inputs, out: &mut [Block]) {
        slice.shared.kernel.run(kernels::BoardMean {
            boards,
            width: self.width,
            out,
        });
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let shares = slice.scratch.floats.take(operands.d_out.len());
        shares.copy_from_slice(operands.d_out);
        floats_mut(shares).iter_mut().for_each(|share| *share /= 64.0);
        spread(shares, self.width, operands.d_inputs[0]);
    }
}

/// The same row on every square.
pub struct Spread {
    pub width: usize,
}

impl Layer for Spread {
    fn traits(&self) -> Traits {
        Traits {
            is_cheap: true,
            ..Traits::default()
        }
    }

    fn forward(&self, _: &mut Slice, [rows, ..]: Inputs, out: &mut [Block]) {
        spread(rows, self.width, out);
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        sum_squares(
            slice.shared.kernel,
            operands.d_out,
            None,
            self.width,
            operands.d_inputs[0],
        );
    }
}

/// A board times a row.
pub struct Gate {
    pub width: usize,
}

impl Gate {
    fn multiply(&self, kernel: Kernel, input: &[Block], rows: &[Block], out: &mut [Block]) {
        let scale = Some(Broadcast {
            blocks: rows,
            per_position: self.width,
            per_square: 0,
        });
        let epilogue = Epilogue {
            scale,
            is_board: true,
            ..Epilogue::default()
        };
        kernel.run(ApplyEpilogue {
            input,
            width: self.width,
            epilogue,
            out,
        });
    }
}

impl Layer for Gate {
    fn traits(&self) -> Traits {
        Traits {
            inputs_read: 2,
            ..Traits::default()
        }
    }

    fn forward(&self, slice: &mut Slice, [boards, rows, _]: Inputs, out: &mut [Block]) {
        self.multiply(slice.shared.kernel, boards, rows, out);
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs: [boards, rows, _],
            d_out,
            d_inputs: [d_boards, d_rows, _],
            ..
        } = operands;
        self.multiply(slice.shared.kernel, d_out, rows, d_boards);
        sum_squares(slice.shared.kernel, d_out, Some(boards), self.width, d_rows);
    }
}
