//! Matrix products, in floats, bf16, int16 or bytes. Nearly all of a network's time is spent here.

use crate::epilogue::Epilogue;
use crate::lanes::{Block, LANES, Lanes, Task};
use crate::upcoming::{BYTES_PER_STEP, Upcoming};

/// The rows that pass over all the panels before the next ones start, and so stay in the cache.
const ROWS_AT_ONCE: usize = 64;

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

/// What a lane of each side holds. Those that hold several numbers cover as many steps of the depth.
#[derive(Clone, Copy, Default)]
pub enum Numbers<'a> {
    #[default]
    Floats,
    /// Two.
    Bf16,
    /// Two, but the last row of the depth holds [the steps](crate::RoundRows).
    Int16,
    /// Four bytes, on the left from [`Quantize`](crate::Quantize). The terms are the sums that cancel the
    /// left side's offset, then the columns' steps.
    Bytes { terms: &'a [Block] },
}

/// [`Numbers`], as a constant for the inner loop.
const FLOATS: u8 = 0;
const BF16: u8 = 1;
const INT16: u8 = 2;
const BYTES: u8 = 3;

impl Numbers<'_> {
    /// The rows of lanes that so many inputs take on the right side of a product along rows.
    pub fn depth(self, inputs: usize) -> usize {
        let padded = inputs.next_multiple_of(LANES);
        match self {
            Numbers::Floats => inputs,
            Numbers::Bf16 => padded / 2,
            Numbers::Int16 => padded / 2 + 1,
            Numbers::Bytes { .. } => padded / 4,
        }
    }
}

#[derive(Clone, Copy)]
pub struct LeftMatrix<'a> {
    values: &'a [f32],
    row_stride: usize,
    column_stride: usize,
}

impl<'a> LeftMatrix<'a> {
    /// Rows that start `stride` floats apart.
    #[inline]
    pub fn rows(values: &'a [f32], stride: usize) -> Self {
        LeftMatrix {
            values,
            row_stride: stride,
            column_stride: 1,
        }
    }

    /// The transpose of that.
    #[inline]
    pub fn columns(values: &'a [f32], stride: usize) -> Self {
        LeftMatrix {
            values,
            row_stride: 1,
            column_stride: stride,
        }
    }
}

#[derive(Clone, Copy)]
pub struct RightMatrix<'a> {
    pub blocks: &'a [Block],
    /// Its rows of lanes, at least one.
    pub depth: usize,
    pub width: usize,
    /// Whether it is laid out panel by panel, or row by row.
    pub is_packed: bool,
    pub numbers: Numbers<'a>,
}

/// `out = epilogue(left × right)`, for as many rows as `out` has.
pub struct Gemm<'a> {
    pub left: LeftMatrix<'a>,
    pub right: RightMatrix<'a>,
    /// Whether the product is added to what `out` holds. Not for bytes.
    pub accumulates: bool,
    pub epilogue: Epilogue<'a>,
    pub out: &'a mut [Block],
    /// What to fetch meanwhile. With none, it fetches what follows the panel that it is at.
    pub upcoming: Option<&'a mut Upcoming>,
}

/// Where a tile's operands are. Strides and lengths are in their elements.
#[derive(Clone, Copy)]
struct TileOperands {
    left: *const f32,
    left_stride: usize,
    left_step: usize,
    right: *const Block,
    right_stride: usize,
    depth: usize,
    byte_terms: *const Block,
    out: *mut Block,
    accumulates: bool,
    width: usize,
    /// What is needed next comes from memory, a little with each step of each tile.
    ahead: *const u8,
    ahead_step: usize,
}

impl Task for Gemm<'_> {
    const USES_DOT_PRODUCTS: bool = true;

    #[inline(always)]
    fn run<V: Lanes>(self) {
        match self.right.numbers {
            Numbers::Floats => self.multiply::<V, FLOATS>(&[]),
            Numbers::Bf16 => self.multiply::<V, BF16>(&[]),
            Numbers::Int16 => self.multiply::<V, INT16>(&[]),
            Numbers::Bytes { terms } => self.multiply::<V, BYTES>(terms),
        }
    }
}

