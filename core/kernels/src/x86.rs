//! AVX2 and AVX-512, each with and without its dot products.
//!
//! The vector types are private, and are named only by the functions at the top, which have their
//! instruction sets on. So wherever one of their methods runs, the machine has those instructions.

use std::arch::x86_64::*;
use std::mem::transmute;

use crate::lanes::{BF16_BITS, BF16_ROUNDER, Block, Lanes, Task, methods};

#[target_feature(enable = "avx2,fma")]
pub fn avx2(task: impl Task) {
    task.run::<Avx2<false>>()
}

#[target_feature(enable = "avx2,fma,avxvnni")]
pub fn avx_vnni(task: impl Task) {
    task.run::<Avx2<true>>()
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn avx512(task: impl Task) {
    task.run::<Avx512<false, false>>()
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn avx512_vnni(task: impl Task) {
    task.run::<Avx512<true, false>>()
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni,avx512bf16")]
pub fn avx512_bf16(task: impl Task) {
    task.run::<Avx512<true, true>>()
}

#[derive(Clone, Copy)]
struct Avx2<const VNNI: bool>(__m256, __m256);

#[derive(Clone, Copy)]
struct Avx512<const VNNI: bool, const BF16: bool>(__m512);

impl<const VNNI: bool, const BF16: bool> Lanes for Avx512<VNNI, BF16> {
    const ROWS: [usize; 2] = [8, 8];
    const PANEL: usize = 3;

    methods! {
        splat(value: f32) -> Self = Avx512(_mm512_set1_ps(value));
        load(block: &Block) -> Self = Avx512(_mm512_load_ps(block.0.as_ptr()));
        store(self, block: &mut Block) -> () = _mm512_store_ps(block.0.as_mut_ptr(), self.0);
        add(self, other: Self) -> Self = Avx512(_mm512_add_ps(self.0, other.0));
        sub(self, other: Self) -> Self = Avx512(_mm512_sub_ps(self.0, other.0));
        mul(self, other: Self) -> Self = Avx512(_mm512_mul_ps(self.0, other.0));
        div(self, other: Self) -> Self = Avx512(_mm512_div_ps(self.0, other.0));
        sqrt(self) -> Self = Avx512(_mm512_sqrt_ps(self.0));
        max(self, other: Self) -> Self = Avx512(_mm512_max_ps(self.0, other.0));
        min(self, other: Self) -> Self = Avx512(_mm512_min_ps(self.0, other.0));
        mul_add(self, factor: Self, term: Self) -> Self = Avx512(_mm512_fmadd_ps(self.0, factor.0, term.0));
        highest(self) -> f32 = _mm512_reduce_max_ps(self.0);
        sum(self) -> f32 = _mm512_reduce_add_ps(self.0);
        low_bits_as_exponent(self) -> Self =
            Avx512(_mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0))));
        to_bytes(self) -> [f32; 4] =
            transmute::<__m128i, [f32; 4]>(_mm512_cvtepi32_epi8(_mm512_cvtps_epi32(self.0)));
        whole_to_float(self) -> Self = Avx512(_mm512_cvtepi32_ps(_mm512_castps_si512(self.0)));
        where_positive(self, test: Self) -> Self =
            Avx512(_mm512_maskz_mov_ps(_mm512_cmp_ps_mask::<_CMP_GT_OQ>(test.0, _mm512_setzero_ps()), self.0));
        upper_half(self) -> Self = Avx512(_mm512_shuffle_f32x4::<0b11_10_11_10>(self.0, self.0));
        pair(self, high: Self) -> Self = {
            let rounder = _mm512_set1_epi32(BF16_ROUNDER as i32);
            let low = _mm512_srli_epi32::<16>(_mm512_add_epi32(_mm512_castps_si512(self.0), rounder));
            let high = _mm512_add_epi32(_mm512_castps_si512(high.0), rounder);
            let high = _mm512_and_si512(high, _mm512_set1_epi32(BF16_BITS as i32));
            Avx512(_mm512_castsi512_ps(_mm512_or_si512(low, high)))
        };
        low_of_pair(self) -> Self =
            Avx512(_mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_castps_si512(self.0))));
        high_of_pair(self) -> Self = {
            let kept = _mm512_and_si512(_mm512_castps_si512(self.0), _mm512_set1_epi32(BF16_BITS as i32));
            Avx512(_mm512_castsi512_ps(kept))
        };
        add_pair_products(self, left: Self, right: Self) -> Self = if BF16 {
            let [left, right] = transmute::<[__m512; 2], [__m512bh; 2]>([left.0, right.0]);
            Avx512(_mm512_dpbf16_ps(self.0, left, right))
        } else {
            let sum = left.high_of_pair().mul_add(right.high_of_pair(), self);
            left.low_of_pair().mul_add(right.low_of_pair(), sum)
        };
        low_halves(self, high: Self) -> Self = {
            let high = _mm512_slli_epi32::<16>(_mm512_castps_si512(high.0));
            Avx512(_mm512_castsi512_ps(_mm512_mask_blend_epi16(0xaaaa_aaaa, _mm512_castps_si512(self.0), high)))
        };
        add_int16_products(self, left: Self, right: Self) -> Self = {
            let [sum, left, right] = transmute::<[__m512; 3], [__m512i; 3]>([self.0, left.0, right.0]);
            Avx512(_mm512_castsi512_ps(if VNNI {
                _mm512_dpwssd_epi32(sum, left, right)
            } else {
                _mm512_add_epi32(sum, _mm512_madd_epi16(left, right))
            }))
        };
        add_byte_products(self, unsigned: Self, signed: Self) -> Self = {
            let sum = _mm512_castps_si512(self.0);
            let unsigned = _mm512_castps_si512(unsigned.0);
            let signed = _mm512_castps_si512(signed.0);
            Avx512(_mm512_castsi512_ps(if VNNI {
                _mm512_dpbusd_epi32(sum, unsigned, signed)
            } else {
                let pairs = _mm512_maddubs_epi16(unsigned, signed);
                _mm512_add_epi32(sum, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)))
            }))
        };
        prefetch(address: *const u8) -> () = _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
}

