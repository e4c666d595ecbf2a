//! Attention among the squares, one head of one position at a time, so that all of it stays in the nearest
//! cache. The backward pass works the shares out again, which is quicker than saving them.

use chessmarro_kernels::{
    Block, Broadcast, Epilogue, Gemm, Kernel, LANES, LeftMatrix, Numbers, RightMatrix, ScaleAdd, Softmax,
    SoftmaxBackward, blocks_for, floats, floats_mut, transpose,
};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::graph;
use crate::native::step::Shape;
use crate::native::trainer::parameter::ParameterId;
use crate::native::trainer::slice::Slice;

/// The blocks of a row with a cell for each square, and of 64 such rows.
const SQUARES: usize = 64 / LANES;
const PAIRS: usize = 64 * SQUARES;

pub struct Attention {
    biases: ParameterId,
    shape: Shape,
    head_len: usize,
    /// The scale in every cell of the widest row that it multiplies.
    scale: Vec<Block>,
}

/// One head of one position.
#[derive(Clone, Copy)]
struct Head {
    kernel: Kernel,
    number: usize,
    len: usize,
    /// Where its channels of the first square are, in the floats of a slice's boards.
    start: usize,
    /// The floats from one square to the next.
    stride: usize,
}

impl Head {
    fn width(self) -> usize {
        blocks_for(self.len)
    }

    /// Copies its channels to 64 rows of their own.
    fn gather(self, boards: &[Block], rows: &mut [Block]) {
        let width = self.width();
        for (square, row) in rows.chunks_exact_mut(width).enumerate() {
            let start = self.start + square * self.stride;
            if self.len == LANES {
                row[0] = boards[start / LANES];
            } else {
                row[width - 1] = Block::default();
                floats_mut(row)[..self.len].copy_from_slice(&floats(boards)[start..][..self.len]);
            }
        }
    }

    fn scatter(self, rows: &[Block], boards: &mut [Block]) {
        for (square, row) in rows.chunks_exact(self.width()).enumerate() {
            let start = self.start + square * self.stride;
            if self.len == LANES {
                boards[start / LANES] = row[0];
            } else {
                floats_mut(boards)[start..][..self.len].copy_from_slice(&floats(row)[..self.len]);
            }
        }
    }

    /// For each pair of squares, the first one's row on the left times the second one's on the right.
    fn pair_products(
        self,
        left: &[Block],
        right: &[Block],
        columns: &mut [Block],
        epilogue: Epilogue,
        out: &mut [Block],
    ) {
        let stride = self.width() * LANES;
        transpose(floats(right), [64, self.len], [stride, 64], floats_mut(columns));
        let right = RightMatrix {
            blocks: columns,
            depth: self.len,
            width: SQUARES,
            is_packed: false,
            numbers: Numbers::Floats,
        };
        self.kernel.run(Gemm {
            left: LeftMatrix::rows(floats(left), stride),
            right,
            accumulates: false,
            epilogue,
            out,
        });
    }

    /// For each square, the sum of all the squares' rows by its 64 factors.
    fn mix(self, factors: LeftMatrix, rows: &[Block], epilogue: Epilogue, out: &mut [Block]) {
        let right = RightMatrix {
            blocks: rows,
            depth: 64,
            width: self.width(),
            is_packed: false,
            numbers: Numbers::Floats,
        };
        self.kernel.run(Gemm {
            left: factors,
            right,
            accumulates: false,
            epilogue,
            out,
        });
    }
}

impl Attention {
    pub fn new(attention: &graph::Attention, biases: ParameterId, shape: Shape) -> Self {
        let scale = vec![Block([attention.scale(); LANES]); SQUARES.max(blocks_for(attention.head_len))];
        Attention {
            biases,
            shape,
            head_len: attention.head_len,
            scale,
        }
    }

    fn heads(&self, slice: &Slice) -> impl Iterator<Item = Head> + use<> {
        let kernel = slice.shared.kernel;
        let len = self.head_len;
        let stride = self.shape.width() * LANES;
        let heads = self.shape.len() / len;
        (0..slice.positions.len() * heads).map(move |count| {
            let number = count % heads;
            Head {
                kernel,
                number,
                len,
                start: count / heads * 64 * stride + number * len,
                stride,
            }
        })
    }

