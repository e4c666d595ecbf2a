//! The exponential, and the activations made of it.

use std::f32::consts::LOG2_E;

use crate::lanes::Lanes;

/// Within these bounds neither the result nor its square overflows or is denormal.
const MAX_EXPONENT: f32 = 40.0;
/// Adding this leaves a rounded number, plus a float's exponent bias, in the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32 + 127.0;
/// ln 2 in two parts, of which the first has so few bits that its multiples are exact.
const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];

/// eˣ = 2ⁿ × eʳ, with r so small that eight terms of its series are exact to a float.
#[inline(always)]
pub fn exp<V: Lanes>(x: V) -> V {
    let x = V::splat(-MAX_EXPONENT).max(V::splat(MAX_EXPONENT).min(x));
    let rounded = x.mul_add(V::splat(LOG2_E), V::splat(ROUNDER));
    let n = rounded.sub(V::splat(ROUNDER));
    let r = n.mul_add(V::splat(-LN_2[1]), n.mul_add(V::splat(-LN_2[0]), x));
    let mut series = V::splat(1.0 / 5_040.0);
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(r, V::splat(1.0 / factorial));
    }
    series.mul(rounded.low_bits_as_exponent())
}

#[inline(always)]
pub fn sigmoid<V: Lanes>(x: V) -> V {
    let power = exp(x);
    power.div(power.add(V::splat(1.0)))
}

#[inline(always)]
pub fn tanh<V: Lanes>(x: V) -> V {
    let power = exp(x.add(x));
    power.sub(V::splat(1.0)).div(power.add(V::splat(1.0)))
}

/// x × tanh(ln(1 + eˣ)), with the logarithm cancelled.
#[inline(always)]
pub fn mish<V: Lanes>(x: V) -> V {
    let power = exp(x);
    let n = power.mul(power.add(V::splat(2.0)));
    x.mul(n.div(n.add(V::splat(2.0))))
}

/// The slope of [`mish`]: t + x × sigmoid(x) × (1 − t²), where t is the tanh in it.
#[inline(always)]
pub fn mish_slope<V: Lanes>(x: V) -> V {
    let power = exp(x);
    let n = power.mul(power.add(V::splat(2.0)));
    let share = V::splat(1.0).div(n.add(V::splat(2.0)));
    // 1 − t² is 4 (1 + eˣ)² / (n + 2)², which stays exact where t is nearly 1.
    let curve = power.mul(share).mul(power.add(V::splat(1.0)).mul(share));
    x.mul(V::splat(4.0)).mul_add(curve, n.mul(share))
}
