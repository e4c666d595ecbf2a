//! Sixteen floats: in memory, and in whatever registers an instruction set has.

pub const LANES: usize = 16;

/// The bits of a float that bf16 keeps, and half of the last of them, which is added to round.
pub(crate) const BF16_BITS: u32 = 0xffff_0000;
pub(crate) const BF16_ROUNDER: u32 = 0x8000;

/// One cache line. Rows are padded to whole blocks, so no kernel has a remainder to handle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Block(pub [f32; LANES]);

#[inline]
pub fn blocks_for(floats: usize) -> usize {
    floats.div_ceil(LANES)
}

#[inline]
pub fn floats(blocks: &[Block]) -> &[f32] {
    // SAFETY: a block is exactly sixteen floats, with no padding.
    unsafe { std::slice::from_raw_parts(blocks.as_ptr().cast(), blocks.len() * LANES) }
}

#[inline]
pub fn floats_mut(blocks: &mut [Block]) -> &mut [f32] {
    // SAFETY: as in `floats`, and the borrow passes to the result.
    unsafe { std::slice::from_raw_parts_mut(blocks.as_mut_ptr().cast(), blocks.len() * LANES) }
}

#[inline]
pub fn shorts(blocks: &[Block]) -> &[u16] {
    // SAFETY: as in `floats`, and any bits are a `u16`.
    unsafe { std::slice::from_raw_parts(blocks.as_ptr().cast(), blocks.len() * 2 * LANES) }
}

#[inline]
pub fn shorts_mut(blocks: &mut [Block]) -> &mut [u16] {
    // SAFETY: as in `shorts`, and any bits are a float too.
    unsafe { std::slice::from_raw_parts_mut(blocks.as_mut_ptr().cast(), blocks.len() * 2 * LANES) }
}

/// Lanes hold floats, or in the byte and pair operations the bits of smaller numbers.
pub trait Lanes: Copy {
    /// The rows of a product that fit in registers, in floats and in bytes.
    const ROWS: [usize; 2];
    /// The most blocks of each such row.
    const PANEL: usize;

    fn splat(value: f32) -> Self;
    fn load(block: &Block) -> Self;
    fn store(self, block: &mut Block);
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn sqrt(self) -> Self;
    /// `other` where either is not a number, as in `min`.
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// `self × factor + term`.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn highest(self) -> f32;
    fn sum(self) -> f32;
    /// Moves each lane's lowest bits to the place of a float's exponent.
    fn low_bits_as_exponent(self) -> Self;
    /// Rounds lanes in 0…255 to bytes, which come four to a float.
    fn to_bytes(self) -> [f32; 4];
    /// Adds to each whole number the products of a lane's four unsigned and four signed bytes. Two
    /// neighbouring products must add up to what fits 16 bits.
    fn add_byte_products(self, unsigned: Self, signed: Self) -> Self;
    /// Adds to each whole number the products of a lane's two signed halves.
    fn add_int16_products(self, left: Self, right: Self) -> Self;
    /// Keeps the low 16 bits of each lane, and puts those of `high` above them.
    fn low_halves(self, high: Self) -> Self;
    fn whole_to_float(self) -> Self;
    /// Zero in the lanes where `test` is not above zero.
    fn where_positive(self, test: Self) -> Self;
    /// Moves the last eight lanes to the first eight. What the last eight then hold is finite.
    fn upper_half(self) -> Self;
    /// Rounds both to bf16, and puts `self` in the low 16 bits of each lane and `high` in the others.
    fn pair(self, high: Self) -> Self;
    fn low_of_pair(self) -> Self;
    fn high_of_pair(self) -> Self;

    /// Adds to each lane the products of two pairs' low halves and of their high halves.
    #[inline(always)]
    fn add_pair_products(self, left: Self, right: Self) -> Self {
        let sum = left.high_of_pair().mul_add(right.high_of_pair(), self);
        left.low_of_pair().mul_add(right.low_of_pair(), sum)
    }

    /// Asks for a line to be brought to the second-level cache. Any address will do.
    #[inline(always)]
    fn prefetch(_address: *const u8) {}
}

/// Work that any instruction set can do.
pub trait Task {
    /// Whether it multiplies bytes or pairs. Other tasks are not compiled again for those instructions.
    const USES_DOT_PRODUCTS: bool = false;

    /// Must be `#[inline(always)]`.
    fn run<V: Lanes>(self);
}

/// Methods of [`Lanes`] that call intrinsics.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
macro_rules! methods {
    ($($name:ident($($argument:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[allow(unused_unsafe, reason = "some bodies only call other methods")]
        #[inline(always)]
        fn $name($($argument)*) -> $result {
            // SAFETY: the machine has the instructions, as the top of the file that calls this says.
            // The only memory touched is a borrowed block, which is aligned and of a vector's size.
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
pub(crate) use methods;
