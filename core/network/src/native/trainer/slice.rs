//! What a layer has to work with while it takes a few positions through.

use std::ops::Range;

use chessmarro_kernels::{Block, Kernel};

use super::buffer::Buffer;
use super::frozen::FrozenOutputs;
use super::norm::Norm;
use super::parameter::{Gradients, Parameter};
use super::products::{PackedMatrix, ProductMemory};
use crate::training::{TrainerSettings, TrainingBatch};

/// What all the workers read during a phase.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub kernel: Kernel,
    pub settings: &'a TrainerSettings,
    pub batch: &'a TrainingBatch,
    pub frozen: Option<&'a FrozenOutputs>,
    pub parameters: &'a [Parameter],
    pub norms: &'a [Norm],
}

/// Some of the batch's positions, and the memory of the worker that has them.
pub(super) struct Slice<'a> {
    pub shared: Shared<'a>,
    pub positions: Range<usize>,
    pub gradients: &'a mut Gradients,
    /// Two rows for each norm.
    pub norm_sums: &'a mut [Vec<Block>],
    /// The layer's own until the phase ends. It finds zeros there, and must leave zeros.
    pub accumulator: &'a mut Buffer,
    pub scratch: &'a mut Scratch,
}

/// Memory that holds nothing from one call to the next.
#[derive(Default)]
pub(super) struct Scratch {
    pub floats: Buffer,
    pub for_products: ProductMemory,
    pub matrix: PackedMatrix,
}