impl Gemm<'_> {
    #[inline(always)]
    fn multiply<V: Lanes, const NUMBERS: u8>(mut self, byte_terms: &[Block]) {
        let RightMatrix {
            blocks,
            depth,
            width,
            is_packed,
            ..
        } = self.right;
        let left_stride = self.left.row_stride;
        let left_step = self.left.column_stride;
        let rows = self.out.len() / width;
        if rows == 0 {
            return;
        }
        let max_rows = V::ROWS[usize::from(NUMBERS == BYTES)];
        assert!(depth > 0 && depth * width <= blocks.len());
        assert!((rows - 1) * left_stride + (depth - 1) * left_step < self.left.values.len());
        assert!(
            NUMBERS != BYTES || byte_terms.len() == 2 * width && rows * left_stride <= self.left.values.len()
        );
        for start in (0..rows).step_by(ROWS_AT_ONCE) {
            let count = ROWS_AT_ONCE.min(rows - start);
            let left = &self.left.values[start * left_stride..];
            let out = &mut self.out[start * width..][..count * width];
            for (first, panel) in panels(width, V::PANEL) {
                let right = blocks
                    .as_ptr()
                    .wrapping_add(if is_packed { first * depth } else { first });
                let mut place = TileOperands {
                    left: left.as_ptr(),
                    left_stride,
                    left_step,
                    right,
                    right_stride: if is_packed { panel } else { width },
                    depth,
                    byte_terms: byte_terms.as_ptr().wrapping_add(first),
                    out: out.as_mut_ptr().wrapping_add(first),
                    accumulates: self.accumulates,
                    width,
                    ahead: right.wrapping_add(panel * depth).cast(),
                    ahead_step: (panel * size_of::<Block>()).div_ceil(count.div_ceil(max_rows)),
                };
                let steps = count.div_ceil(max_rows) * depth;
                if let Some(start) = self.upcoming.as_mut().and_then(|upcoming| upcoming.take(steps)) {
                    (place.ahead, place.ahead_step) = (start, BYTES_PER_STEP);
                }
                let mut rows_left = count;
                while rows_left > 0 {
                    // SAFETY: the assertions above show that the operands hold `count` rows and
                    // `depth` steps of this panel, and no tile has more rows than are left.
                    let done = unsafe {
                        match rows_left.min(max_rows) {
                            8.. => tile_of::<V, 8, NUMBERS>(place, panel),
                            6.. if max_rows == 6 && rows_left != 8 => tile_of::<V, 6, NUMBERS>(place, panel),
                            4.. => tile_of::<V, 4, NUMBERS>(place, panel),
                            2.. => tile_of::<V, 2, NUMBERS>(place, panel),
                            _ => tile_of::<V, 1, NUMBERS>(place, panel),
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
unsafe fn tile_of<V: Lanes, const ROWS: usize, const NUMBERS: u8>(
    place: TileOperands,
    panel: usize,
) -> usize {
    // SAFETY: the caller's promise is passed on, with the panel's own width.
    unsafe {
        match panel.min(V::PANEL) {
            3 => tile::<V, ROWS, 3, NUMBERS>(place),
            2 => tile::<V, ROWS, 2, NUMBERS>(place),
            _ => tile::<V, ROWS, 1, NUMBERS>(place),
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
unsafe fn tile<V: Lanes, const ROWS: usize, const PANEL: usize, const NUMBERS: u8>(mut place: TileOperands) {
    // SAFETY: each offset is within what the caller promises. Nothing reads `ahead`.
    unsafe {
        let mut first = [V::splat(0.0); PANEL];
        for block in 0..PANEL * usize::from(NUMBERS == BYTES) {
            first[block] = V::load(&*place.byte_terms.add(block));
        }
        let mut sums = [first; ROWS];
        if matches!(NUMBERS, FLOATS | BF16) && place.accumulates {
            for row in 0..ROWS {
                for block in 0..PANEL {
                    sums[row][block] = V::load(&*place.out.add(row * place.width + block));
                }
            }
        }
        let depth = place.depth - usize::from(NUMBERS == INT16);
        for step in 0..depth {
            let mut right = first;
            for block in 0..PANEL {
                right[block] = V::load(&*place.right.add(step * place.right_stride + block));
            }
            V::prefetch(place.ahead);
            place.ahead = place.ahead.wrapping_add(place.ahead_step);
            for row in 0..ROWS {
                let left = V::splat(*place.left.add(row * place.left_stride + step * place.left_step));
                for block in 0..PANEL {
                    let sum = &mut sums[row][block];
                    *sum = match NUMBERS {
                        FLOATS => left.mul_add(right[block], *sum),
                        BF16 => sum.add_pair_products(left, right[block]),
                        INT16 => sum.add_int16_products(left, right[block]),
                        _ => sum.add_byte_products(left, right[block]),
                    };
                }
            }
        }
        for row in 0..ROWS {
            for block in 0..PANEL {
                let mut sum = sums[row][block];
                if NUMBERS == BYTES {
                    let row_step = V::splat(*place.left.add((row + 1) * place.left_stride - 1));
                    sum = sum
                        .whole_to_float()
                        .mul(row_step)
                        .mul(V::load(&*place.byte_terms.add(place.width + block)));
                }
                let out = &mut *place.out.add(row * place.width + block);
                if NUMBERS == INT16 {
                    let row_step =
                        V::splat(*place.left.add(row * place.left_stride + depth * place.left_step));
                    let steps = V::load(&*place.right.add(depth * place.right_stride + block));
                    sum = sum.whole_to_float().mul(row_step);
                    sum = if place.accumulates {
                        sum.mul_add(steps, V::load(out))
                    } else {
                        sum.mul(steps)
                    };
                }
                sum.store(out);
            }
        }
    }
}
