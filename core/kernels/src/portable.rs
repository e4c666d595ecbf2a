//! Lanes as plain loops, which the compiler vectorises for whatever it builds for.

use crate::lanes::{BF16_BITS, BF16_ROUNDER, Block, LANES, Lanes};

macro_rules! lane_by_lane {
    ($($name:ident($($other:ident),*) = |$first:ident| $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self, $($other: Self),*) -> Self {
            for lane in 0..LANES {
                let $first = self.0[lane];
                $(let $other = $other.0[lane];)*
                self.0[lane] = $value;
            }
            self
        }
    )*};
}

impl Lanes for Block {
    const ROWS: [usize; 2] = [2, 2];
    const PANEL: usize = 1;

    lane_by_lane! {
        add(other) = |x| x + other;
        sub(other) = |x| x - other;
        mul(other) = |x| x * other;
        div(other) = |x| x / other;
        sqrt() = |x| x.sqrt();
        max(other) = |x| if x > other { x } else { other };
        min(other) = |x| if x < other { x } else { other };
        // Without the instruction, a fused one would be a slow call.
        mul_add(factor, term) = |x| x * factor + term;
        low_bits_as_exponent() = |x| f32::from_bits(x.to_bits() << 23);
        whole_to_float() = |x| x.to_bits() as i32 as f32;
        where_positive(test) = |x| if test > 0.0 { x } else { 0.0 };
        pair(high) = |x| {
            let low = x.to_bits().wrapping_add(BF16_ROUNDER) >> 16;
            f32::from_bits(low | high.to_bits().wrapping_add(BF16_ROUNDER) & BF16_BITS)
        };
        low_of_pair() = |x| f32::from_bits(x.to_bits() << 16);
        high_of_pair() = |x| f32::from_bits(x.to_bits() & BF16_BITS);
        low_halves(high) = |x| f32::from_bits(x.to_bits() & 0xffff | high.to_bits() << 16);
        add_int16_products(left, right) = |x| {
            let [left, right] = [left.to_bits() as i32, right.to_bits() as i32];
            let low = (left << 16 >> 16) * (right << 16 >> 16);
            let sum = (x.to_bits() as i32).wrapping_add(low).wrapping_add((left >> 16) * (right >> 16));
            f32::from_bits(sum as u32)
        };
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
    fn upper_half(mut self) -> Self {
        self.0.copy_within(LANES / 2.., 0);
        self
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
