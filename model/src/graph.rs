//! A network as a list of operations. The first axis of every value is the batch.

use std::sync::Arc;

use crate::Array;

/// What batch norm adds to the variance; PyTorch's default.
pub const NORM_EPSILON: f32 = 1e-5;

/// The value that an operation yields: its place in [`Graph::ops`].
pub type Node = usize;

/// One operation. Its inputs always come before it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "fields are named after PyTorch's arguments")]
pub enum Op {
    /// The `[batch, 77, 8, 8]` planes.
    Planes,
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
    /// To `[batch, ..shape]`.
    Reshape(Node, Vec<usize>),
    /// Swaps the last two of three axes.
    Transpose(Node),
    /// Picks along axis 1.
    Gather(Node, Arc<[i64]>),
    /// Joins along axis 1.
    Concat(Vec<Node>),
    /// From `[batch, channels, 8, 8]` to `[batch, channels]`.
    BoardMean(Node),
}

/// A function of each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the description")]
pub enum Unary {
    Relu,
    Sigmoid,
    Tanh,
    /// Clamps to 0…1.
    Saturate,
}

/// A function of two values, broadcast as in NumPy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the description")]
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
            Op::Planes | Op::Weight(_) | Op::Constant(_) => vec![],
            Op::Conv { input, weight, bias, .. } | Op::Linear { input, weight, bias } => {
                [input, weight].into_iter().chain(bias).collect()
            }
            Op::BatchNorm { input, scale, shift, mean, variance } => {
                vec![input, scale, shift, mean, variance]
            }
            Op::Unary(_, input)
            | Op::Reshape(input, _)
            | Op::Transpose(input)
            | Op::Gather(input, _)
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

/// A whole network.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// The operations, in an order that they can run in.
    pub ops: Vec<Op>,
    /// From the 77 planes to the standard policy: what exports contain.
    pub outer: Ports,
    /// The learned part, from [`crate::features`] to logits by from-square and to-square. Training
    /// enters here, since bit operations make the features far faster than tensors do.
    pub inner: Ports,
}

impl Graph {
    /// A graph that is known only from the outside, such as one read from an export.
    pub fn from_ops(ops: Vec<Op>, outer: Ports) -> Self {
        Graph { ops, outer, inner: outer }
    }

    /// The tensors that a model's file must hold.
    pub fn weights(&self) -> impl Iterator<Item = &Weight> {
        self.ops.iter().filter_map(|op| if let Op::Weight(weight) = op { Some(weight) } else { None })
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
        let mut readers = vec![0; self.ops.len()];
        readers[ports.policy] += 1;
        readers[ports.value] += 1;
        for (node, op) in self.ops.iter().enumerate().rev() {
            if readers[node] > 0 && node != ports.input {
                op.inputs().into_iter().for_each(|input| readers[input] += 1);
            }
        }
        readers
    }
}

/// Adds operations to a graph, in the words that an architecture is described in.
#[derive(Default)]
pub(crate) struct Builder {
    pub ops: Vec<Op>,
}

impl Builder {
    pub fn push(&mut self, op: Op) -> Node {
        self.ops.push(op);
        self.ops.len() - 1
    }

    pub fn weight(&mut self, name: String, shape: &[usize], role: Role, init: Init) -> Node {
        self.push(Op::Weight(Weight { name, shape: shape.to_vec(), role, init }))
    }

    pub fn constant(&mut self, shape: &[usize], values: Vec<f32>) -> Node {
        self.push(Op::Constant(Array::new(shape, values).into()))
    }

    /// The weight of a convolution or a linear layer and, if asked for, its bias.
    fn layer(&mut self, name: &str, shape: &[usize], role: Role, biased: bool) -> (Node, Option<Node>) {
        let weight = self.weight(format!("{name}.weight"), shape, role, Init::FanIn);
        (
            weight,
            biased.then(|| self.weight(format!("{name}.bias"), &shape[..1], Role::Offset, Init::Fill(0.0))),
        )
    }

    /// A 1×1 convolution with a bias.
    pub fn project(&mut self, name: &str, input: Node, from: usize, to: usize) -> Node {
        let (weight, bias) = self.layer(name, &[to, from, 1, 1], Role::Outer, true);
        self.push(Op::Conv { input, weight, bias, groups: 1 })
    }

    /// A convolution and its batch norm, whose scale starts at `scale`.
    pub fn normed_conv(
        &mut self,
        name: &str,
        input: Node,
        shape: [usize; 4],
        role: Role,
        scale: f32,
    ) -> Node {
        let (weight, bias) = self.layer(&format!("{name}.conv"), &shape, role, false);
        let input = self.push(Op::Conv { input, weight, bias, groups: 1 });
        let mut part = |key, role, start| {
            self.weight(format!("{name}.norm.{key}"), &shape[..1], role, Init::Fill(start))
        };
        let (scale, shift) = (part("weight", Role::Offset, scale), part("bias", Role::Offset, 0.0));
        let (mean, variance) =
            (part("running_mean", Role::Statistic, 0.0), part("running_var", Role::Statistic, 1.0));
        self.push(Op::BatchNorm { input, scale, shift, mean, variance })
    }

    pub fn linear(&mut self, name: &str, input: Node, from: usize, to: usize) -> Node {
        let (weight, bias) = self.layer(name, &[to, from], Role::Outer, true);
        self.push(Op::Linear { input, weight, bias })
    }

    pub fn unary(&mut self, function: Unary, input: Node) -> Node {
        self.push(Op::Unary(function, input))
    }

    pub fn binary(&mut self, function: Binary, left: Node, right: Node) -> Node {
        self.push(Op::Binary(function, left, right))
    }

    pub fn reshape(&mut self, input: Node, shape: &[usize]) -> Node {
        self.push(Op::Reshape(input, shape.to_vec()))
    }

    pub fn gather(&mut self, input: Node, indices: impl IntoIterator<Item = usize>) -> Node {
        self.push(Op::Gather(input, indices.into_iter().map(|index| index as i64).collect()))
    }
}
