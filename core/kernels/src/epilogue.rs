//! What follows a layer: its bias, a gate or a scale, a residual and an activation. Each kernel
//! does these to a few rows at a time, while they are still in the nearest cache.

use crate::functions;
use crate::lanes::{Block, Lanes, Task};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activation {
    #[default]
    None,
    Relu,
    Mish,
    Sigmoid,
    Tanh,
}

impl Activation {
    #[inline(always)]
    pub(crate) fn apply<V: Lanes>(self, x: V) -> V {
        match self {
            Activation::None => x,
            Activation::Relu => V::splat(0.0).max(x),
            Activation::Mish => functions::mish(x),
            Activation::Sigmoid => functions::sigmoid(x),
            Activation::Tanh => functions::tanh(x),
        }
    }
}

/// An operand, which repeats over whatever it has no stride for.
#[derive(Clone, Copy)]
pub struct Broadcast<'a> {
    pub blocks: &'a [Block],
    pub per_position: usize,
    pub per_square: usize,
}

/// `activation((x + bias) × scale + addend)`.
#[derive(Clone, Copy, Default)]
pub struct Epilogue<'a> {
    pub bias: Option<&'a [Block]>,
    pub scale: Option<Broadcast<'a>>,
    pub addend: Option<Broadcast<'a>>,
    pub activation: Activation,
    /// Whether a position has 64 rows, or one.
    pub is_board: bool,
}

impl<'a> Epilogue<'a> {
    #[inline(always)]
    fn row_of(&self, view: Option<Broadcast<'a>>, row: usize, width: usize) -> Option<&'a [Block]> {
        let view = view?;
        let (position, square) = if self.is_board {
            (row / 64, row % 64)
        } else {
            (row, 0)
        };
        Some(&view.blocks[position * view.per_position + square * view.per_square..][..width])
    }

    /// Works on `out` in place, or fills it from `input`. Its rows are the batch's from `first` on.
    #[inline(always)]
    pub(crate) fn apply<V: Lanes>(
        &self,
        input: Option<&[Block]>,
        out: &mut [Block],
        first: usize,
        width: usize,
    ) {
        match self.activation {
            Activation::None
                if self.bias.is_none()
                    && self.scale.is_none()
                    && self.addend.is_none()
                    && input.is_none() => {}
            Activation::None => self.apply_with::<V>(Activation::None, input, out, first, width),
            Activation::Relu => self.apply_with::<V>(Activation::Relu, input, out, first, width),
            other => self.apply_with::<V>(other, input, out, first, width),
        }
    }

    /// The usual activations are passed as constants, and so get loops of their own.
    #[inline(always)]
    fn apply_with<V: Lanes>(
        &self,
        activation: Activation,
        input: Option<&[Block]>,
        out: &mut [Block],
        first: usize,
        width: usize,
    ) {
        for row in 0..out.len() / width {
            let scale = self.row_of(self.scale, first + row, width);
            let addend = self.row_of(self.addend, first + row, width);
            let out = &mut out[row * width..][..width];
            for block in 0..width {
                let mut x = V::load(if let Some(input) = input {
                    &input[row * width + block]
                } else {
                    &out[block]
                });
                if let Some(bias) = self.bias {
                    x = x.add(V::load(&bias[block]));
                }
                if let Some(scale) = scale {
                    x = x.mul(V::load(&scale[block]));
                }
                if let Some(addend) = addend {
                    x = x.add(V::load(&addend[block]));
                }
                activation.apply(x).store(&mut out[block]);
            }
        }
    }
}

/// An epilogue with no layer before it.
pub struct ApplyEpilogue<'a> {
    pub input: &'a [Block],
    pub width: usize,
    pub epilogue: Epilogue<'a>,
    pub out: &'a mut [Block],
}

impl Task for ApplyEpilogue<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        self.epilogue
            .apply::<V>(Some(self.input), self.out, 0, self.width);
    }
}
