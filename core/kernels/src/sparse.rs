//! The first layer. Its input is bits, mostly zero, so it only adds up the weights of those that are set.

use crate::epilogue::Epilogue;
use crate::lanes::{Block, Lanes, Task};

/// Planes are taken so many at a time, as the bits of one number for each square.
const GROUP: usize = u128::BITS as usize;

/// Some positions, and how far the layer looks from a square.
#[derive(Clone, Copy)]
pub struct InputBits<'a> {
    /// `[position, square, byte]`, with a bit for each plane.
    pub bytes: &'a [u8],
    pub planes: usize,
    /// 0 for a 1×1 kernel, and 1 for 3×3.
    pub radius: usize,
}

impl InputBits<'_> {
    #[inline(always)]
    fn positions(&self) -> usize {
        self.bytes.len() / (64 * self.planes.div_ceil(8))
    }

    /// Reads the group of planes that begins at `first`.
    #[inline(always)]
    fn read(&self, position: usize, first: usize, squares: &mut [u128; 64]) {
        let square_bytes = self.planes.div_ceil(8);
        let bytes = &self.bytes[position * 64 * square_bytes..][..64 * square_bytes];
        let in_group = u128::MAX >> (first + GROUP).saturating_sub(self.planes);
        for square in 0..64 {
            // Reading a whole word, with the next squares' bytes in it, beats copying a few.
            let start = square * square_bytes + first / 8;
            let from = start.min(bytes.len() - 16);
            let word = u128::from_le_bytes(*bytes[from..].first_chunk().expect("sixteen are left"));
            squares[square] = word >> (8 * (start - from)) & in_group;
        }
    }

    /// Where the rows of weights start that a square's output is the sum of, counted from the group's first.
    #[inline(always)]
    fn rows_of<'r>(
        &self,
        squares: &[u128; 64],
        square: usize,
        width: usize,
        rows: &'r mut [u32],
    ) -> &'r [u32] {
        let mut count = 0;
        for tap in 0..(2 * self.radius + 1).pow(2) {
            let y = (square / 8 + tap / 3).wrapping_sub(self.radius);
            let x = (square % 8 + tap % 3).wrapping_sub(self.radius);
            let mut bits = if y < 8 && x < 8 { squares[8 * y + x] } else { 0 };
            while bits != 0 {
                rows[count] = ((tap * self.planes + bits.trailing_zeros() as usize) * width) as u32;
                count += 1;
                bits &= bits - 1;
            }
        }
        &rows[..count]
    }
}

pub struct SparseConvolution<'a> {
    pub input: InputBits<'a>,
    /// `[tap, plane, block]`.
    pub weights: &'a [Block],
    pub width: usize,
    pub epilogue: Epilogue<'a>,
    pub out: &'a mut [Block],
}

impl Task for SparseConvolution<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let mut squares = [0; 64];
        let mut rows = [0; 9 * GROUP];
        for position in 0..self.input.positions() {
            let out = &mut self.out[position * 64 * width..][..64 * width];
            for first in (0..self.input.planes).step_by(GROUP) {
                self.input.read(position, first, &mut squares);
                let adds = first > 0;
                for square in 0..64 {
                    let rows = self.input.rows_of(&squares, square, width, &mut rows);
                    let out = &mut out[square * width..][..width];
                    let mut done = 0;
                    while done < width {
                        let weights = &self.weights[first * width + done..];
                        let out = &mut out[done..];
                        done += match out.len() {
                            8.. if V::PANEL > 1 => add_rows::<V, 8>(weights, rows, adds, out),
                            6.. if V::PANEL > 1 => add_rows::<V, 6>(weights, rows, adds, out),
                            4.. => add_rows::<V, 4>(weights, rows, adds, out),
                            2.. => add_rows::<V, 2>(weights, rows, adds, out),
                            _ => add_rows::<V, 1>(weights, rows, adds, out),
                        };
                    }
                }
            }
            self.epilogue.apply::<V>(None, out, 64 * position, width);
        }
    }
}

/// `adds` keeps what `out` holds. Returns the blocks done.
#[inline(always)]
fn add_rows<V: Lanes, const BLOCKS: usize>(
    weights: &[Block],
    rows: &[u32],
    adds: bool,
    out: &mut [Block],
) -> usize {
    let mut sums = [V::splat(0.0); BLOCKS];
    if adds {
        for block in 0..BLOCKS {
            sums[block] = V::load(&out[block]);
        }
    }
    for &row in rows {
        let weights = &weights[row as usize..][..BLOCKS];
        for block in 0..BLOCKS {
            sums[block] = sums[block].add(V::load(&weights[block]));
        }
    }
    for block in 0..BLOCKS {
        sums[block].store(&mut out[block]);
    }
    BLOCKS
}

/// Adds each square's gradient to that of the weights which it was the sum of.
pub struct SparseConvolutionBackward<'a> {
    pub input: InputBits<'a>,
    pub d_out: &'a [Block],
    pub width: usize,
    pub d_weights: &'a mut [Block],
}

impl Task for SparseConvolutionBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let mut squares = [0; 64];
        let mut rows = [0; 9 * GROUP];
        for position in 0..self.input.positions() {
            for first in (0..self.input.planes).step_by(GROUP) {
                self.input.read(position, first, &mut squares);
                for square in 0..64 {
                    let rows = self.input.rows_of(&squares, square, width, &mut rows);
                    let d_out = &self.d_out[(position * 64 + square) * width..][..width];
                    let mut done = 0;
                    while done < width {
                        let d_weights = &mut self.d_weights[first * width + done..];
                        let d_out = &d_out[done..];
                        done += match d_out.len() {
                            8.. if V::PANEL > 1 => add_to_rows::<V, 8>(d_out, rows, d_weights),
                            6.. if V::PANEL > 1 => add_to_rows::<V, 6>(d_out, rows, d_weights),
                            4.. => add_to_rows::<V, 4>(d_out, rows, d_weights),
                            2.. => add_to_rows::<V, 2>(d_out, rows, d_weights),
                            _ => add_to_rows::<V, 1>(d_out, rows, d_weights),
                        };
                    }
                }
            }
        }
    }
}

/// Returns the blocks done.
#[inline(always)]
fn add_to_rows<V: Lanes, const BLOCKS: usize>(
    d_out: &[Block],
    rows: &[u32],
    d_weights: &mut [Block],
) -> usize {
    let mut terms = [V::splat(0.0); BLOCKS];
    for block in 0..BLOCKS {
        terms[block] = V::load(&d_out[block]);
    }
    for &row in rows {
        let sums = &mut d_weights[row as usize..][..BLOCKS];
        for block in 0..BLOCKS {
            V::load(&sums[block]).add(terms[block]).store(&mut sums[block]);
        }
    }
    BLOCKS
}