    /// The heads fill every channel, but not the padding.
    fn clear_padding(&self, boards: &mut [Block]) {
        if !self.shape.len().is_multiple_of(LANES) {
            boards.fill(Block::default());
        }
    }

    fn scaled(&self) -> Epilogue<'_> {
        let scale = Some(Broadcast {
            blocks: &self.scale,
            per_position: 0,
            per_square: 0,
        });
        Epilogue {
            scale,
            ..Epilogue::default()
        }
    }

    /// How much each square attends to each other one.
    fn shares(
        &self,
        head: Head,
        biases: &[Block],
        [queries, keys]: [&[Block]; 2],
        columns: &mut [Block],
        out: &mut [Block],
    ) {
        let addend = Some(Broadcast {
            blocks: &biases[head.number * PAIRS..],
            per_position: 0,
            per_square: SQUARES,
        });
        head.pair_products(
            queries,
            keys,
            columns,
            Epilogue {
                addend,
                is_board: true,
                ..self.scaled()
            },
            out,
        );
        head.kernel.run(Softmax { rows: out, len: 64 });
    }
}

impl Layer for Attention {
    fn traits(&self) -> Traits {
        Traits {
            inputs_read: 3,
            ..Traits::default()
        }
    }

    fn forward(&self, slice: &mut Slice, inputs: Inputs, out: &mut [Block]) {
        let biases = &slice.shared.parameters[self.biases].values;
        let heads = self.heads(slice);
        let rows = 64 * blocks_for(self.head_len);
        let [queries, keys, values, result, columns, shares] =
            slice
                .scratch
                .floats
                .split([rows, rows, rows, rows, self.head_len * SQUARES, PAIRS]);
        self.clear_padding(out);
        for head in heads {
            head.gather(inputs[0], queries);
            head.gather(inputs[1], keys);
            head.gather(inputs[2], values);
            self.shares(head, biases, [queries, keys], columns, shares);
            head.mix(
                LeftMatrix::rows(floats(shares), 64),
                values,
                Epilogue::default(),
                result,
            );
            head.scatter(result, out);
        }
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs,
            d_out,
            d_inputs: [d_queries, d_keys, d_values],
            ..
        } = operands;
        let biases = &slice.shared.parameters[self.biases].values;
        let heads = self.heads(slice);
        let rows = 64 * blocks_for(self.head_len);
        let [queries, keys, values, d_mixed, result, columns, shares, d_logits] =
            slice.scratch.floats.split([
                rows,
                rows,
                rows,
                rows,
                rows,
                self.head_len * SQUARES,
                PAIRS,
                PAIRS,
            ]);
        for gradient in [&mut *d_queries, d_keys, d_values] {
            self.clear_padding(gradient);
        }
        for head in heads {
            head.gather(inputs[0], queries);
            head.gather(inputs[1], keys);
            head.gather(inputs[2], values);
            head.gather(d_out, d_mixed);
            self.shares(head, biases, [queries, keys], columns, shares);
            head.mix(
                LeftMatrix::columns(floats(shares), 64),
                d_mixed,
                Epilogue::default(),
                result,
            );
            head.scatter(result, d_values);

            head.pair_products(d_mixed, values, columns, Epilogue::default(), d_logits);
            head.kernel.run(SoftmaxBackward {
                shares,
                width: SQUARES,
                gradient: d_logits,
            });
            let d_biases = &mut slice.gradients[self.biases][head.number * PAIRS..];
            head.kernel.run(ScaleAdd {
                keep: 1.0,
                factor: 1.0,
                input: d_logits,
                out: d_biases,
            });
            head.mix(
                LeftMatrix::rows(floats(d_logits), 64),
                keys,
                self.scaled(),
                result,
            );
            head.scatter(result, d_queries);
            head.mix(
                LeftMatrix::columns(floats(d_logits), 64),
                queries,
                self.scaled(),
                result,
            );
            head.scatter(result, d_keys);
        }
    }
}
