//! A batch norm, a residual sum and an activation in one pass, as training needs them.

use crate::epilogue::Activation;
use crate::functions;
use crate::lanes::{Block, Lanes, Task};
use crate::reduce::BAND;

/// A batch norm once its statistics are known: `x × factor + shift`. Each is one row.
#[derive(Clone, Copy)]
pub struct NormTerms<'a> {
    pub mean: &'a [Block],
    pub factor: &'a [Block],
    pub shift: &'a [Block],
}

/// The mean, factor and shift of a column. With no norm they change nothing.
#[inline(always)]
fn terms_of<V: Lanes>(norm: Option<NormTerms>, column: usize) -> [V; 3] {
    match norm {
        Some(norm) => [
            V::load(&norm.mean[column]),
            V::load(&norm.factor[column]),
            V::load(&norm.shift[column]),
        ],
        None => [V::splat(0.0), V::splat(1.0), V::splat(0.0)],
    }
}

/// `activation(norm(input) + addend)`.
pub struct Pointwise<'a> {
    pub input: &'a [Block],
    pub width: usize,
    pub norm: Option<NormTerms<'a>>,
    pub addend: Option<&'a [Block]>,
    pub activation: Activation,
    pub out: &'a mut [Block],
}

impl Task for Pointwise<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        // The usual activation is passed as a constant, and so gets a loop of its own.
        match self.activation {
            Activation::Relu => self.with::<V>(Activation::Relu),
            other => self.with::<V>(other),
        }
    }
}

impl Pointwise<'_> {
    #[inline(always)]
    fn with<V: Lanes>(self, activation: Activation) {
        let width = self.width;
        for (number, out) in self.out.chunks_mut(BAND * width).enumerate() {
            let start = number * BAND * width;
            let input = &self.input[start..][..out.len()];
            let addend = self.addend.map(|addend| &addend[start..][..out.len()]);
            for column in 0..width {
                let [_, factor, shift] = terms_of::<V>(self.norm, column);
                let mut at = column;
                while at < out.len() {
                    let mut x = V::load(&input[at]).mul_add(factor, shift);
                    if let Some(addend) = addend {
                        x = x.add(V::load(&addend[at]));
                    }
                    activation.apply(x).store(&mut out[at]);
                    at += width;
                }
            }
        }
    }
}

/// The gradient of what [`Pointwise`] put into its activation.
pub struct PointwiseBackward<'a> {
    /// Read only with a norm or with Mish, which must have had no addend.
    pub input: &'a [Block],
    /// Read only with ReLU, sigmoid or tanh.
    pub out: &'a [Block],
    pub width: usize,
    pub norm: Option<NormTerms<'a>>,
    pub activation: Activation,
    pub d_out: &'a [Block],
    pub d_sum: &'a mut [Block],
    /// With a norm, two rows to add to: `d_sum`, and `d_sum × (input − mean)`.
    pub norm_sums: &'a mut [Block],
}

impl Task for PointwiseBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        match self.activation {
            Activation::Relu => self.with::<V>(Activation::Relu),
            other => self.with::<V>(other),
        }
    }
}

impl PointwiseBackward<'_> {
    #[inline(always)]
    fn with<V: Lanes>(self, activation: Activation) {
        let width = self.width;
        let one = V::splat(1.0);
        for (number, d_sum) in self.d_sum.chunks_mut(BAND * width).enumerate() {
            let start = number * BAND * width;
            let d_out = &self.d_out[start..][..d_sum.len()];
            let input = self.input.get(start..).unwrap_or_default();
            let out = self.out.get(start..).unwrap_or_default();
            for column in 0..width {
                let [mean, factor, shift] = terms_of::<V>(self.norm, column);
                let mut sums = [V::splat(0.0); 2];
                let mut at = column;
                while at < d_sum.len() {
                    let mut gradient = V::load(&d_out[at]);
                    match activation {
                        Activation::None => {}
                        Activation::Relu => gradient = gradient.where_positive(V::load(&out[at])),
                        Activation::Mish => {
                            let x = V::load(&input[at]).mul_add(factor, shift);
                            gradient = gradient.mul(functions::mish_slope(x));
                        }
                        Activation::Sigmoid => {
                            let y = V::load(&out[at]);
                            gradient = gradient.mul(y.mul(one.sub(y)));
                        }
                        Activation::Tanh => {
                            let y = V::load(&out[at]);
                            gradient = gradient.mul(one.sub(y.mul(y)));
                        }
                    }
                    gradient.store(&mut d_sum[at]);
                    if self.norm.is_some() {
                        sums[0] = sums[0].add(gradient);
                        sums[1] = gradient.mul_add(V::load(&input[at]).sub(mean), sums[1]);
                    }
                    at += width;
                }
                if self.norm.is_some() {
                    for which in 0..2 {
                        let total = &mut self.norm_sums[which * width + column];
                        sums[which].add(V::load(total)).store(total);
                    }
                }
            }
        }
    }
}
