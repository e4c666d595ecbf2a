//! The matrix products of a layer, in floats or in pairs of bf16. Sums are always in floats.

use chessmarro_kernels::{
    Block, Epilogue, Gemm, Kernel, LANES, LeftMatrix, Numbers, PackRight, PairColumns, PairRows, RightMatrix,
    blocks_for, floats,
};

use super::buffer::Buffer;
use crate::precision::Precision;

/// The rows that a weight's gradient takes in at a time, so that they stay in the first-level cache.
const ROWS_AT_ONCE: usize = 128;

/// A weight matrix's size, and how it is multiplied.
#[derive(Clone, Copy, Default)]
pub(super) struct MatrixSize {
    pub inputs: usize,
    pub outputs: usize,
    in_pairs: bool,
}

impl MatrixSize {
    /// Pairs pay only where both sides fill a block.
    pub fn new(inputs: usize, outputs: usize, precision: Precision, kernel: Kernel) -> Self {
        let in_pairs =
            precision == Precision::Bf16 && kernel.multiplies_pairs() && inputs.min(outputs) >= LANES;
        MatrixSize {
            inputs,
            outputs,
            in_pairs,
        }
    }

    pub fn transposed(self) -> Self {
        MatrixSize {
            inputs: self.outputs,
            outputs: self.inputs,
            ..self
        }
    }

    pub fn input_width(self) -> usize {
        blocks_for(self.inputs)
    }

    pub fn width(self) -> usize {
        blocks_for(self.outputs)
    }

    /// The matrix has a row for each input.
    pub fn blocks(self) -> usize {
        self.inputs * self.width()
    }

    fn numbers(self) -> Numbers<'static> {
        if self.in_pairs {
            Numbers::Pairs
        } else {
            Numbers::Floats
        }
    }

    /// The steps of a product with the matrix.
    fn depth(self) -> usize {
        if self.in_pairs {
            self.input_width() * LANES / 2
        } else {
            self.inputs
        }
    }

    /// `d_weights += transpose(input) × d_out`.
    pub fn add_weight_gradient(
        self,
        kernel: Kernel,
        input: &[Block],
        d_out: &[Block],
        d_weights: &mut [Block],
        pairs: &mut Buffer,
    ) {
        let input_width = self.input_width();
        let width = self.width();
        let at_once = if self.in_pairs {
            2 * ROWS_AT_ONCE
        } else {
            ROWS_AT_ONCE
        };
        for (mut input, mut d_out) in input
            .chunks(at_once * input_width)
            .zip(d_out.chunks(at_once * width))
        {
            let mut depth = d_out.len() / width;
            if self.in_pairs {
                depth = depth.div_ceil(2);
                let [left, right] = pairs.split([depth * input_width, depth * width]);
                kernel.run(PairRows {
                    rows: input,
                    width: input_width,
                    pairs: left,
                });
                kernel.run(PairRows {
                    rows: d_out,
                    width,
                    pairs: right,
                });
                input = left;
                d_out = right;
            }
            kernel.run(Gemm {
                left: LeftMatrix::columns(floats(input), input_width * LANES),
                right: RightMatrix {
                    blocks: d_out,
                    depth,
                    width,
                    is_packed: false,
                    numbers: self.numbers(),
                },
                accumulates: true,
                epilogue: Epilogue::default(),
                out: d_weights,
            });
        }
    }
}

/// A copy of a matrix, laid out to be the right side of products.
#[derive(Default)]
pub(super) struct PackedMatrix {
    size: MatrixSize,
    blocks: Buffer,
}

impl PackedMatrix {
    pub fn pack(&mut self, kernel: Kernel, size: MatrixSize, rows: &[Block]) {
        self.size = size;
        kernel.run(PackRight {
            rows,
            width: size.width(),
            in_pairs: size.in_pairs,
            packed: self.blocks.take(size.depth() * size.width()),
        });
    }

    /// `out = rows × self + bias`.
    pub fn multiply(
        &self,
        kernel: Kernel,
        rows: &[Block],
        bias: Option<&[Block]>,
        out: &mut [Block],
        pairs: &mut Buffer,
    ) {
        let size = self.size;
        let input_width = size.input_width();
        let width = size.width();
        let right = RightMatrix {
            blocks: self.blocks.read(size.depth() * width),
            depth: size.depth(),
            width,
            is_packed: true,
            numbers: size.numbers(),
        };
        let epilogue = Epilogue {
            bias,
            ..Epilogue::default()
        };
        for (rows, out) in rows
            .chunks(ROWS_AT_ONCE * input_width)
            .zip(out.chunks_mut(ROWS_AT_ONCE * width))
        {
            let left = if size.in_pairs {
                let pair_width = input_width.div_ceil(2);
                let pairs = pairs.take(out.len() / width * pair_width);
                kernel.run(PairColumns {
                    rows,
                    width: input_width,
                    pairs,
                });
                LeftMatrix::rows(floats(pairs), pair_width * LANES)
            } else {
                LeftMatrix::rows(floats(rows), input_width * LANES)
            };
            kernel.run(Gemm {
                left,
                right,
                accumulates: false,
                epilogue,
                out,
            });
        }
    }
}
