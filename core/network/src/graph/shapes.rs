//! The shape of every value in a graph.

use chessmarro_chess::encoding::PLANES;

use super::network::Graph;
use super::op::{Binary, Op};

impl Graph {
    /// By node, for a batch of one position. A reshape may spread that over several rows of the first axis.
    pub fn shapes(&self) -> Vec<Vec<usize>> {
        let mut shapes = Vec::new();
        for op in &self.ops {
            shapes.push(shape_of(op, &shapes));
        }
        shapes
    }
}

fn shape_of(op: &Op, earlier: &[Vec<usize>]) -> Vec<usize> {
    let cells = |shape: &[usize]| shape.iter().product::<usize>();
    let with_axis = |node: usize, axis: usize, length| {
        let mut shape = earlier[node].clone();
        shape[axis] = length;
        shape
    };
    match *op {
        Op::Planes => vec![1, PLANES, 8, 8],
        Op::Rating(_) => vec![1, 1],
        Op::Context(set) => vec![1, set.planes(), 8, 8],
        Op::Weight(ref weight) => weight.shape.clone(),
        Op::Constant(ref array) => array.shape().to_vec(),
        Op::Conv { input, weight, .. } => with_axis(input, 1, earlier[weight][0]),
        Op::Linear { input, weight, .. } => with_axis(input, earlier[input].len() - 1, earlier[weight][0]),
        Op::BatchNorm { input, .. } | Op::Unary(_, input) | Op::Quantize { input, .. } => {
            earlier[input].clone()
        }
        Op::Binary(Binary::MatMul, left, right) => with_axis(left, 2, earlier[right][2]),
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, left, right) => {
            broadcast(&earlier[left], &earlier[right])
        }
        Op::Reshape(input, ref rest) => [&[cells(&earlier[input]) / cells(rest)], &rest[..]].concat(),
        Op::Transpose(input) => [0, 2, 1].map(|axis| earlier[input][axis]).to_vec(),
        Op::Gather(input, ref indices) => with_axis(input, 1, indices.len()),
        Op::Concat(ref inputs) => {
            with_axis(inputs[0], 1, inputs.iter().map(|&input| earlier[input][1]).sum())
        }
        Op::BoardMean(input) => earlier[input][..2].to_vec(),
        Op::Attention(attention) => earlier[attention.values].clone(),
        Op::Lines(lines) => earlier[lines.board].clone(),
        Op::PairLogits { .. } => vec![1, 64 * 64],
        Op::CellLogits(board) => vec![1, cells(&earlier[board])],
    }
}

fn broadcast(left: &[usize], right: &[usize]) -> Vec<usize> {
    let from_end = |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let axes = left.len().max(right.len());
    (0..axes)
        .rev()
        .map(|back| from_end(left, back).max(from_end(right, back)))
        .collect()
}
