//! The layers, each with its backward pass under its forward pass. `d_x` is the loss's gradient with respect
//! to `x`.

mod attention;
mod convolution;
mod dense;
mod first;
mod gate;
mod lines;
mod logits;
mod pointwise;
mod reshape;
mod sources;

pub(super) use attention::Attention;
use chessmarro_kernels::{Block, Kernel, SumRows};
pub(super) use convolution::Convolution;
pub(super) use dense::Dense;
pub(super) use first::FirstLayer;
pub(super) use gate::{BoardMean, Gate, Spread};
pub(super) use lines::Lines;
pub(super) use logits::{CellLogits, MAX_MOVES, PairLogits, RowLogits};
pub(super) use pointwise::{Pointwise, Softmax};
pub(super) use reshape::Reshape;
pub(super) use sources::{FrozenOutput, Ratings, SquareOffsets};

use super::parameter::{Parameter, ParameterId};
use super::slice::{Scratch, Slice};
use crate::native::shape::Shape;
use crate::native::step::Value;

pub(super) const MAX_INPUTS: usize = 3;
/// The positions in a slice, unless a layer asks for more. From 2 to 24, a step's time changes by about 2%.
pub(super) const MIN_SLICE: usize = 4;

/// Those that a layer does not have are empty.
pub(super) type Inputs<'a> = [&'a [Block]; MAX_INPUTS];

/// What [`Traits`] does not ask for is empty, and so is the gradient of an input that needs none.
pub(super) struct BackwardOperands<'a> {
    pub inputs: Inputs<'a>,
    pub out: &'a [Block],
    pub d_out: &'a [Block],
    pub d_inputs: [&'a mut [Block]; MAX_INPUTS],
}

pub(super) trait Layer: Send + Sync {
    fn traits(&self) -> Traits;

    /// Comes before the first step, and after each change of its weights.
    fn load_weights(&mut self, _kernel: Kernel, _parameters: &[Parameter], _scratch: &mut Scratch) {}

    fn forward(&self, slice: &mut Slice, inputs: Inputs, out: &mut [Block]);

    /// Fills the inputs' gradients, and adds to the weights'.
    fn backward(&self, slice: &mut Slice, operands: BackwardOperands);

    /// Comes after a worker's last slice.
    fn finish_backward(&self, _slice: &mut Slice) {}
}

/// What the schedule must know of a layer.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// How many of its inputs the backward pass reads, from the first.
    pub inputs_read: usize,
    pub reads_output: bool,
    /// Whether it is quicker to work out again than to save and load.
    pub is_cheap: bool,
    /// The batch norm that its first input goes through.
    pub norm: Option<usize>,
    /// Whether it adds its inputs up, so that the first gradient is that of them all.
    pub has_one_gradient: bool,
    /// The positions in a slice that make it worth reading its weights.
    pub slice: usize,
}

/// A layer in its place in a network. Its value is named by its place in the list of steps.
pub(super) struct Step {
    pub layer: Box<dyn Layer>,
    pub traits: Traits,
    pub inputs: Vec<Value>,
    pub shape: Shape,
    pub learns: bool,
    /// Whether it, or any step before it, learns.
    pub needs_gradient: bool,
}

fn bias_of<'a>(slice: &Slice<'a>, bias: Option<ParameterId>) -> Option<&'a [Block]> {
    bias.map(|bias| slice.shared.parameters[bias].values.as_slice())
}

fn add_bias_gradient(slice: &mut Slice, bias: Option<ParameterId>, d_out: &[Block]) {
    if let Some(bias) = bias {
        slice.shared.kernel.run(SumRows {
            rows: d_out,
            factors: None,
            sums: &mut slice.gradients[bias],
        });
    }
}
