//! From a folded graph to steps. It works back from the outputs, and fuses into each layer the
//! operations that alone read it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use chessmarro_kernels::{Activation, Kernel, LANES};

use super::attention::Attention;
use super::convolution::{Convolution, GroupLimits};
use super::matrix::{Matrices, Rounding, Weights, padded};
use super::program::Program;
use super::shape::Shape;
use super::step::{FusedOps, Operand, Operation, Policy, Step, Value};
use crate::array::Array;
use crate::graph::{Binary, Graph, Node, Op, Unary};
use crate::unsupported::Unsupported;

type Result<T> = std::result::Result<T, Unsupported>;

/// A smaller linear layer gains nothing from bytes.
const MIN_QUANTIZED_WEIGHTS: usize = 1 << 15;
/// Rounding has a cost for each row, which few inputs do not repay. A row's sum must fit 32 bits, so the more inputs it
/// has, the fewer bits each keeps. Both bounds are estimates.
const INT16_INPUTS: RangeInclusive<usize> = 32..=2_048;

/// What the layers multiply in.
#[derive(Clone, Copy)]
pub(super) enum Arithmetic<'a> {
    Floats,
    /// In the layers that gain from it.
    Int16,
    /// In the large layers. For each layer, the mean square of each of its inputs.
    Bytes(&'a BTreeMap<Node, Vec<f32>>),
}

pub(super) fn compile(
    graph: &Graph,
    kernel: Kernel,
    limits: GroupLimits,
    arithmetic: Arithmetic,
) -> Result<Program> {
    let mut compiler = Compiler::new(graph, kernel, limits, arithmetic);
    let policy = compiler.policy()?;
    compiler.finish(Some(policy))
}

/// Only the steps that lead to the graph's value, which may have any shape.
pub(super) fn compile_value(graph: &Graph, kernel: Kernel, limits: GroupLimits) -> Result<Program> {
    Compiler::new(graph, kernel, limits, Arithmetic::Floats).finish(None)
}

struct Compiler<'a> {
    graph: &'a Graph,
    shapes: Vec<Vec<usize>>,
    readers: Vec<usize>,
    kernel: Kernel,
    limits: GroupLimits,
    arithmetic: Arithmetic<'a>,
    steps: Vec<Step>,
    /// By node, once it is compiled.
    values: Vec<Option<Value>>,
}

impl<'a> Compiler<'a> {
    fn new(graph: &'a Graph, kernel: Kernel, limits: GroupLimits, arithmetic: Arithmetic<'a>) -> Self {
        Compiler {
            graph,
            shapes: graph.shapes(),
            readers: graph.readers(graph.inner),
            kernel,
            limits,
            arithmetic,
            steps: Vec::new(),
            values: vec![None; graph.ops.len()],
        }
    }

    fn finish(mut self, policy: Option<Policy>) -> Result<Program> {
        let value = self.value(self.graph.inner.value)?;
        Ok(Program::new(
            self.steps,
            policy,
            value,
            self.graph,
            self.kernel,
            self.limits.max_positions,
        ))
    }

    fn unsupported(&self, node: Node) -> Unsupported {
        Unsupported::op(&self.graph.ops[node])
    }

