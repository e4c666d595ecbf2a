//! From a folded graph to steps. It works back from the outputs, and fuses into each layer the
//! operations that alone read it.

use std::collections::BTreeMap;

use crate::array::Array;
use crate::graph::{Binary, Graph, Node, Op, Unary};
use crate::unsupported::Unsupported;

use super::convolution::{Convolution, GroupLimits};
use super::matrix::{Matrices, Weights, padded};
use super::program::Program;
use super::step::{FusedOps, Operand, Operation, Policy, Shape, Step, Value};
use crate::graph::patterns::{cell_head, pair_head};
use chessmarro_kernels::{Activation, Kernel, LANES};

type Result<T> = std::result::Result<T, Unsupported>;

/// A smaller linear layer gains nothing from bytes.
const MIN_QUANTIZED_WEIGHTS: usize = 1 << 15;

/// For each layer, the mean square of each of its inputs.
pub(super) type Calibration = BTreeMap<Node, Vec<f32>>;

/// The large layers are in bytes if there is a calibration.
pub(super) fn compile(
    graph: &Graph,
    kernel: Kernel,
    limits: GroupLimits,
    calibration: &Calibration,
) -> Result<Program> {
    let mut compiler = Compiler::new(graph, kernel, limits, calibration);
    let policy = compiler.policy()?;
    compiler.finish(Some(policy))
}

/// Only the steps that lead to the graph's value, which may have any shape.
pub(super) fn compile_value(graph: &Graph, kernel: Kernel, limits: GroupLimits) -> Result<Program> {
    Compiler::new(graph, kernel, limits, &Calibration::new()).finish(None)
}

struct Compiler<'a> {
    graph: &'a Graph,
    readers: Vec<usize>,
    kernel: Kernel,
    limits: GroupLimits,
    calibration: &'a Calibration,
    steps: Vec<Step>,
    /// By node, once it is compiled.
    values: Vec<Option<Value>>,
}

