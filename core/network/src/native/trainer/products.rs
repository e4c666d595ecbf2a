//! The matrix products of a layer, in floats, bf16 or int16. Sums are always in 32 bits.

use chessmarro_kernels::{
    Block, Epilogue, Gemm, Kernel, LANES, LeftMatrix, Numbers, PackRight, PairColumns, PairRows, RightMatrix,
    RoundColumns, RoundRows, Upcoming, blocks_for, floats,
};

use super::buffer::Buffer;
use crate::precision::Precision;

/// The rows that a weight's gradient takes in at a time, so that they stay in the first-level cache.
const ROWS_AT_ONCE: usize = 128;
/// An estimate of the narrowest side at which int16 saves more than its rounding costs.
const MIN_INT16_SIDE: usize = 2 * LANES;

/// What a thread lends to each of its products.
#[derive(Default)]
pub(super) struct ProductMemory {
    /// The sides, in 16 bits.
    rounded: Buffer,
    pub upcoming: Upcoming,
}

/// A weight matrix's size, and how it is multiplied.
#[derive(Clone, Copy, Default)]
pub(super) struct MatrixSize {
    pub inputs: usize,
    pub outputs: usize,
    numbers: Numbers<'static>,
}

impl MatrixSize {
    pub fn new(inputs: usize, outputs: usize, precision: Precision, kernel: Kernel) -> Self {
        let numbers = match inputs.min(outputs) {
            _ if precision != Precision::Bf16 => Numbers::Floats,
            LANES.. if kernel.multiplies_bf16() => Numbers::Bf16,
            MIN_INT16_SIDE.. if kernel.gains_from_int16() => Numbers::Int16,
            _ => Numbers::Floats,
        };
        MatrixSize {
            inputs,
            outputs,
            numbers,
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

    /// The steps of a product with the matrix.
    fn depth(self) -> usize {
        self.numbers.depth(self.inputs)
    }

    /// `d_weights += transpose(input) × d_out`.
    pub fn add_weight_gradient(
        self,
        kernel: Kernel,
        input: &[Block],
        d_out: &[Block],
        d_weights: &mut [Block],
        memory: &mut ProductMemory,
    ) {
        let input_width = self.input_width();
        let width = self.width();
        let in_pairs = !matches!(self.numbers, Numbers::Floats);
        let in_int16 = matches!(self.numbers, Numbers::Int16);
        let at_once = if in_pairs { 2 * ROWS_AT_ONCE } else { ROWS_AT_ONCE };
        for (mut input, mut d_out) in input
            .chunks(at_once * input_width)
            .zip(d_out.chunks(at_once * width))
        {
            let mut depth = d_out.len() / width;
            if in_pairs {
                depth = depth.div_ceil(2) + usize::from(in_int16);
                let [left, right] = memory.rounded.split([depth * input_width, depth * width]);
                for (rows, width, pairs) in [(input, input_width, &mut *left), (d_out, width, right)] {
                    if in_int16 {
                        kernel.run(RoundColumns { rows, width, pairs });
                    } else {
                        kernel.run(PairRows { rows, width, pairs });
                    }
                }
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
                    numbers: self.numbers,
                },
                upcoming: Some(&mut memory.upcoming),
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
            numbers: size.numbers,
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
        memory: &mut ProductMemory,
    ) {
        let size = self.size;
        let input_width = size.input_width();
        let width = size.width();
        let right = RightMatrix {
            blocks: self.blocks.read(size.depth() * width),
            depth: size.depth(),
            width,
            is_packed: true,
            numbers: size.numbers,
        };
        let epilogue = Epilogue {
            bias,
            ..Epilogue::default()
        };
        for (rows, out) in rows
            .chunks(ROWS_AT_ONCE * input_width)
            .zip(out.chunks_mut(ROWS_AT_ONCE * width))
        {
            let left = match size.numbers {
                Numbers::Bf16 => {
                    let pair_width = input_width.div_ceil(2);
                    let pairs = memory.rounded.take(out.len() / width * pair_width);
                    kernel.run(PairColumns {
                        rows,
                        width: input_width,
                        pairs,
                    });
                    LeftMatrix::rows(floats(pairs), pair_width * LANES)
                }
                Numbers::Int16 => {
                    let rounded = memory.rounded.take(rows.len());
                    kernel.run(RoundRows {
                        input: Some(rows),
                        width: input_width,
                        out: rounded,
                    });
                    LeftMatrix::rows(floats(rounded), input_width * LANES)
                }
                _ => LeftMatrix::rows(floats(rows), input_width * LANES),
            };
            kernel.run(Gemm {
                left,
                right,
                upcoming: Some(&mut memory.upcoming),
                accumulates: false,
                epilogue,
                out,
            });
        }
    }
}
