//! Matrix products, in floats or in bytes. Nearly all of a network's time is spent here.

use crate::epilogue::Epilogue;
use crate::lanes::{Block, LANES, Lanes, Task, floats_mut};

/// The rows that pass over all the panels before the next ones start, and so stay in the cache.
const ROWS_AT_ONCE: usize = 64;
/// What is added to a signed byte to make it the unsigned one that the instructions take.
const BYTE_OFFSET: f32 = 128.0;

/// The first block and the width of each panel of a matrix. None is left one block wide, which
/// would need more loads than the processor has for its multiplications.
#[inline(always)]
pub fn panels(width: usize, widest: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut first = 0;
    std::iter::from_fn(move || {
        let left = width - first;
        let taken = if left == widest + 1 {
            left.div_ceil(2)
        } else {
            left.min(widest)
        };
        first += taken;
        (taken > 0).then_some((first - taken, taken))
    })
}

/// The right-hand matrix.
#[derive(Clone, Copy)]
pub struct RightMatrix<'a> {
    pub blocks: &'a [Block],
    /// Its rows. In bytes, each holds four of the matrix's.
    pub depth: usize,
    pub width: usize,
    /// Whether it is laid out panel by panel, or row by row.
    pub is_packed: bool,
    /// In bytes: the sums that cancel the left side's offset, then the columns' steps.
    pub byte_terms: Option<&'a [Block]>,
}

/// `out = epilogue(left × right)`, for as many rows as `out` has.
pub struct Gemm<'a> {
    /// For a right side in bytes, rows that [`Quantize`] has been over.
    pub left: &'a [f32],
    pub left_stride: usize,
    pub right: RightMatrix<'a>,
    pub epilogue: Epilogue<'a>,
    pub out: &'a mut [Block],
}

/// Where a tile's operands are. Strides and lengths are in their elements.
#[derive(Clone, Copy)]
struct TileOperands {
    left: *const f32,
    left_stride: usize,
    right: *const Block,
    right_stride: usize,
    depth: usize,
    byte_terms: *const Block,
    out: *mut Block,
    width: usize,
    /// The next panel comes from memory, a little with each step of each tile of this one.
    ahead: *const u8,
    ahead_step: usize,
}

impl Task for Gemm<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        if self.right.byte_terms.is_some() {
            self.multiply::<V, true>()
        } else {
            self.multiply::<V, false>()
        }
    }
}

impl Gemm<'_> {
    #[inline(always)]
    fn multiply<V: Lanes, const BYTES: bool>(self) {
        let RightMatrix {
            blocks,
            depth,
            width,
            is_packed,
            byte_terms,
        } = self.right;
        let left_stride = self.left_stride;
        let rows = self.out.len() / width;
        let max_rows = V::ROWS[usize::from(BYTES)];
        let byte_terms = byte_terms.unwrap_or_default();
        assert!(
            depth <= left_stride && rows * left_stride <= self.left.len() && depth * width <= blocks.len()
        );
        assert!(!BYTES || byte_terms.len() == 2 * width);
        for start in (0..rows).step_by(ROWS_AT_ONCE) {
            let count = ROWS_AT_ONCE.min(rows - start);
            let left = &self.left[start * left_stride..];
            let out = &mut self.out[start * width..][..count * width];
            for (first, panel) in panels(width, V::PANEL) {
                let right = blocks
                    .as_ptr()
                    .wrapping_add(if is_packed { first * depth } else { first });
                let mut place = TileOperands {
                    left: left.as_ptr(),
                    left_stride,
                    right,
                    right_stride: if is_packed { panel } else { width },
                    depth,
                    byte_terms: byte_terms.as_ptr().wrapping_add(first),
                    out: out.as_mut_ptr().wrapping_add(first),
                    width,
                    ahead: right.wrapping_add(panel * depth).cast(),
                    ahead_step: (panel * size_of::<Block>()).div_ceil(count.div_ceil(max_rows)),
                };
                let mut rows_left = count;
                while rows_left > 0 {
                    // SAFETY: the assertions above show that the operands hold `count` rows and
                    // `depth` steps of this panel, and no tile has more rows than are left.
                    let done = unsafe {
                        match rows_left.min(max_rows) {
                            8.. => tile_of::<V, 8, BYTES>(place, panel),
                            6.. if max_rows == 6 && rows_left != 8 => tile_of::<V, 6, BYTES>(place, panel),
                            4.. => tile_of::<V, 4, BYTES>(place, panel),
                            2.. => tile_of::<V, 2, BYTES>(place, panel),
                            _ => tile_of::<V, 1, BYTES>(place, panel),
                        }
                    };
                    rows_left -= done;
                    place.left = place.left.wrapping_add(done * left_stride);
                    place.out = place.out.wrapping_add(done * width);
                    place.ahead = place.ahead.wrapping_add(depth * place.ahead_step);
                }
            }
            self.epilogue.apply::<V>(None, out, start, width);
        }
    }
}

