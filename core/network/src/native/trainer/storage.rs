//! The numbers that a value is kept in while it waits.

use chessmarro_kernels::{Block, Kernel, Narrow, Widen, floats, floats_mut, shorts, shorts_mut};
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

use crate::precision::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    F32,
    Bf16,
    F16,
}

impl Format {
    pub fn of_activations(precision: Precision) -> Self {
        match precision {
            Precision::Fp32 | Precision::Int16 | Precision::Int8 => Format::F32,
            Precision::Bf16 => Format::Bf16,
            Precision::Fp16 => Format::F16,
        }
    }

    /// Gradients are too small for fp16, and bf16 needs no loss scaling.
    pub fn of_gradients(precision: Precision) -> Self {
        match Format::of_activations(precision) {
            Format::F32 => Format::F32,
            Format::Bf16 | Format::F16 => Format::Bf16,
        }
    }

    /// The blocks that hold so many blocks of floats.
    pub fn blocks(self, floats: usize) -> usize {
        if self == Format::F32 {
            floats
        } else {
            floats.div_ceil(2)
        }
    }

    /// `values` has `size` blocks for each position. Each is stored apart, so that any can be loaded alone.
    pub fn store(self, kernel: Kernel, values: &[Block], size: usize, stored: &mut [Block]) {
        for (values, stored) in values.chunks(size).zip(stored.chunks_mut(self.blocks(size))) {
            match self {
                Format::F32 => stored.copy_from_slice(values),
                Format::Bf16 => kernel.run(Narrow {
                    floats: values,
                    pairs: stored,
                }),
                Format::F16 => {
                    let values = floats(values);
                    shorts_mut(stored)[..values.len()]
                        .reinterpret_cast_mut::<f16>()
                        .convert_from_f32_slice(values);
                }
            }
        }
    }

    pub fn load(self, kernel: Kernel, stored: &[Block], size: usize, values: &mut [Block]) {
        for (values, stored) in values.chunks_mut(size).zip(stored.chunks(self.blocks(size))) {
            match self {
                Format::F32 => values.copy_from_slice(stored),
                Format::Bf16 => kernel.run(Widen {
                    pairs: stored,
                    floats: values,
                }),
                Format::F16 => {
                    let values = floats_mut(values);
                    shorts(stored)[..values.len()]
                        .reinterpret_cast::<f16>()
                        .convert_to_f32_slice(values);
                }
            }
        }
    }
}
