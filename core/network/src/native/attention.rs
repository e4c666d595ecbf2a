//! Attention among the squares, one head of one position at a time, so that all of it stays in the nearest cache.

use chessmarro_kernels::{
    Block, Broadcast, Epilogue, Gemm, Kernel, LANES, LeftMatrix, Numbers, RightMatrix, Softmax, blocks_for,
    floats, floats_mut, transpose,
};

use super::shape::Shape;
use crate::graph;

/// The blocks of a row with a cell for each square, and of 64 such rows.
pub const SQUARES: usize = 64 / LANES;
pub const PAIRS: usize = 64 * SQUARES;

pub struct Attention {
    shape: Shape,
    pub head_len: usize,
    /// The scale in every cell of the widest row that it multiplies.
    scale: Vec<Block>,
}

/// One head of one position.
#[derive(Clone, Copy)]
pub struct Head {
    pub kernel: Kernel,
    pub number: usize,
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
    pub fn gather(self, boards: &[Block], rows: &mut [Block]) {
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

    pub fn scatter(self, rows: &[Block], boards: &mut [Block]) {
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
    pub fn pair_products(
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
            upcoming: None,
            accumulates: false,
            epilogue,
            out,
        });
    }

    /// For each square, the sum of all the squares' rows by its 64 factors.
    pub fn mix(self, factors: LeftMatrix, rows: &[Block], epilogue: Epilogue, out: &mut [Block]) {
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
            upcoming: None,
            accumulates: false,
            epilogue,
            out,
        });
    }
}

impl Attention {
    pub fn new(attention: &graph::Attention, shape: Shape) -> Self {
        let scale = vec![Block([attention.scale(); LANES]); SQUARES.max(blocks_for(attention.head_len))];
        Attention {
            shape,
            head_len: attention.head_len,
            scale,
        }
    }

    pub fn heads(&self, kernel: Kernel, positions: usize) -> impl Iterator<Item = Head> + use<> {
        let len = self.head_len;
        let stride = self.shape.width() * LANES;
        let heads = self.shape.len() / len;
        (0..positions * heads).map(move |count| {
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
    pub fn clear_padding(&self, boards: &mut [Block]) {
        if !self.shape.len().is_multiple_of(LANES) {
            boards.fill(Block::default());
        }
    }

    pub fn scaled(&self) -> Epilogue<'_> {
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
    pub fn shares(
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

    fn scratch_parts(&self) -> [usize; 6] {
        let rows = 64 * blocks_for(self.head_len);
        [rows, rows, rows, rows, self.head_len * SQUARES, PAIRS]
    }

    pub fn scratch_len(&self) -> usize {
        self.scratch_parts().iter().sum()
    }

    /// `inputs` are the queries, keys and values.
    pub fn forward(
        &self,
        kernel: Kernel,
        biases: &[Block],
        inputs: [&[Block]; 3],
        mut scratch: &mut [Block],
        out: &mut [Block],
    ) {
        let [queries, keys, values, result, columns, shares] = self
            .scratch_parts()
            .map(|len| scratch.split_off_mut(..len).expect("it has their sum"));
        self.clear_padding(out);
        for head in self.heads(kernel, out.len() / self.shape.blocks()) {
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
}