impl<'a> Compiler<'a> {
    fn new(graph: &'a Graph, kernel: Kernel, limits: GroupLimits, calibration: &'a Calibration) -> Self {
        Compiler {
            graph,
            readers: graph.readers(graph.inner),
            kernel,
            limits,
            calibration,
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

    fn push(&mut self, node: Node, operation: Operation, shape: Shape) -> Value {
        self.steps.push(Step {
            node,
            operation,
            shape,
            fused: FusedOps::default(),
        });
        self.steps.len() - 1
    }

    fn policy(&mut self) -> Result<Policy> {
        let ops = &self.graph.ops;
        let logits = self.graph.inner.policy;
        if let Op::Linear {
            input,
            weight,
            bias: Some(bias),
        } = ops[logits]
        {
            let weights = self.constant(weight)?;
            let biases = self.constant(bias)?.values().to_vec();
            return Ok(Policy::Rows {
                input: self.value(input)?,
                weights: padded(weights.values(), weights.shape()[1]),
                biases,
            });
        }
        if let Some(board) = cell_head(self.graph, logits) {
            return self.value(board).map(Policy::Cells);
        }
        let [queries, keys] = pair_head(self.graph, logits).ok_or_else(|| self.unsupported(logits))?;
        Ok(Policy::Pairs {
            queries: self.value(queries)?,
            keys: self.value(keys)?,
        })
    }

    fn value(&mut self, node: Node) -> Result<Value> {
        if let Some(known) = self.values[node] {
            return Ok(known);
        }
        let value = match self.graph.ops[node] {
            Op::Unary(Unary::Softmax, _) | Op::Binary(Binary::MatMul, ..) => self.plain(node),
            Op::Conv { .. } | Op::Linear { .. } | Op::Unary(..) | Op::Binary(..) => self.fused(node),
            _ => self.plain(node),
        }?;
        Ok(*self.values[node].insert(value))
    }

    /// Peels an activation, a sum and a product off `top`, and fuses them to the layer under them.
    fn fused(&mut self, top: Node) -> Result<Value> {
        let graph = self.graph;
        let mut base = top;
        let own = |base: Node| (base == top || self.readers[base] == 1).then(|| &graph.ops[base]);
        let mut activation = Activation::None;
        let mut addend = None;
        let mut scale = None;
        if let Some(&Op::Unary(function, input)) = own(base) {
            base = input;
            activation = activation_of(function).ok_or_else(|| self.unsupported(top))?;
        }
        match own(base) {
            Some(&Op::Binary(Binary::Add, left, right)) => (base, addend) = (left, Some((right, 1.0))),
            Some(&Op::Binary(Binary::Sub, left, right)) => (base, addend) = (left, Some((right, -1.0))),
            _ => {}
        }
        if let Some(&Op::Binary(Binary::Mul, left, right)) = own(base) {
            base = left;
            scale = Some((right, 1.0));
        }
        let (operation, shape, bias) = match own(base) {
            Some(
                &(Op::Conv {
                    input,
                    weight,
                    bias,
                    groups: 1,
                }
                | Op::Linear { input, weight, bias }),
            ) => {
                let (operation, shape) = self.layer(base, input, weight)?;
                (
                    operation,
                    shape,
                    bias.map(|bias| self.constant(bias)).transpose()?,
                )
            }
            _ if base == top => return Err(self.unsupported(top)),
            _ => {
                let input = self.value(base)?;
                (Operation::Copy(input), self.steps[input].shape, None)
            }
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

    fn layer(&mut self, node: Node, input: Node, weight: Node) -> Result<(Operation, Shape)> {
        let array = self.constant(weight)?;
        let side = self.graph.kernel_size(weight);
        let weights = Weights::of(array);
        let outputs = array.shape()[0];
        let squares = self.calibration.get(&node).map(Vec::as_slice);
        let operation = match (array.shape().len(), side) {
            (4, 1 | 3) if input == self.graph.inner.input => Operation::FirstLayer {
                weights,
                radius: side / 2,
            },
            (4, 3) => Operation::Convolution(
                self.value(input)?,
                Convolution::new(&weights, squares, self.limits, self.kernel),
            ),
            (axes @ 2, _) | (axes @ 4, 1) => {
                let squares = squares.filter(|_| axes == 2 && array.values().len() >= MIN_QUANTIZED_WEIGHTS);
                Operation::Dense(
                    self.value(input)?,
                    Matrices::new(&weights, None, squares, self.kernel),
                )
            }
            _ => return Err(self.unsupported(node)),
        };
        Ok((
            operation,
            if array.shape().len() == 4 {
                Shape::Board(outputs)
            } else {
                Shape::Flat(outputs)
            },
        ))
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
        let (operation, shape) = match (&graph.ops[node], shape) {
            (Op::Rating(_), _) => (Operation::Ratings, shape),
            (Op::BoardMean(_), Shape::Board(channels)) => {
                (Operation::BoardMean(input), Shape::Flat(channels))
            }
            (Op::Reshape(..), Shape::Board(channels)) => (
                Operation::Transpose {
                    input,
                    size: [64, channels],
                    strides: [shape.width() * LANES, 64],
                },
                Shape::Flat(64 * channels),
            ),
            (Op::Reshape(_, target), _) => {
                let [channels, 8, 8] = target[..] else {
                    return Ok(input);
                };
                let board = Shape::Board(channels);
                (
                    Operation::Transpose {
                        input,
                        size: [channels, 64],
                        strides: [64, board.width() * LANES],
                    },
                    board,
                )
            }
            (&Op::Unary(Unary::Softmax, of), Shape::Flat(len)) => (
                Operation::Softmax(input, self.matrix_size(of).map_or(len, |size| size[1])),
                shape,
            ),
            (&Op::Transpose(of), Shape::Flat(_)) => {
                let size = self.matrix_size(of).ok_or_else(|| self.unsupported(node))?;
                (
                    Operation::Transpose {
                        input,
                        size,
                        strides: [size[1], size[0]],
                    },
                    shape,
                )
            }
            (&Op::Binary(Binary::MatMul, left, right), Shape::Flat(len)) => {
                match [left, right].map(|of| self.matrix_size(of)) {
                    [Some([rows, depth]), Some([_, 64])] => (
                        Operation::Products {
                            left: input,
                            right: inputs[1],
                            rows,
                            depth,
                        },
                        Shape::Flat(len / depth * 64),
                    ),
                    _ => return Err(self.unsupported(node)),
                }
            }
            (Op::Gather(_, indices), Shape::Flat(_)) => (
                Operation::Gather(input, indices.clone()),
                Shape::Flat(indices.len()),
            ),
            _ => return Err(self.unsupported(node)),
        };
        Ok(self.push(node, operation, shape))
    }

    /// The rows and columns of a value that is some matrices.
    fn matrix_size(&self, node: Node) -> Option<[usize; 2]> {
        match self.graph.ops[node] {
            Op::Reshape(_, ref shape) => shape.as_slice().try_into().ok(),
            Op::Transpose(input) => self.matrix_size(input).map(|[rows, columns]| [columns, rows]),
            Op::Binary(Binary::MatMul, left, right) => {
                Some([self.matrix_size(left)?[0], self.matrix_size(right)?[1]])
            }
            Op::Unary(_, input) | Op::Binary(_, input, _) => self.matrix_size(input),
            _ => None,
        }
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