/// Does the same to both halves of some pairs.
macro_rules! halves {
    ($function:path: $($pair:expr),*) => { Avx2($function($($pair.0),*), $function($($pair.1),*)) };
}

/// Folds a pair's sixteen lanes into one.
macro_rules! across {
    ($pair:expr, $of_eight:ident, $of_four:ident) => {{
        let eight = $of_eight($pair.0, $pair.1);
        let four = $of_four(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
        let two = $of_four(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32($of_four(two, _mm_movehdup_ps(two)))
    }};
}

impl<const VNNI: bool> Lanes for Avx2<VNNI> {
    const ROWS: [usize; 2] = [6, if VNNI { 6 } else { 4 }];
    const PANEL: usize = 1;

    methods! {
        splat(value: f32) -> Self = Avx2(_mm256_set1_ps(value), _mm256_set1_ps(value));
        load(block: &Block) -> Self = Avx2(_mm256_load_ps(block.0.as_ptr()), _mm256_load_ps(block.0[8..].as_ptr()));
        store(self, block: &mut Block) -> () = {
            _mm256_store_ps(block.0.as_mut_ptr(), self.0);
            _mm256_store_ps(block.0[8..].as_mut_ptr(), self.1);
        };
        add(self, other: Self) -> Self = halves!(_mm256_add_ps: self, other);
        sub(self, other: Self) -> Self = halves!(_mm256_sub_ps: self, other);
        mul(self, other: Self) -> Self = halves!(_mm256_mul_ps: self, other);
        div(self, other: Self) -> Self = halves!(_mm256_div_ps: self, other);
        sqrt(self) -> Self = halves!(_mm256_sqrt_ps: self);
        max(self, other: Self) -> Self = halves!(_mm256_max_ps: self, other);
        min(self, other: Self) -> Self = halves!(_mm256_min_ps: self, other);
        mul_add(self, factor: Self, term: Self) -> Self = halves!(_mm256_fmadd_ps: self, factor, term);
        highest(self) -> f32 = across!(self, _mm256_max_ps, _mm_max_ps);
        sum(self) -> f32 = across!(self, _mm256_add_ps, _mm_add_ps);
        low_bits_as_exponent(self) -> Self = {
            let whole = (_mm256_castps_si256(self.0), _mm256_castps_si256(self.1));
            let shifted = (_mm256_slli_epi32::<23>(whole.0), _mm256_slli_epi32::<23>(whole.1));
            halves!(_mm256_castsi256_ps: shifted)
        };
        to_bytes(self) -> [f32; 4] = {
            // Packing works within each 128 bits, so the middle quarters change places afterwards.
            let shorts = _mm256_packs_epi32(_mm256_cvtps_epi32(self.0), _mm256_cvtps_epi32(self.1));
            let shorts = _mm256_permute4x64_epi64::<0b11_01_10_00>(shorts);
            let bytes = _mm_packus_epi16(_mm256_castsi256_si128(shorts), _mm256_extracti128_si256::<1>(shorts));
            transmute::<__m128i, [f32; 4]>(bytes)
        };
        whole_to_float(self) -> Self = {
            let whole = (_mm256_castps_si256(self.0), _mm256_castps_si256(self.1));
            halves!(_mm256_cvtepi32_ps: whole)
        };
        where_positive(self, test: Self) -> Self = {
            let zero = Self::splat(0.0);
            let is_positive: Self = halves!(_mm256_cmp_ps::<_CMP_GT_OQ>: test, zero);
            halves!(_mm256_and_ps: self, is_positive)
        };
        upper_half(self) -> Self = Avx2(self.1, _mm256_setzero_ps());
        pair(self, high: Self) -> Self = halves!(half_of_pair: self, high);
        low_of_pair(self) -> Self = {
            let whole = (_mm256_castps_si256(self.0), _mm256_castps_si256(self.1));
            let shifted = (_mm256_slli_epi32::<16>(whole.0), _mm256_slli_epi32::<16>(whole.1));
            halves!(_mm256_castsi256_ps: shifted)
        };
        high_of_pair(self) -> Self = {
            let kept = Self::splat(f32::from_bits(BF16_BITS));
            halves!(_mm256_and_ps: self, kept)
        };
        low_halves(self, high: Self) -> Self = halves!(half_of_low_halves: self, high);
        add_int16_products(self, left: Self, right: Self) -> Self =
            halves!(add_half_of_int16_products::<VNNI>: self, left, right);
        add_byte_products(self, unsigned: Self, signed: Self) -> Self =
            halves!(add_half_of_byte_products::<VNNI>: self, unsigned, signed);
        prefetch(address: *const u8) -> () = _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
}

/// # Safety
/// The machine must have AVX2.
#[inline(always)]
unsafe fn half_of_pair(low: __m256, high: __m256) -> __m256 {
    // SAFETY: the caller answers for the instructions, and none of them touches memory.
    unsafe {
        let rounder = _mm256_set1_epi32(BF16_ROUNDER as i32);
        let low = _mm256_srli_epi32::<16>(_mm256_add_epi32(_mm256_castps_si256(low), rounder));
        let high = _mm256_add_epi32(_mm256_castps_si256(high), rounder);
        let high = _mm256_and_si256(high, _mm256_set1_epi32(BF16_BITS as i32));
        _mm256_castsi256_ps(_mm256_or_si256(low, high))
    }
}

/// # Safety
/// The machine must have AVX2 and, if it is asked for, AVX-VNNI.
#[inline(always)]
unsafe fn add_half_of_byte_products<const VNNI: bool>(
    sum: __m256,
    unsigned: __m256,
    signed: __m256,
) -> __m256 {
    // SAFETY: the caller answers for the instructions, and none of them touches memory.
    unsafe {
        let sum = _mm256_castps_si256(sum);
        let unsigned = _mm256_castps_si256(unsigned);
        let signed = _mm256_castps_si256(signed);
        _mm256_castsi256_ps(if VNNI {
            _mm256_dpbusd_avx_epi32(sum, unsigned, signed)
        } else {
            _mm256_add_epi32(
                sum,
                _mm256_madd_epi16(_mm256_maddubs_epi16(unsigned, signed), _mm256_set1_epi16(1)),
            )
        })
    }
}

/// # Safety
/// The machine must have AVX2.
#[inline(always)]
unsafe fn half_of_low_halves(low: __m256, high: __m256) -> __m256 {
    // SAFETY: the caller answers for the instructions, and none of them touches memory.
    unsafe {
        let high = _mm256_slli_epi32::<16>(_mm256_castps_si256(high));
        _mm256_castsi256_ps(_mm256_blend_epi16::<0xaa>(_mm256_castps_si256(low), high))
    }
}

/// # Safety
/// The machine must have AVX2 and, if it is asked for, AVX-VNNI.
#[inline(always)]
unsafe fn add_half_of_int16_products<const VNNI: bool>(sum: __m256, left: __m256, right: __m256) -> __m256 {
    // SAFETY: the caller answers for the instructions, and none of them touches memory.
    unsafe {
        let [sum, left, right] = transmute::<[__m256; 3], [__m256i; 3]>([sum, left, right]);
        _mm256_castsi256_ps(if VNNI {
            _mm256_dpwssd_avx_epi32(sum, left, right)
        } else {
            _mm256_add_epi32(sum, _mm256_madd_epi16(left, right))
        })
    }
}
