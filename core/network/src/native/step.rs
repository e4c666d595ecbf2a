//! The steps that a network is compiled into.

use std::sync::Arc;

use chessmarro_kernels::{Activation, Block, LANES};

use super::attention::Attention;
use super::convolution::Convolution;
use super::matrix::{Matrices, Weights};
use super::shape::Shape;
use crate::graph::Node;

/// A step's result, named by that step's place in the program.
pub(super) type Value = usize;

pub(super) struct Step {
    /// The graph's node that `operation` does, which calibration goes by.
    pub node: Node,
    pub operation: Operation,
    pub shape: Shape,
    pub fused: FusedOps,
}

pub(super) enum Operation {
    Ratings,
    FirstLayer {
        weights: Weights,
        radius: usize,
    },
    Convolution(Value, Convolution),
    /// A 1×1 convolution or a linear layer.
    Dense(Value, Matrices),
    /// Only the fused operations.
    Copy(Value),
    BoardMean(Value),
    /// With so many blocks for each piece.
    Lines(Value, usize),
    /// Over rows of so many floats.
    Softmax(Value, usize),
    /// Each matrix of `rows × columns` becomes one of `columns × rows`. Strides are those of rows,
    /// before and after; a board's are padded.
    Transpose {
        input: Value,
        size: [usize; 2],
        strides: [usize; 2],
    },
    Attention {
        /// The queries, keys and values.
        inputs: [Value; 3],
        biases: Vec<Block>,
        heads: Attention,
    },
    Gather(Value, Arc<[i64]>),
}

/// What is fused to the end of a layer; see [`Epilogue`](chessmarro_kernels::Epilogue).
#[derive(Default)]
pub(super) struct FusedOps {
    pub bias: Option<Vec<Block>>,
    pub scale: Option<Operand>,
    pub addend: Option<Operand>,
    pub activation: Activation,
}

pub(super) enum Operand {
    /// One row for all, or one for each square.
    Constant(Vec<Block>),
    Value(Value),
}

/// How a legal move's logit is found.
pub(super) enum Policy {
    /// Its from-square's query times its to-square's key.
    Pairs { queries: Value, keys: Value },
    /// Its own row of a linear layer.
    Rows {
        input: Value,
        weights: Vec<Block>,
        biases: Vec<f32>,
    },
    /// A cell of a board, which has a channel for each kind of move.
    Cells(Value),
}

/// Where the logit `channel × 64 + square` is among the floats of a board that is so many blocks wide.
pub(super) fn cell_of(logit: u16, width: usize) -> usize {
    usize::from(logit % 64) * width * LANES + usize::from(logit / 64)
}

impl Step {
    pub fn inputs(&self) -> Vec<Value> {
        let mut inputs = match self.operation {
            Operation::Ratings | Operation::FirstLayer { .. } => vec![],
            Operation::Convolution(input, _)
            | Operation::Dense(input, _)
            | Operation::Copy(input)
            | Operation::BoardMean(input)
            | Operation::Lines(input, _)
            | Operation::Softmax(input, _)
            | Operation::Transpose { input, .. }
            | Operation::Gather(input, _) => vec![input],
            Operation::Attention { inputs, .. } => inputs.to_vec(),
        };
        for operand in [&self.fused.scale, &self.fused.addend] {
            inputs.extend(if let &Some(Operand::Value(value)) = operand {
                Some(value)
            } else {
                None
            });
        }
        inputs
    }
}