    fn constant(&self, node: Node) -> Result<&'a Array> {
        self.graph.constant(node).ok_or_else(|| self.unsupported(node))
    }

    fn push(&mut self, node: Node, operation: Operation) -> Value {
        self.steps.push(Step {
            node,
            operation,
            shape: Shape::of(&self.shapes[node]),
            fused: FusedOps::default(),
        });
        self.steps.len() - 1
    }

    fn policy(&mut self) -> Result<Policy> {
        let logits = self.graph.inner.policy;
        Ok(match self.graph.ops[logits] {
            Op::Linear {
                input,
                weight,
                bias: Some(bias),
            } => {
                let weights = self.constant(weight)?;
                Policy::Rows {
                    biases: self.constant(bias)?.values().to_vec(),
                    input: self.value(input)?,
                    weights: padded(weights.values(), weights.shape()[1]),
                }
            }
            Op::CellLogits(board) => Policy::Cells(self.value(board)?),
            Op::PairLogits { queries, keys } => Policy::Pairs {
                queries: self.value(queries)?,
                keys: self.value(keys)?,
            },
            _ => return Err(self.unsupported(logits)),
        })
    }

    fn value(&mut self, node: Node) -> Result<Value> {
        if let Some(known) = self.values[node] {
            return Ok(known);
        }
        let value = match self.graph.ops[node] {
            Op::Unary(Unary::Softmax, _) => self.plain(node),
            Op::Conv { .. } | Op::Linear { .. } | Op::Unary(..) | Op::Binary(..) => self.fused(node),
            Op::Lines(lines) => {
                let board = self.value(lines.board)?;
                Ok(self.push(node, Operation::Lines(board, lines.per_piece / LANES)))
            }
            Op::Attention(attention) => {
                let operation = Operation::Attention {
                    inputs: [
                        self.value(attention.queries)?,
                        self.value(attention.keys)?,
                        self.value(attention.values)?,
                    ],
                    biases: padded(self.constant(attention.biases)?.values(), 64),
                    heads: Attention::new(&attention, Shape::of(&self.shapes[node])),
                };
                Ok(self.push(node, operation))
            }
            _ => self.plain(node),
        }?;
        Ok(*self.values[node].insert(value))
    }

    /// Peels an activation, a sum and a product off `top`, and fuses them to the layer under them.
    fn fused(&mut self, top: Node) -> Result<Value> {
        let graph = self.graph;
        let mut base = top;
        let fusable = |base: Node| (base == top || self.readers[base] == 1).then(|| &graph.ops[base]);
        let mut activation = Activation::None;
        let mut addend = None;
        let mut scale = None;
        if let Some(&Op::Unary(function, input)) = fusable(base) {
            base = input;
            activation = activation_of(function).ok_or_else(|| self.unsupported(top))?;
        }
        match fusable(base) {
            Some(&Op::Binary(Binary::Add, left, right)) => (base, addend) = (left, Some((right, 1.0))),
            Some(&Op::Binary(Binary::Sub, left, right)) => (base, addend) = (left, Some((right, -1.0))),
            _ => {}
        }
        if let Some(&Op::Binary(Binary::Mul, left, right)) = fusable(base) {
            base = left;
            scale = Some((right, 1.0));
        }
        let shape = Shape::of(&self.shapes[base]);
        let (operation, bias) = match fusable(base) {
            Some(
                &(Op::Conv {
                    input,
                    weight,
                    bias,
                    groups: 1,
                }
                | Op::Linear { input, weight, bias }),
            ) => (
                self.layer(base, input, weight)?,
                bias.map(|bias| self.constant(bias)).transpose()?,
            ),
            _ if base == top => return Err(self.unsupported(top)),
            _ => (Operation::Copy(self.value(base)?), None),
        };
        let mut operand = |operand: Option<(Node, f32)>| {
            operand
                .map(|(node, sign)| self.operand(node, sign, shape))
                .transpose()
        };
        let fused = FusedOps {
            bias: bias.map(|bias| padded(bias.values(), shape.len())),
            scale: operand(scale)?,
            addend: operand(addend)?,
            activation,
        };
        self.steps.push(Step {
            node: base,
            operation,
            shape,
            fused,
        });
        Ok(self.steps.len() - 1)
    }

    fn layer(&mut self, node: Node, input: Node, weight: Node) -> Result<Operation> {
        let array = self.constant(weight)?;
        let side = self.graph.kernel_size(weight);
        let weights = Weights::of(array);
        let is_large = side == 3 || array.shape().len() == 2 && array.values().len() >= MIN_QUANTIZED_WEIGHTS;
        let rounding = match self.arithmetic {
            Arithmetic::Int16 if weights.width > 1 && INT16_INPUTS.contains(&weights.inputs) => {
                Rounding::Int16
            }
            Arithmetic::Bytes(squares) if is_large && squares.contains_key(&node) => {
                Rounding::Bytes(&squares[&node])
            }
            _ => Rounding::None,
        };
        Ok(match (array.shape().len(), side) {
            (4, 1 | 3) if input == self.graph.inner.input => Operation::FirstLayer {
                weights,
                radius: side / 2,
            },
            (4, 3) => Operation::Convolution(
                self.value(input)?,
                Convolution::new(&weights, rounding, self.limits, self.kernel),
            ),
            (2, _) | (4, 1) => Operation::Dense(
                self.value(input)?,
                Matrices::new(&weights, None, rounding, self.kernel),
            ),
            _ => return Err(self.unsupported(node)),
        })
    }

    fn operand(&mut self, node: Node, sign: f32, shape: Shape) -> Result<Operand> {
        let Some(constant) = self.graph.constant(node) else {
            return if sign > 0.0 {
                self.value(node).map(Operand::Value)
            } else {
                Err(self.unsupported(node))
            };
        };
        let values = constant.values();
        let len = shape.len();
        let cells: Vec<_> = match values.len() {
            1 => vec![values[0]; len],
            count if count == len => values.to_vec(),
            count if count == 64 * len && shape.is_board() => (0..count)
                .map(|cell| values[cell % len * 64 + cell / len])
                .collect(),
            _ => return Err(self.unsupported(node)),
        };
        Ok(Operand::Constant(padded(
            &cells.iter().map(|cell| sign * cell).collect::<Vec<_>>(),
            len,
        )))
    }

    /// The operations that nothing is fused to.
    fn plain(&mut self, node: Node) -> Result<Value> {
        let graph = self.graph;
        let inputs = graph.ops[node]
            .inputs()
            .into_iter()
            .map(|input| self.value(input))
            .collect::<Result<Vec<_>>>()?;
        let (input, shape) = inputs
            .first()
            .map_or((0, Shape::Flat(1)), |&input| (input, self.steps[input].shape));
        let operation = match (&graph.ops[node], shape, &self.shapes[node][..]) {
            (Op::Rating(_), ..) => Operation::Ratings,
            (Op::BoardMean(_), Shape::Board(_), _) => Operation::BoardMean(input),
            (Op::Reshape(..), Shape::Board(channels), _) => Operation::Transpose {
                input,
                size: [64, channels],
                strides: [shape.width() * LANES, 64],
            },
            (Op::Reshape(..), _, &[_, channels, 8, 8]) => Operation::Transpose {
                input,
                size: [channels, 64],
                strides: [64, Shape::Board(channels).width() * LANES],
            },
            (Op::Reshape(..), ..) => return Ok(input),
            (Op::Unary(Unary::Softmax, _), Shape::Flat(_), &[.., len]) => Operation::Softmax(input, len),
            (Op::Gather(_, indices), Shape::Flat(_), _) => Operation::Gather(input, indices.clone()),
            _ => return Err(self.unsupported(node)),
        };
        Ok(self.push(node, operation))
    }
}

pub(super) fn activation_of(function: Unary) -> Option<Activation> {
    match function {
        Unary::Relu => Some(Activation::Relu),
        Unary::Mish => Some(Activation::Mish),
        Unary::Sigmoid => Some(Activation::Sigmoid),
        Unary::Tanh => Some(Activation::Tanh),
        _ => None,
    }
}
