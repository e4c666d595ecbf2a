//! A whole network: its operations, and where values go in and come out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::op::{Node, Op, Weight};
use crate::array::Array;
use crate::features::InputSet;
use crate::input_spec::InputSpec;

/// A stretch of a graph: one value in, two out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphIo {
    /// The value that the caller gives.
    pub input: Node,
    /// The policy logits, `[batch, 4096]`.
    pub policy: Node,
    /// The value for the side to move, `[batch, 1]`.
    pub value: Node,
}

/// An output that only training reads, to give the tower more to learn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Head {
    /// Logits, ordered as the inner policy's, for a flattened form of a soft target.
    SoftPolicy,
    /// The value after each move, before its tanh, ordered likewise.
    MoveValues,
    /// `[batch, 3]` logits of a win, a draw and a loss.
    Outcomes,
    /// `[batch, 128]` logits of the opponent's reply: the square that it leaves, then the one that it reaches.
    Reply,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    /// The operations, in an order that they can run in.
    pub ops: Vec<Op>,
    /// From the 77 planes to the standard policy: what exports contain.
    pub outer: GraphIo,
    /// The learned part. Training enters here, since bit operations make its input far faster than
    /// tensors do.
    pub inner: GraphIo,
    /// What the learned part takes.
    pub input_spec: InputSpec,
    /// For each input set, the node that stands for it where only the planes are given.
    pub context: Vec<(InputSet, Node)>,
    pub helpers: Vec<(Head, Node)>,
    /// The weight that each of these constants was made from.
    pub learned: BTreeMap<Node, String>,
}

impl Graph {
    /// A graph that is known only from the outside, such as one read from an export.
    pub fn from_ops(ops: Vec<Op>, outer: GraphIo) -> Self {
        Graph {
            ops,
            outer,
            inner: outer,
            input_spec: InputSpec::Planes { mirror: false },
            context: Vec::new(),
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

    /// What an export of it calls its inputs, in their order.
    pub fn input_names(&self) -> Vec<&'static str> {
        self.ops.iter().filter_map(Op::input_name).collect()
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
            _ => self.constant(weight).map(Array::shape).unwrap_or_default(),
        };
        shape.last().copied().unwrap_or(1)
    }

    /// How often each node is read on the way from the input to the outputs. A node with
    /// no reader need not run.
    pub fn readers(&self, io: GraphIo) -> Vec<usize> {
        self.readers_with(io, &[])
    }

    /// Likewise, on the way to these helper heads too.
    pub fn readers_with(&self, io: GraphIo, helpers: &[(Head, Node)]) -> Vec<usize> {
        self.readers_by(io, helpers, |node| self.ops[node].inputs())
    }

    /// Likewise, for a back end that does several operations as one, and says what each node then reads.
    pub fn readers_by(
        &self,
        io: GraphIo,
        helpers: &[(Head, Node)],
        inputs: impl Fn(Node) -> Vec<Node>,
    ) -> Vec<usize> {
        let mut readers = vec![0; self.ops.len()];
        for output in helpers.iter().map(|&(_, node)| node).chain([io.policy, io.value]) {
            readers[output] += 1;
        }
        for node in (0..self.ops.len()).rev() {
            if readers[node] > 0 && node != io.input {
                for input in inputs(node) {
                    readers[input] += 1;
                }
            }
        }
        readers
    }
}
