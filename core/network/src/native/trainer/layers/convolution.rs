//! A 3×3 convolution, by Winograd's large tile in all three of its products.
//!
//! The weights' gradient is added up at the tile's points, and collected into the nine taps once in a phase.

use chessmarro_kernels::{
    Block, Epilogue, Gemm, InputTransform, InputTransformBackward, Kernel, LeftMatrix, Numbers,
    OutputTransform, OutputTransformBackward, RightMatrix, Tile,
};

use super::dense::transpose_matrices;
use super::{BackwardOperands, Inputs, Layer, Traits, add_bias_gradient, bias_of};
use crate::native::trainer::parameter::{Parameter, ParameterId};
use crate::native::trainer::products::{MatrixSize, PackedMatrix};
use crate::native::trainer::slice::{Scratch, Slice};

const TILE: Tile = Tile::Four;
const POINTS: usize = 36;
const TAPS: usize = 9;
/// A wider layer has more weights to read for each slice, and so asks for a position with each so many channels.
const CHANNELS_PER_POSITION: usize = 4;
const MAX_SLICE: usize = 32;

pub struct Convolution {
    weight: ParameterId,
    bias: Option<ParameterId>,
    size: MatrixSize,
    /// `[point, tap]`: what each tap adds to each point.
    tap_factors: [[f32; TAPS]; POINTS],
    matrices: Vec<PackedMatrix>,
    /// Empty if the input needs no gradient.
    transposed: Vec<PackedMatrix>,
}

impl Convolution {
    pub fn new(
        weight: ParameterId,
        bias: Option<ParameterId>,
        size: MatrixSize,
        passes_gradient: bool,
    ) -> Self {
        let matrices = || (0..POINTS).map(|_| PackedMatrix::default()).collect();
        Convolution {
            weight,
            bias,
            size,
            tap_factors: std::array::from_fn(|point| TILE.tap_factors(point)),
            matrices: matrices(),
            transposed: if passes_gradient { matrices() } else { Vec::new() },
        }
    }

    /// The rows of each point's matrix, and the blocks from one point to the next. An odd number of those
    /// keeps the points from all falling in the same cache sets.
    fn layout(&self, slice: &Slice) -> (usize, usize) {
        let rows = slice.positions.len() * TILE.per_board();
        (rows, (rows * self.size.width().max(self.size.input_width())) | 1)
    }
}

/// `out = factors × matrices`, where each of `count` matrices is taken as one long row.
fn combine(
    kernel: Kernel,
    factors: LeftMatrix,
    matrices: &[Block],
    count: usize,
    accumulates: bool,
    out: &mut [Block],
) {
    let width = matrices.len() / count;
    let right = RightMatrix {
        blocks: matrices,
        depth: count,
        width,
        is_packed: false,
        numbers: Numbers::Floats,
    };
    kernel.run(Gemm {
        left: factors,
        right,
        upcoming: None,
        accumulates,
        epilogue: Epilogue::default(),
        out,
    });
}

impl Layer for Convolution {
    fn traits(&self) -> Traits {
        let slice = (self.size.outputs / CHANNELS_PER_POSITION)
            .next_power_of_two()
            .min(MAX_SLICE);
        Traits {
            inputs_read: 1,
            slice,
            ..Traits::default()
        }
    }

    fn load_weights(&mut self, kernel: Kernel, parameters: &[Parameter], scratch: &mut Scratch) {
        let taps = parameters[self.weight].values.as_slice();
        let back = self.size.transposed();
        let [transposed_taps, at_point] = scratch
            .floats
            .split([TAPS * back.blocks(), self.size.blocks().max(back.blocks())]);
        transpose_matrices(self.size, taps, transposed_taps);
        for (matrices, size, taps) in [
            (&mut self.matrices, self.size, taps),
            (&mut self.transposed, back, transposed_taps),
        ] {
            let at_point = &mut at_point[..size.blocks()];
            for (matrix, factors) in matrices.iter_mut().zip(&self.tap_factors) {
                combine(
                    kernel,
                    LeftMatrix::rows(factors, TAPS),
                    taps,
                    TAPS,
                    false,
                    at_point,
                );
                matrix.pack(kernel, size, at_point);
            }
        }
    }

    fn forward(&self, slice: &mut Slice, [boards, ..]: Inputs, out: &mut [Block]) {
        let kernel = slice.shared.kernel;
        let input_width = self.size.input_width();
        let width = self.size.width();
        let (rows, stride) = self.layout(slice);
        let epilogue = Epilogue {
            bias: bias_of(slice, self.bias),
            ..Epilogue::default()
        };
        let Scratch {
            floats, for_products, ..
        } = slice.scratch;
        // Each product goes where the point before it was just read from, which is still in the cache.
        let points = floats.take((POINTS + 1) * stride);
        kernel.run(InputTransform {
            tile: TILE,
            boards,
            width: input_width,
            points: &mut points[stride..],
            stride,
        });
        for (point, matrix) in self.matrices.iter().enumerate() {
            let (products, inputs) = points[point * stride..].split_at_mut(stride);
            matrix.multiply(
                kernel,
                &inputs[..rows * input_width],
                None,
                &mut products[..rows * width],
                for_products,
            );
        }
        kernel.run(OutputTransform {
            tile: TILE,
            points,
            stride,
            width,
            epilogue,
            boards: out,
        });
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs: [boards, ..],
            d_out,
            d_inputs: [d_boards, ..],
            ..
        } = operands;
        let kernel = slice.shared.kernel;
        let input_width = self.size.input_width();
        let width = self.size.width();
        let (rows, stride) = self.layout(slice);
        add_bias_gradient(slice, self.bias, d_out);
        let Scratch {
            floats, for_products, ..
        } = slice.scratch;
        let [points, d_products] = floats.split([POINTS * stride; 2]);
        kernel.run(InputTransform {
            tile: TILE,
            boards,
            width: input_width,
            points,
            stride,
        });
        kernel.run(OutputTransformBackward {
            boards: d_out,
            width,
            points: d_products,
            stride,
        });
        let d_matrices = slice.accumulator.take(POINTS * self.size.blocks());
        for (point, d_matrix) in d_matrices.chunks_mut(self.size.blocks()).enumerate() {
            let inputs = &mut points[point * stride..][..rows * input_width];
            let d_products = &d_products[point * stride..][..rows * width];
            self.size
                .add_weight_gradient(kernel, inputs, d_products, d_matrix, for_products);
            // The inputs' gradient takes their place.
            if let Some(transposed) = self.transposed.get(point) {
                transposed.multiply(kernel, d_products, None, inputs, for_products);
            }
        }
        kernel.run(InputTransformBackward {
            points,
            stride,
            width: input_width,
            boards: d_boards,
        });
    }

    fn finish_backward(&self, slice: &mut Slice) {
        let d_matrices = slice.accumulator.take(POINTS * self.size.blocks());
        let factors = LeftMatrix::columns(self.tap_factors.as_flattened(), TAPS);
        combine(
            slice.shared.kernel,
            factors,
            d_matrices,
            POINTS,
            true,
            &mut slice.gradients[self.weight],
        );
        d_matrices.fill(Block::default());
    }
}
