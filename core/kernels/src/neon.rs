//! NEON, which every 64-bit Arm processor has.

use std::arch::aarch64::*;
use std::mem::transmute;

use crate::lanes::{BF16_BITS, BF16_ROUNDER, Block, Lanes, Task, methods};

#[inline(never)]
pub fn neon(task: impl Task) {
    task.run::<Neon>()
}

#[derive(Clone, Copy)]
struct Neon([float32x4_t; 4]);

/// Works out `$body` for each quarter, with every named vector standing for its own quarter.
macro_rules! quarters {
    ($($name:ident = $vector:expr),* => $body:expr) => {{
        let mut result = [vdupq_n_f32(0.0); 4];
        for quarter in 0..4 {
            $(let $name = $vector.0[quarter];)*
            result[quarter] = $body;
        }
        Neon(result)
    }};
}

impl Lanes for Neon {
    /// Six rows take 24 of the 32 registers. Bytes need more registers for their widened copies.
    const ROWS: [usize; 2] = [6, 4];
    const PANEL: usize = 1;

    methods! {
        splat(value: f32) -> Self = Neon([vdupq_n_f32(value); 4]);
        load(block: &Block) -> Self = transmute::<Block, Neon>(*block);
        store(self, block: &mut Block) -> () = *block = transmute::<Neon, Block>(self);
        add(self, other: Self) -> Self = quarters!(a = self, b = other => vaddq_f32(a, b));
        sub(self, other: Self) -> Self = quarters!(a = self, b = other => vsubq_f32(a, b));
        mul(self, other: Self) -> Self = quarters!(a = self, b = other => vmulq_f32(a, b));
        div(self, other: Self) -> Self = quarters!(a = self, b = other => vdivq_f32(a, b));
        sqrt(self) -> Self = quarters!(a = self => vsqrtq_f32(a));
        max(self, other: Self) -> Self = quarters!(a = self, b = other => vbslq_f32(vcgtq_f32(a, b), a, b));
        min(self, other: Self) -> Self = quarters!(a = self, b = other => vbslq_f32(vcltq_f32(a, b), a, b));
        mul_add(self, factor: Self, term: Self) -> Self =
            quarters!(a = self, b = factor, c = term => vfmaq_f32(c, a, b));
        highest(self) -> f32 =
            vmaxvq_f32(vmaxq_f32(vmaxq_f32(self.0[0], self.0[1]), vmaxq_f32(self.0[2], self.0[3])));
        sum(self) -> f32 =
            vaddvq_f32(vaddq_f32(vaddq_f32(self.0[0], self.0[1]), vaddq_f32(self.0[2], self.0[3])));
        low_bits_as_exponent(self) -> Self =
            quarters!(a = self => vreinterpretq_f32_u32(vshlq_n_u32::<23>(vreinterpretq_u32_f32(a))));
        to_bytes(self) -> [f32; 4] = {
            let [a, b, c, d] = self.0;
            let first = vqmovn_high_u32(vqmovn_u32(vcvtnq_u32_f32(a)), vcvtnq_u32_f32(b));
            let second = vqmovn_high_u32(vqmovn_u32(vcvtnq_u32_f32(c)), vcvtnq_u32_f32(d));
            transmute::<uint8x16_t, [f32; 4]>(vqmovn_high_u16(vqmovn_u16(first), second))
        };
        whole_to_float(self) -> Self = quarters!(a = self => vcvtq_f32_s32(vreinterpretq_s32_f32(a)));
        where_positive(self, test: Self) -> Self =
            quarters!(a = self, test = test => vbslq_f32(vcgtzq_f32(test), a, vdupq_n_f32(0.0)));
        upper_half(self) -> Self = Neon([self.0[2], self.0[3], self.0[2], self.0[3]]);
        pair(self, high: Self) -> Self = quarters!(low = self, high = high => {
            let low = vaddq_u32(vreinterpretq_u32_f32(low), vdupq_n_u32(BF16_ROUNDER));
            let high = vaddq_u32(vreinterpretq_u32_f32(high), vdupq_n_u32(BF16_ROUNDER));
            vreinterpretq_f32_u32(vsriq_n_u32::<16>(high, low))
        });
        low_of_pair(self) -> Self =
            quarters!(a = self => vreinterpretq_f32_u32(vshlq_n_u32::<16>(vreinterpretq_u32_f32(a))));
        high_of_pair(self) -> Self =
            quarters!(a = self => vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vdupq_n_u32(BF16_BITS))));
        low_halves(self, high: Self) -> Self = quarters!(low = self, high = high =>
            vreinterpretq_f32_s16(vtrn1q_s16(vreinterpretq_s16_f32(low), vreinterpretq_s16_f32(high))));
        add_int16_products(self, left: Self, right: Self) -> Self =
            quarters!(sum = self, left = left, right = right => {
                let [left, right] = [vreinterpretq_s16_f32(left), vreinterpretq_s16_f32(right)];
                let first = vmull_s16(vget_low_s16(left), vget_low_s16(right));
                let products = vpaddq_s32(first, vmull_high_s16(left, right));
                vreinterpretq_f32_s32(vaddq_s32(vreinterpretq_s32_f32(sum), products))
            });
        // Arm's own dot products are not in stable Rust, so the bytes are widened to 16 bits.
        add_byte_products(self, unsigned: Self, signed: Self) -> Self =
            quarters!(sum = self, unsigned = unsigned, signed = signed => {
                let unsigned = vreinterpretq_u8_f32(unsigned);
                let signed = vreinterpretq_s8_f32(signed);
                let first = vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(unsigned)));
                let first = vmulq_s16(first, vmovl_s8(vget_low_s8(signed)));
                let second = vmulq_s16(vreinterpretq_s16_u16(vmovl_high_u8(unsigned)), vmovl_high_s8(signed));
                vreinterpretq_f32_s32(vpadalq_s16(vreinterpretq_s32_f32(sum), vpaddq_s16(first, second)))
            });
    }
}
