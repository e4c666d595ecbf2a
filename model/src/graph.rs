//! A network as a list of operations. The first axis of every value is the batch.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Array;
use crate::features::Sight;

/// What batch norm adds to the variance; PyTorch's default.
pub const NORM_EPSILON: f32 = 1e-5;

/// The [`Weight::stage`] of the heads.
pub const HEADS: usize = usize::MAX;

/// The value that an operation yields: its place in [`Graph::ops`].
pub type Node = usize;

/// One operation. Its inputs always come before it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Op {
    /// The `[batch, 77, 8, 8]` planes.
    Planes,
    /// The `[batch, 1]` ratings of the players, or this one where the caller gives none.
    Rating(u16),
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
    /// Rounds to a byte and back: to `(0…255 − zero) × step`.
    Quantize {
        input: Node,
        step: f32,
        zero: u8,
    },
}

/// A function that keeps the shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Of two batches of matrices.
    MatMul,
}

/// A tensor that a model's file must hold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weight {
    /// Its key, as PyTorch would name it.
    pub name: String,
    /// Its shape.
    pub shape: Vec<usize>,
    /// How training treats it.
    pub role: Role,
    /// 0 in the stem, then 1 in the first block of any kind and so on, or [`HEADS`].
    pub stage: usize,
    pub(crate) init: Init,
}

/// How training treats a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A matrix inside the tower.
    Hidden,
    /// A matrix of the stem, a gate or a head.
    Outer,
    /// A bias or a scale, which weight decay leaves alone.
    Offset,
    /// A running mean or variance, which has no gradient.
    Statistic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Init {
    Fill(f32),
    /// Uniform within ±1/√(inputs), as PyTorch starts its layers.
    FanIn,
}

impl Op {
    /// The nodes that it reads.
    pub fn inputs(&self) -> Vec<Node> {
        self.clone().inputs_mut().into_iter().map(|node| *node).collect()
    }

    pub(crate) fn inputs_mut(&mut self) -> Vec<&mut Node> {
        match self {
            Op::Planes | Op::Rating(_) | Op::Weight(_) | Op::Constant(_) => vec![],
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
            | Op::BoardMean(input) => vec![input],
            Op::Binary(_, left, right) => vec![left, right],
            Op::Concat(inputs) => inputs.iter_mut().collect(),
        }
    }
}

/// A stretch of a graph: one value in, two out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ports {
    /// The value that the caller gives.
    pub input: Node,
    /// The policy logits, `[batch, 4096]`.
    pub policy: Node,
    /// The value for the side to move, `[batch, 1]`.
    pub value: Node,
}

/// An output that only training reads, to give the tower more to learn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    /// Logits, ordered as the inner policy's, for a flattened form of a soft target.
    SoftPolicy,
    /// The value after each move, before its tanh, ordered likewise.
    MoveValues,
    /// `[batch, 3]` logits of a win, a draw and a loss.
    Outcomes,
}

/// A whole network.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// The operations, in an order that they can run in.
    pub ops: Vec<Op>,
    /// From the 77 planes to the standard policy: what exports contain.
    pub outer: Ports,
    /// The learned part. Training enters here, since bit operations make its input far faster than
    /// tensors do.
    pub inner: Ports,
    /// What the learned part takes.
    pub sight: Sight,
    /// The helper heads.
    pub helpers: Vec<(Head, Node)>,
    /// The weight that each of these constants was made from.
    pub learned: BTreeMap<Node, String>,
}

impl Graph {
    /// A graph that is known only from the outside, such as one read from an export.
    pub fn from_ops(ops: Vec<Op>, outer: Ports) -> Self {
        Graph {
            ops,
            outer,
            inner: outer,
            sight: Sight::Planes { mirror: false },
            helpers: Vec::new(),
            learned: BTreeMap::new(),
        }
    }

    /// The rating that it assumes, if it takes one.
    pub fn rating(&self) -> Option<u16> {
        self.ops.iter().find_map(|op| {
            if let Op::Rating(rating) = *op {
                Some(rating)
            } else {
                None
            }
        })
    }

    /// The tensors that a model's file must hold.
    pub fn weights(&self) -> impl Iterator<Item = &Weight> {
        self.ops.iter().filter_map(|op| {
            if let Op::Weight(weight) = op {
                Some(weight)
            } else {
                None
            }
        })
    }

    /// A constant's values.
    pub fn constant(&self, node: Node) -> Option<&Array> {
        if let Op::Constant(array) = &self.ops[node] {
            Some(array)
        } else {
            None
        }
    }

    /// The side of the kernel that a convolution's `weight` node holds.
    pub fn kernel_size(&self, weight: Node) -> usize {
        let shape = match &self.ops[weight] {
            Op::Weight(weight) => weight.shape.as_slice(),
            Op::Constant(array) => array.shape(),
            _ => &[],
        };
        shape.last().copied().unwrap_or(1)
    }

    /// How often each node is read on the way from the ports' input to their outputs. A node with
    /// no reader need not run.
    pub fn readers(&self, ports: Ports) -> Vec<usize> {
        self.readers_with(ports, &[])
    }

    pub(crate) fn readers_with(&self, ports: Ports, helpers: &[(Head, Node)]) -> Vec<usize> {
        let mut readers = vec![0; self.ops.len()];
        for output in helpers
            .iter()
            .map(|&(_, node)| node)
            .chain([ports.policy, ports.value])
        {
            readers[output] += 1;
        }
        for (node, op) in self.ops.iter().enumerate().rev() {
            if readers[node] > 0 && node != ports.input {
                op.inputs().into_iter().for_each(|input| readers[input] += 1);
            }
        }
        readers
    }
}
