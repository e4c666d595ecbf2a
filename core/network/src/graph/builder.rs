//! Adds operations to a graph, in the words that an architecture is described in.

use super::op::{Binary, Init, Node, Op, Role, Unary, Weight};
use crate::array::Array;

#[derive(Default)]
pub struct Builder {
    pub ops: Vec<Op>,
    /// The [`Weight::stage`] of the weights being added.
    pub stage: usize,
}

impl Builder {
    pub fn push(&mut self, op: Op) -> Node {
        self.ops.push(op);
        self.ops.len() - 1
    }

    pub fn weight(&mut self, name: String, shape: &[usize], role: Role, init: Init) -> Node {
        self.push(Op::Weight(Weight {
            name,
            shape: shape.to_vec(),
            role,
            stage: self.stage,
            init,
        }))
    }

    pub fn constant(&mut self, shape: &[usize], values: Vec<f32>) -> Node {
        self.push(Op::Constant(Array::new(shape, values).into()))
    }

    /// A convolution or, if `shape` has two axes, a linear layer, with no bias.
    pub fn unbiased(&mut self, name: &str, input: Node, shape: &[usize], role: Role) -> Node {
        self.layer(name, input, shape, role, None)
    }

    /// A convolution or a linear layer.
    pub fn biased(&mut self, name: &str, input: Node, shape: &[usize]) -> Node {
        let bias = self.weight(format!("{name}.bias"), &shape[..1], Role::Offset, Init::Fill(0.0));
        self.layer(name, input, shape, Role::Outer, Some(bias))
    }

    fn layer(&mut self, name: &str, input: Node, shape: &[usize], role: Role, bias: Option<Node>) -> Node {
        let weight = self.weight(format!("{name}.weight"), shape, role, Init::FanIn);
        self.push(match shape.len() {
            2 => Op::Linear { input, weight, bias },
            _ => Op::Conv {
                input,
                weight,
                bias,
                groups: 1,
            },
        })
    }

    /// A 1×1 convolution.
    pub fn project(&mut self, name: &str, input: Node, from: usize, to: usize) -> Node {
        self.biased(name, input, &[to, from, 1, 1])
    }

    pub fn linear(&mut self, name: &str, input: Node, from: usize, to: usize) -> Node {
        self.biased(name, input, &[to, from])
    }

    /// A batch norm whose scale starts at `scale`.
    pub fn norm(&mut self, name: &str, input: Node, channels: usize, scale: f32) -> Node {
        let mut part =
            |key, role, start| self.weight(format!("{name}.{key}"), &[channels], role, Init::Fill(start));
        let scale = part("weight", Role::Offset, scale);
        let shift = part("bias", Role::Offset, 0.0);
        let mean = part("running_mean", Role::Statistic, 0.0);
        let variance = part("running_var", Role::Statistic, 1.0);
        self.push(Op::BatchNorm {
            input,
            scale,
            shift,
            mean,
            variance,
        })
    }

    /// Adds a learned offset to each cell of a `[batch, ..shape]` value.
    pub fn offset(&mut self, name: &str, input: Node, shape: &[usize]) -> Node {
        let offsets = self.weight(
            name.to_owned(),
            &[&[1], shape].concat(),
            Role::Offset,
            Init::Fill(0.0),
        );
        self.add(input, offsets)
    }

    /// Squeeze-excitation: scales each channel by what `excite` makes of the board's means.
    pub fn gate(
        &mut self,
        input: Node,
        channels: usize,
        excite: impl FnOnce(&mut Self, Node) -> Node,
    ) -> Node {
        let means = self.push(Op::BoardMean(input));
        let logits = excite(self, means);
        let gate = self.unary(Unary::Sigmoid, logits);
        let gate = self.reshape(gate, &[channels, 1, 1]);
        self.binary(Binary::Mul, input, gate)
    }

    pub fn unary(&mut self, function: Unary, input: Node) -> Node {
        self.push(Op::Unary(function, input))
    }

    pub fn relu(&mut self, input: Node) -> Node {
        self.unary(Unary::Relu, input)
    }

    pub fn binary(&mut self, function: Binary, left: Node, right: Node) -> Node {
        self.push(Op::Binary(function, left, right))
    }

    /// `left` must have the sum's shape, as a back end may add to it in place.
    pub fn add(&mut self, left: Node, right: Node) -> Node {
        self.binary(Binary::Add, left, right)
    }

    pub fn scale(&mut self, input: Node, factor: f32) -> Node {
        let factor = self.constant(&[1], vec![factor]);
        self.binary(Binary::Mul, input, factor)
    }

    pub fn reshape(&mut self, input: Node, shape: &[usize]) -> Node {
        self.push(Op::Reshape(input, shape.to_vec()))
    }

    pub fn gather(&mut self, input: Node, indices: impl IntoIterator<Item = usize>) -> Node {
        self.push(Op::Gather(
            input,
            indices.into_iter().map(|index| index as i64).collect(),
        ))
    }
}
