//! Weights, laid out once in the order that the kernels read them.

use crate::array::Array;

use chessmarro_kernels::{
    Block, Epilogue, Gemm, Kernel, LANES, LeftMatrix, Numbers, PackRight, Quantize, RightMatrix, RoundRows,
    Tile, blocks_for, floats, floats_mut, transpose,
};

/// Weights that decay has left smaller than this would make denormals, which are slow.
const MIN_WEIGHT: f32 = 1e-20;

/// Values as rows of `len`, each padded to whole blocks.
pub(super) fn padded(values: &[f32], len: usize) -> Vec<Block> {
    let width = blocks_for(len);
    let mut blocks = vec![Block::default(); values.len() / len * width];
    for (row, values) in blocks.chunks_mut(width).zip(values.chunks(len)) {
        floats_mut(row)[..len].copy_from_slice(values);
    }
    blocks
}

/// A layer's weights as `[tap, input, block of outputs]`.
pub(super) struct Weights {
    pub blocks: Vec<Block>,
    pub inputs: usize,
    pub width: usize,
}

impl Weights {
    /// From `[outputs, inputs]` or `[outputs, inputs, rows, columns]`.
    pub fn of(array: &Array) -> Self {
        let (outputs, inputs, taps): (_, _, usize) = (
            array.shape()[0],
            array.shape()[1],
            array.shape()[2..].iter().product(),
        );
        let width = blocks_for(outputs);
        let columns = inputs * taps;
        let mut blocks = vec![Block::default(); columns * width];
        transpose(
            array.values(),
            [outputs, columns],
            [columns, width * LANES],
            floats_mut(&mut blocks),
        );
        for weight in floats_mut(&mut blocks) {
            *weight = if weight.abs() < MIN_WEIGHT { 0.0 } else { *weight };
        }
        if taps > 1 {
            let rows = (0..taps).flat_map(|tap| blocks.chunks(width).skip(tap).step_by(taps));
            blocks = rows.collect::<Vec<_>>().concat();
        }
        Weights {
            blocks,
            inputs,
            width,
        }
    }

    /// The matrix of one of a tile's points.
    fn at_point(&self, tile: Tile, point: usize) -> Vec<Block> {
        let mut matrix = vec![Block::default(); self.inputs * self.width];
        let taps = self.blocks.chunks(matrix.len()).zip(tile.tap_factors(point));
        for (tap, factor) in taps.filter(|&(_, factor)| factor != 0.0) {
            for (sum, weight) in floats_mut(&mut matrix).iter_mut().zip(floats(tap)) {
                *sum += factor * weight;
            }
        }
        matrix
    }

    /// A factor for each input that evens out the rounding between it and its weights. `squares`
    /// has each input's mean square over some positions.
    fn balance(&self, squares: &[f32]) -> Vec<Block> {
        let mut weight_squares = vec![0.0; self.inputs];
        for (row, weights) in self.blocks.chunks(self.width).enumerate() {
            weight_squares[row % self.inputs] +=
                floats(weights).iter().map(|weight| weight * weight).sum::<f32>();
        }
        // An input that calibration never saw move may still do so.
        let floor = |squares: &[f32]| 0.01 * squares.iter().sum::<f32>() / squares.len() as f32 + 1e-12;
        let own_floor = floor(&weight_squares);
        let their_floor = floor(squares);
        let factors = weight_squares
            .iter()
            .zip(squares)
            .map(|(weight_square, theirs)| ((weight_square + own_floor) / (theirs + their_floor)).powf(0.25));
        padded(&factors.collect::<Vec<_>>(), self.inputs)
    }
}

/// What both sides of a layer's products are rounded to.
#[derive(Clone, Copy)]
pub(super) enum Rounding<'a> {
    None,
    Int16,
    /// Balanced by each input's mean square.
    Bytes(&'a [f32]),
}

/// One matrix or, for a 3×3 layer, one for each of a tile's points.
pub(super) struct Matrices {
    blocks: Vec<Block>,
    depth: usize,
    pub input_width: usize,
    pub width: usize,
    format: Format,
}

enum Format {
    Floats,
    Int16,
    Bytes(Quantization),
}

impl Format {
    /// What a product with one of the matrices, of `width` blocks, is told.
    fn numbers(&self, matrix: usize, width: usize) -> Numbers<'_> {
        match self {
            Format::Floats => Numbers::Floats,
            Format::Int16 => Numbers::Int16,
            Format::Bytes(bytes) => Numbers::Bytes {
                terms: &bytes.terms[2 * matrix * width..][..2 * width],
            },
        }
    }
}

struct Quantization {
    balance: Vec<Block>,
    /// The terms of [`Numbers::Bytes`], for each matrix.
    terms: Vec<Block>,
}

