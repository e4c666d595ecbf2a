//! Sixteen floats: in memory, and in whatever registers an instruction set has.

pub const LANES: usize = 16;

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

/// Lanes hold floats, or in the byte operations the bits of whole numbers.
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
    fn whole_to_float(self) -> Self;

    /// Asks for a line to be brought to the second-level cache. Any address will do.
    #[inline(always)]
    fn prefetch(_address: *const u8) {}
}

/// Work that any instruction set can do.
pub trait Task {
    /// Must be `#[inline(always)]`.
    fn run<V: Lanes>(self);
}

macro_rules! lane_by_lane {
    ($($name:ident($($other:ident),*) = |$own:ident| $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self, $($other: Self),*) -> Self {
            for lane in 0..LANES {
                let $own = self.0[lane];
                $(let $other = $other.0[lane];)*
                self.0[lane] = $value;
            }
            self
        }
    )*};
}

/// Plain loops, which the compiler vectorises for whatever it builds for.
impl Lanes for Block {
    const ROWS: [usize; 2] = if cfg!(target_arch = "aarch64") {
        [6, 4]
    } else {
        [2, 2]
    };
    const PANEL: usize = 1;

    lane_by_lane! {
        add(other) = |x| x + other;
        sub(other) = |x| x - other;
        mul(other) = |x| x * other;
        div(other) = |x| x / other;
        max(other) = |x| if x > other { x } else { other };
        min(other) = |x| if x < other { x } else { other };
        // Without the instruction, a fused one would be a slow call.
        mul_add(factor, term) = |x| if cfg!(target_arch = "aarch64") { x.mul_add(factor, term) } else { x * factor + term };
        low_bits_as_exponent() = |x| f32::from_bits(x.to_bits() << 23);
        whole_to_float() = |x| x.to_bits() as i32 as f32;
        add_byte_products(unsigned, signed) = |x| {
            let unsigned = unsigned.to_bits();
            let signed = signed.to_bits() as i32;
            let mut sum = x.to_bits() as i32;
            for shift in [0, 8, 16, 24] {
                sum += (unsigned >> shift & 0xff) as i32 * (signed << (24 - shift) >> 24);
            }
            f32::from_bits(sum as u32)
        };
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Block([value; LANES])
    }

    #[inline(always)]
    fn load(block: &Block) -> Self {
        *block
    }

    #[inline(always)]
    fn store(self, block: &mut Block) {
        *block = self;
    }

    #[inline(always)]
    fn highest(self) -> f32 {
        self.0.into_iter().fold(f32::MIN, f32::max)
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        self.0.into_iter().sum()
    }

    #[inline(always)]
    fn to_bytes(self) -> [f32; 4] {
        let bytes = self.0.map(|lane| lane.round_ties_even() as u8);
        std::array::from_fn(|four| f32::from_le_bytes(bytes.as_chunks().0[four]))
    }
}
