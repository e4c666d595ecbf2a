//! WebAssembly's 128-bit SIMD, which the browser's module is built with. It has no fused multiply-add.

use std::arch::wasm32::*;
use std::mem::transmute;

use crate::lanes::{Block, Lanes, Task, methods};

#[inline(never)]
pub(crate) fn simd128(task: impl Task) {
    task.run::<Simd128>()
}

#[derive(Clone, Copy)]
struct Simd128([v128; 4]);

/// Works out `$body` for each quarter, with every named vector standing for its own quarter.
macro_rules! quarters {
    ($($name:ident = $vector:expr),* => $body:expr) => {{
        let mut result = [f32x4_splat(0.0); 4];
        for quarter in 0..4 {
            $(let $name = $vector.0[quarter];)*
            result[quarter] = $body;
        }
        Simd128(result)
    }};
}

impl Simd128 {
    #[inline(always)]
    fn block(self) -> Block {
        let mut block = Block::default();
        self.store(&mut block);
        block
    }

    #[inline(always)]
    fn reduce(self, join: impl Fn(v128, v128) -> v128) -> f32 {
        let four = join(join(self.0[0], self.0[1]), join(self.0[2], self.0[3]));
        let two = join(four, i32x4_shuffle::<2, 3, 0, 1>(four, four));
        f32x4_extract_lane::<0>(join(two, i32x4_shuffle::<1, 0, 3, 2>(two, two)))
    }
}

#[allow(unused_unsafe, reason = "only the loads and stores are unsafe in WebAssembly")]
impl Lanes for Simd128 {
    /// A browser on x86 has 15 registers to give. Two rows and the right side take 12 of them.
    const ROWS: [usize; 2] = [2, 2];
    const PANEL: usize = 1;

    methods! {
        splat(value: f32) -> Self = Simd128([f32x4_splat(value); 4]);
        load(block: &Block) -> Self = transmute::<Block, Simd128>(*block);
        store(self, block: &mut Block) -> () = *block = transmute::<Simd128, Block>(self);
        add(self, other: Self) -> Self = quarters!(a = self, b = other => f32x4_add(a, b));
        sub(self, other: Self) -> Self = quarters!(a = self, b = other => f32x4_sub(a, b));
        mul(self, other: Self) -> Self = quarters!(a = self, b = other => f32x4_mul(a, b));
        div(self, other: Self) -> Self = quarters!(a = self, b = other => f32x4_div(a, b));
        sqrt(self) -> Self = quarters!(a = self => f32x4_sqrt(a));
        max(self, other: Self) -> Self = quarters!(a = self, b = other => f32x4_pmax(b, a));
        min(self, other: Self) -> Self = quarters!(a = self, b = other => f32x4_pmin(b, a));
        mul_add(self, factor: Self, term: Self) -> Self = self.mul(factor).add(term);
        highest(self) -> f32 = self.reduce(|a, b| f32x4_pmax(a, b));
        sum(self) -> f32 = self.reduce(|a, b| f32x4_add(a, b));
        low_bits_as_exponent(self) -> Self = quarters!(a = self => i32x4_shl(a, 23));
        where_positive(self, test: Self) -> Self =
            quarters!(a = self, test = test => v128_and(a, f32x4_gt(test, f32x4_splat(0.0))));
        upper_half(self) -> Self = Simd128([self.0[2], self.0[3], self.0[2], self.0[3]]);
        // A browser runs networks in floats, so the operations on smaller numbers are the plain loops.
        whole_to_float(self) -> Self = Self::load(&self.block().whole_to_float());
        low_halves(self, high: Self) -> Self = Self::load(&self.block().low_halves(high.block()));
        add_int16_products(self, left: Self, right: Self) -> Self =
            Self::load(&self.block().add_int16_products(left.block(), right.block()));
        to_bytes(self) -> [f32; 4] = self.block().to_bytes();
        pair(self, high: Self) -> Self = Self::load(&self.block().pair(high.block()));
        low_of_pair(self) -> Self = Self::load(&self.block().low_of_pair());
        high_of_pair(self) -> Self = Self::load(&self.block().high_of_pair());
        add_byte_products(self, unsigned: Self, signed: Self) -> Self =
            Self::load(&self.block().add_byte_products(unsigned.block(), signed.block()));
    }
}