impl Matrices {
    pub fn new(weights: &Weights, tile: Option<Tile>, rounding: Rounding, kernel: Kernel) -> Self {
        let width = weights.width;
        let input_width = blocks_for(weights.inputs);
        let count = tile.map_or(1, Tile::points);
        let mut format = match rounding {
            Rounding::None => Format::Floats,
            Rounding::Int16 => Format::Int16,
            Rounding::Bytes(squares) => Format::Bytes(Quantization {
                balance: weights.balance(squares),
                terms: vec![Block::default(); 2 * count * width],
            }),
        };
        let depth = format.numbers(0, width).depth(weights.inputs);
        let mut blocks = vec![Block::default(); count * depth * width];
        for (point, packed) in blocks.chunks_mut(depth * width).enumerate() {
            let of_point = tile.map(|tile| weights.at_point(tile, point));
            let matrix = of_point.as_ref().unwrap_or(&weights.blocks);
            let rounded = match &mut format {
                Format::Bytes(bytes) => Some(bytes.round(point, matrix, width)),
                _ => None,
            };
            kernel.run(PackRight {
                rows: rounded.as_ref().unwrap_or(matrix),
                width,
                numbers: format.numbers(point, width),
                packed,
            });
        }
        Matrices {
            blocks,
            depth,
            input_width,
            width,
            format,
        }
    }

    pub fn size(&self) -> usize {
        size_of_val(self.blocks.as_slice())
    }

    pub fn rounds(&self) -> bool {
        !matches!(self.format, Format::Floats)
    }

    /// If it [`rounds`](Self::rounds), makes `rows` fit to be multiplied: in place, or from `input`.
    pub fn prepare(&self, kernel: Kernel, input: Option<&[Block]>, rows: &mut [Block]) {
        if let Format::Bytes(bytes) = &self.format {
            if let Some(input) = input {
                rows.copy_from_slice(input);
            }
            kernel.run(Quantize {
                rows,
                balance: &bytes.balance,
            });
        } else if let Format::Int16 = self.format {
            kernel.run(RoundRows {
                input,
                width: self.input_width,
                out: rows,
            });
        }
    }

    pub fn multiply(
        &self,
        kernel: Kernel,
        matrix: usize,
        rows: &[Block],
        epilogue: Epilogue,
        out: &mut [Block],
    ) {
        let depth = self.depth;
        let width = self.width;
        let right = RightMatrix {
            blocks: &self.blocks[matrix * depth * width..],
            depth,
            width,
            is_packed: true,
            numbers: self.format.numbers(matrix, width),
        };
        kernel.run(Gemm {
            left: LeftMatrix::rows(floats(rows), self.input_width * LANES),
            right,
            upcoming: None,
            accumulates: false,
            epilogue,
            out,
        });
    }
}

impl Quantization {
    /// A matrix with four inputs' bytes in each lane. Its terms are kept as those of `point`.
    fn round(&mut self, point: usize, matrix: &[Block], width: usize) -> Vec<Block> {
        let outputs = width * LANES;
        let balance = floats(&self.balance);
        let mut balanced = vec![0.0; balance.len() * outputs];
        for ((row, weights), factor) in balanced
            .chunks_mut(outputs)
            .zip(floats(matrix).chunks(outputs))
            .zip(balance)
        {
            for (balanced, weight) in row.iter_mut().zip(weights) {
                *balanced = weight / factor;
            }
        }
        // Without VNNI two neighbouring products are added in 16 bits, so their weights' sum must
        // fit a byte too. Every kernel then gives the same whole numbers.
        let mut steps = vec![MIN_WEIGHT; outputs];
        for (first, second) in balanced.chunks(2 * outputs).map(|pair| pair.split_at(outputs)) {
            for ((step, a), b) in steps.iter_mut().zip(first).zip(second) {
                *step = step.max(a.abs().max(b.abs()).max((a + b).abs()) / 127.0);
            }
        }
        let mut words = vec![0u32; balanced.len() / 4];
        let mut sums = vec![0i32; outputs];
        for (input, row) in balanced.chunks(outputs).enumerate() {
            let words = &mut words[input / 4 * outputs..][..outputs];
            for (((word, sum), weight), step) in words.iter_mut().zip(&mut sums).zip(row).zip(&steps) {
                let byte = (weight / step).round() as i8;
                *word |= u32::from(byte as u8) << (8 * (input % 4));
                *sum -= 128 * i32::from(byte);
            }
        }
        let sums: Vec<_> = sums.into_iter().map(|sum| f32::from_bits(sum as u32)).collect();
        self.terms[2 * point * width..][..2 * width]
            .copy_from_slice(&padded(&[sums, steps].concat(), outputs));
        padded(
            &words.into_iter().map(f32::from_bits).collect::<Vec<_>>(),
            outputs,
        )
    }
}
