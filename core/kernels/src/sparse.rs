//! The first layer. Its input is bits, mostly zero, so it only adds up the weights of those that are set.

use crate::epilogue::Epilogue;
use crate::lanes::{Block, Lanes, Task};

/// The most input planes, which sizes an array on the stack.
const MAX_PLANES: usize = 80;

pub struct SparseConvolution<'a> {
    /// `[position, square, byte]`, with a bit for each plane.
    pub bytes: &'a [u8],
    pub planes: usize,
    /// 0 for a 1×1 kernel, and 1 for 3×3.
    pub radius: usize,
    /// `[tap, plane, block]`.
    pub weights: &'a [Block],
    pub width: usize,
    pub epilogue: Epilogue<'a>,
    pub out: &'a mut [Block],
}

impl Task for SparseConvolution<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let planes = self.planes;
        let square_bytes = planes.div_ceil(8);
        let radius = self.radius;
        let width = self.width;
        let mut squares = [0u128; 64];
        let mut rows = [0u32; 9 * MAX_PLANES];
        for (position, bytes) in self.bytes.chunks_exact(64 * square_bytes).enumerate() {
            for square in 0..64 {
                // Reading a whole word, with the next squares' bytes in it, beats copying a few.
                let from = (square * square_bytes).min(bytes.len() - 16);
                let word = u128::from_le_bytes(*bytes[from..].first_chunk().expect("sixteen are left"));
                squares[square] = word >> (8 * (square * square_bytes - from)) & ((1 << planes) - 1);
            }
            let out = &mut self.out[position * 64 * width..][..64 * width];
            for square in 0..64 {
                let mut count = 0;
                for tap in 0..(2 * radius + 1).pow(2) {
                    let y = (square / 8 + tap / 3).wrapping_sub(radius);
                    let x = (square % 8 + tap % 3).wrapping_sub(radius);
                    let mut bits = if y < 8 && x < 8 { squares[8 * y + x] } else { 0 };
                    while bits != 0 {
                        rows[count] = ((tap * planes + bits.trailing_zeros() as usize) * width) as u32;
                        count += 1;
                        bits &= bits - 1;
                    }
                }
                let rows = &rows[..count];
                let out = &mut out[square * width..][..width];
                let mut done = 0;
                while done < width {
                    let weights = &self.weights[done..];
                    let out = &mut out[done..];
                    done += match out.len() {
                        8.. if V::PANEL > 1 => add_rows::<V, 8>(weights, rows, out),
                        4.. => add_rows::<V, 4>(weights, rows, out),
                        2.. => add_rows::<V, 2>(weights, rows, out),
                        _ => add_rows::<V, 1>(weights, rows, out),
                    };
                }
            }
            self.epilogue.apply::<V>(None, out, 64 * position, width);
        }
    }
}

/// Returns the blocks done.
#[inline(always)]
fn add_rows<V: Lanes, const BLOCKS: usize>(weights: &[Block], rows: &[u32], out: &mut [Block]) -> usize {
    let mut sums = [V::splat(0.0); BLOCKS];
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
