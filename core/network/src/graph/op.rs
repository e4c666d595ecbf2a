//! The operations that networks are made of. The first axis of every value is the batch.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::array::Array;
use crate::features::InputSet;

/// What batch norm adds to the variance; PyTorch's default.
pub const NORM_EPSILON: f32 = 1e-5;

/// How fast running statistics follow the batches; PyTorch's default.
pub const NORM_MOMENTUM: f64 = 0.1;

/// The [`Weight::stage`] of the heads.
pub const HEADS: usize = usize::MAX;

/// The value that an operation yields: its place in the graph's list.
pub type Node = usize;

/// One operation. Its inputs always come before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// The `[batch, 77, 8, 8]` planes.
    Planes,
    /// The `[batch, 1]` ratings of the players, or this one where the caller gives none.
    Rating(u16),
    /// The `[batch, planes, 8, 8]` of an input set, which only an export with context takes from outside.
    Context(InputSet),
    /// A tensor from the model's file.
    Weight(Weight),
    Constant(Arc<Array>),
    /// Padded so that the board keeps its size.
    Conv {
        input: Node,
        weight: Node,
        bias: Option<Node>,
        groups: usize,
    },
    Linear {
        input: Node,
        weight: Node,
        bias: Option<Node>,
    },
    BatchNorm {
        input: Node,
        scale: Node,
        shift: Node,
        mean: Node,
        variance: Node,
    },
    Unary(Unary, Node),
    Binary(Binary, Node, Node),
    /// To `[-1, ..shape]`.
    Reshape(Node, Vec<usize>),
    /// Swaps the last two of three axes.
    Transpose(Node),
    /// Picks along axis 1.
    Gather(Node, Arc<[i64]>),
    /// Joins along axis 1.
    Concat(Vec<Node>),
    /// From `[batch, channels, 8, 8]` to `[batch, channels]`.
    BoardMean(Node),
    /// From boards to a board.
    Attention(Attention),
    /// From a board to a board.
    Lines(Lines),
    /// From two boards to `[batch, 4096]`: each from-square's query times each to-square's key. This and the next
    /// are moves' logits, of which a back end may work out only the legal ones.
    PairLogits {
        queries: Node,
        keys: Node,
    },
    /// A board's cells in a row.
    CellLogits(Node),
    /// Rounds to a byte and back: to `(0…255 − zero) × step`.
    Quantize {
        input: Node,
        step: f32,
        zero: u8,
    },
}

/// Among the 64 squares: for each head, `softmax(scale × queries × keysᵀ + biases) × values`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attention {
    pub queries: Node,
    pub keys: Node,
    pub values: Node,
    /// By head, then the query's square, then the key's.
    pub biases: Node,
    /// The channels of one head.
    pub head_len: usize,
}

impl Attention {
    pub fn scale(&self) -> f32 {
        (self.head_len as f32).sqrt().recip()
    }
}

/// Each square gets the sum of the squares that a rook would attack from it, in the first `per_piece` channels, and
/// likewise for a bishop and a knight in the next ones. The other channels stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub board: Node,
    /// The learned part's input, whose first twelve planes are the men.
    pub men: Node,
    /// A multiple of 16.
    pub per_piece: usize,
}

/// A function that keeps the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unary {
    Relu,
    Sigmoid,
    Tanh,
    Mish,
    Softplus,
    /// Over the last axis.
    Softmax,
    /// Clamps to 0…1.
    Saturate,
    /// Rounds to the nearest 16-bit float.
    Half,
}

/// A function of two values, broadcast as in NumPy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Of two batches of matrices.
    MatMul,
}

/// A tensor that a model's file must hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weight {
    /// Its key, as PyTorch would name it.
    pub name: String,
    pub shape: Vec<usize>,
    pub role: Role,
    /// 0 in the stem, then 1 in the first block of any kind and so on, or [`HEADS`].
    pub stage: usize,
    pub init: Init,
}

/// How training treats a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A matrix inside the tower.
    Hidden,
    /// The matrix that reads the input's bits.
    First,
    /// Any other matrix: of the stem, a gate, a dense layer or a head.
    Outer,
    /// A bias or a scale, which weight decay leaves alone.
    Offset,
    /// A running mean or variance, which has no gradient.
    Statistic,
}

/// How a weight starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Init {
    Fill(f32),
    /// Uniform within ±1/√(inputs), as PyTorch starts its layers.
    FanIn,
}

impl Op {
    /// If it is an input, what exports call it.
    pub fn input_name(&self) -> Option<&'static str> {
        match *self {
            Op::Planes => Some("planes"),
            Op::Rating(_) => Some("elo"),
            Op::Context(set) => Some(set.into()),
            _ => None,
        }
    }

    /// The nodes that it reads.
    pub fn inputs(&self) -> Vec<Node> {
        self.clone().inputs_mut().into_iter().map(|node| *node).collect()
    }

    pub(crate) fn inputs_mut(&mut self) -> Vec<&mut Node> {
        match self {
            Op::Planes | Op::Rating(_) | Op::Context(_) | Op::Weight(_) | Op::Constant(_) => vec![],
            Op::Conv {
                input, weight, bias, ..
            }
            | Op::Linear { input, weight, bias } => [input, weight].into_iter().chain(bias).collect(),
            Op::BatchNorm {
                input,
                scale,
                shift,
                mean,
                variance,
            } => {
                vec![input, scale, shift, mean, variance]
            }
            Op::Unary(_, input)
            | Op::Reshape(input, _)
            | Op::Transpose(input)
            | Op::Gather(input, _)
            | Op::Quantize { input, .. }
            | Op::CellLogits(input)
            | Op::BoardMean(input) => vec![input],
            Op::Binary(_, left, right) => vec![left, right],
            Op::Attention(Attention {
                queries,
                keys,
                values,
                biases,
                ..
            }) => vec![queries, keys, values, biases],
            Op::Lines(Lines { board, men, .. }) => vec![board, men],
            Op::PairLogits { queries, keys } => vec![queries, keys],
            Op::Concat(inputs) => inputs.iter_mut().collect(),
        }
    }
}

/// A reshape's target, with −1 for the batch, as PyTorch and ONNX write it.
pub fn with_batch(shape: &[usize]) -> Vec<i64> {
    std::iter::once(-1)
        .chain(shape.iter().map(|&length| length as i64))
        .collect()
}