/// Returns the rows done.
///
/// # Safety
/// As [`tile`], for a panel of one to three blocks.
#[inline(always)]
unsafe fn tile_of<V: Lanes, const ROWS: usize, const BYTES: bool>(
    place: TileOperands,
    panel: usize,
) -> usize {
    // SAFETY: the caller's promise is passed on, with the panel's own width.
    unsafe {
        match panel.min(V::PANEL) {
            3 => tile::<V, ROWS, 3, BYTES>(place),
            2 => tile::<V, ROWS, 2, BYTES>(place),
            _ => tile::<V, ROWS, 1, BYTES>(place),
        }
    }
    ROWS
}

/// One tile of the product, held in registers from start to end.
///
/// # Safety
/// `place` must point at `ROWS` whole rows of the left side and of the result, at `depth` steps of
/// `PANEL` blocks on the right and, in bytes, at both terms of those blocks.
#[inline(always)]
unsafe fn tile<V: Lanes, const ROWS: usize, const PANEL: usize, const BYTES: bool>(mut place: TileOperands) {
    // SAFETY: each offset is within what the caller promises. Nothing reads `ahead`.
    unsafe {
        let mut first = [V::splat(0.0); PANEL];
        for block in 0..PANEL * usize::from(BYTES) {
            first[block] = V::load(&*place.byte_terms.add(block));
        }
        let mut sums = [first; ROWS];
        for step in 0..place.depth {
            let mut right = first;
            for block in 0..PANEL {
                right[block] = V::load(&*place.right.add(step * place.right_stride + block));
            }
            V::prefetch(place.ahead);
            place.ahead = place.ahead.wrapping_add(place.ahead_step);
            for row in 0..ROWS {
                let left = V::splat(*place.left.add(row * place.left_stride + step));
                for block in 0..PANEL {
                    let sum = &mut sums[row][block];
                    *sum = if BYTES {
                        sum.add_byte_products(left, right[block])
                    } else {
                        left.mul_add(right[block], *sum)
                    };
                }
            }
        }
        for row in 0..ROWS {
            for block in 0..PANEL {
                let mut sum = sums[row][block];
                if BYTES {
                    let row_step = V::splat(*place.left.add((row + 1) * place.left_stride - 1));
                    sum = sum
                        .whole_to_float()
                        .mul(row_step)
                        .mul(V::load(&*place.byte_terms.add(place.width + block)));
                }
                sum.store(&mut *place.out.add(row * place.width + block));
            }
        }
    }
}

/// Rounds each row, times `balance`, to bytes with a step of its own. The bytes take the row's
/// first quarter, and the step its last float.
pub struct Quantize<'a> {
    pub rows: &'a mut [Block],
    pub balance: &'a [Block],
}

impl Task for Quantize<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.balance.len();
        for row in self.rows.chunks_exact_mut(width) {
            let mut high = V::splat(1e-20);
            let mut low = V::splat(0.0);
            for block in 0..width {
                let x = V::load(&row[block]).mul(V::load(&self.balance[block]));
                high = high.max(x);
                low = low.min(x);
            }
            let largest = high.max(V::splat(0.0).sub(low)).highest();
            let per_step = V::splat(127.0 / largest);
            for block in 0..width {
                let x = V::load(&row[block]).mul(V::load(&self.balance[block]));
                let bytes = x.mul_add(per_step, V::splat(BYTE_OFFSET)).to_bytes();
                floats_mut(row)[4 * block..][..4].copy_from_slice(&bytes);
            }
            row[width - 1].0[LANES - 1] = largest * (1.0 / 127.0);
        }
    }
}
