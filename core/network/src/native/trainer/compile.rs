//! From a graph to layers. It works back from the outputs, and takes a norm, a sum and an activation
//! together where each alone reads the one before.

use chessmarro_kernels::{Activation, Kernel, LANES};

use super::frozen::FrozenOutputs;
use super::layers::{
    Attention, BoardMean, CellLogits, Convolution, Dense, FirstLayer, FrozenOutput, Gate, Layer, Lines,
    MAX_INPUTS, MAX_MOVES, PairLogits, Pointwise, Ratings, Reshape, RowLogits, Softmax, Spread,
    SquareOffsets, Step,
};
use super::loss::{HELPERS, OUTPUTS};
use super::norm::{Norm, NormParameters};
use super::parameter::{Parameter, ParameterId};
use super::products::MatrixSize;
use crate::array::Array;
use crate::graph::{Binary, Graph, Node, Op, Unary};
use crate::native::compile::activation_of;
use crate::native::shape::Shape;
use crate::native::step::Value;
use crate::native::{Unsupported, attention};
use crate::training::TrainerSettings;

type Result<T> = std::result::Result<T, Unsupported>;

/// The most values that an instruction reads, or writes.
pub(super) const MAX_OPERANDS: usize = 6;
const _: () = assert!(MAX_INPUTS + 2 <= MAX_OPERANDS && OUTPUTS <= MAX_OPERANDS);

pub(super) type Operands = [Option<Value>; MAX_OPERANDS];

pub(super) struct Network {
    pub steps: Vec<Step>,
    pub norms: Vec<Norm>,
    /// In the order that the loss takes them.
    pub outputs: Operands,
}

pub(super) fn compile(
    graph: &Graph,
    parameters: &[Parameter],
    frozen: Option<&FrozenOutputs>,
    settings: &TrainerSettings,
    kernel: Kernel,
) -> Result<Network> {
    let mut compiler = Compiler {
        graph,
        parameters,
        settings,
        kernel,
        readers: graph.readers_with(graph.inner, &graph.helpers),
        values: vec![None; graph.ops.len()],
        steps: Vec::new(),
        norms: Vec::new(),
    };
    if let Some(frozen) = frozen {
        compiler.values[frozen.node] = Some(compiler.push(FrozenOutput, &[], &[], frozen.shape()));
    }
    let mut outputs = Operands::default();
    outputs[0] = Some(compiler.policy(graph.inner.policy)?);
    outputs[1] = Some(compiler.value(graph.inner.value)?);
    for (output, wanted) in outputs[2..].iter_mut().zip(HELPERS) {
        let node = graph.helpers.iter().find(|(head, _)| *head == wanted);
        *output = node.map(|&(_, node)| compiler.value(node)).transpose()?;
    }
    Ok(Network {
        steps: compiler.steps,
        norms: compiler.norms,
        outputs,
    })
}

struct Compiler<'a> {
    graph: &'a Graph,
    parameters: &'a [Parameter],
    settings: &'a TrainerSettings,
    kernel: Kernel,
    readers: Vec<usize>,
    /// By node, once it is compiled.
    values: Vec<Option<Value>>,
    steps: Vec<Step>,
    norms: Vec<Norm>,
}

impl Compiler<'_> {
    fn unsupported(&self, node: Node) -> Unsupported {
        Unsupported::op(&self.graph.ops[node])
    }

    fn parameter(&self, node: Node) -> Result<ParameterId> {
        let found = self
            .parameters
            .binary_search_by_key(&node, |parameter| parameter.node);
        found.map_err(|_| self.unsupported(node))
    }

    fn push(
        &mut self,
        layer: impl Layer + 'static,
        inputs: &[Value],
        parameters: &[ParameterId],
        shape: Shape,
    ) -> Value {
        let learns = parameters.iter().any(|&id| self.parameters[id].rule.is_some());
        self.steps.push(Step {
            traits: layer.traits(),
            layer: Box::new(layer),
            inputs: inputs.to_vec(),
            shape,
            learns,
            needs_gradient: learns || inputs.iter().any(|&input| self.steps[input].needs_gradient),
        });
        self.steps.len() - 1
    }

    fn value_with_shape(&mut self, node: Node) -> Result<(Value, Shape)> {
        let value = self.value(node)?;
        Ok((value, self.steps[value].shape))
    }

    fn policy(&mut self, node: Node) -> Result<Value> {
        if let Op::CellLogits(board) = self.graph.ops[node] {
            let (board, shape) = self.value_with_shape(board)?;
            let layer = CellLogits { width: shape.width() };
            return Ok(self.push(layer, &[board], &[], Shape::Flat(MAX_MOVES)));
        }
        let Op::Linear {
            input,
            weight,
            bias: Some(bias),
        } = self.graph.ops[node]
        else {
            return self.value(node);
        };
        let (input, shape) = self.value_with_shape(input)?;
        let weight = self.parameter(weight)?;
        let bias = self.parameter(bias)?;
        let layer = RowLogits {
            weight,
            bias,
            width: shape.width(),
        };
        Ok(self.push(layer, &[input], &[weight], Shape::Flat(MAX_MOVES)))
    }

    fn value(&mut self, node: Node) -> Result<Value> {
        if let Some(known) = self.values[node] {
            return Ok(known);
        }
        let graph = self.graph;
        let value = match graph.ops[node] {
            Op::Rating(_) => self.push(Ratings, &[], &[], Shape::Flat(1)),
            Op::Weight(_) => self.square_offsets(node)?,
            Op::Conv {
                input,
                weight,
                bias,
                groups: 1,
            }
            | Op::Linear { input, weight, bias } => match graph.constant(weight) {
                Some(matrix) if bias.is_none() => self.constant_layer(input, |_| (matrix.clone(), 0.0))?,
                _ => self.layer(input, weight, bias)?,
            },
            Op::Unary(Unary::Softmax, input) => {
                let (input, shape) = self.value_with_shape(input)?;
                self.push(Softmax { len: shape.len() }, &[input], &[], shape)
            }
            Op::BatchNorm { .. } | Op::Unary(..) | Op::Binary(Binary::Add, ..) => self.pointwise(node)?,
            Op::Binary(function, left, right) => match (function, &graph.ops[right]) {
                (Binary::Mul, &Op::Reshape(gate, _)) => {
                    let (input, shape) = self.value_with_shape(left)?;
                    let gate = self.value(gate)?;
                    self.push(Gate { width: shape.width() }, &[input, gate], &[], shape)
                }
                (Binary::Mul, Op::Constant(factor)) if factor.shape() == [1] => {
                    self.constant_layer(left, |len| (selection(0..len, len, factor.values()[0]), 0.0))?
                }
                (Binary::Sub, Op::Constant(term)) if term.shape() == [1] => {
                    self.constant_layer(left, |len| (selection(0..len, len, 1.0), -term.values()[0]))?
                }
                _ => return Err(self.unsupported(node)),
            },
            Op::Gather(input, ref indices) => {
                let indices = indices.iter().map(|&index| index as usize);
                self.constant_layer(input, |len| (selection(indices, len, 1.0), 0.0))?
            }
            Op::BoardMean(input) => {
                let (input, shape) = self.value_with_shape(input)?;
                self.push(
                    BoardMean { width: shape.width() },
                    &[input],
                    &[],
                    Shape::Flat(shape.len()),
                )
            }
            Op::Attention(attention) => {
                let inputs = [
                    self.value(attention.queries)?,
                    self.value(attention.keys)?,
                    self.value(attention.values)?,
                ];
                let biases = self.parameter(attention.biases)?;
                let shape = self.steps[inputs[0]].shape;
                self.push(
                    Attention {
                        heads: attention::Attention::new(&attention, shape),
                        biases,
                    },
                    &inputs,
                    &[biases],
                    shape,
                )
            }
            Op::Lines(lines) => {
                let (board, shape) = self.value_with_shape(lines.board)?;
                let layer = Lines {
                    width: shape.width(),
                    per_piece: lines.per_piece / LANES,
                };
                self.push(layer, &[board], &[], shape)
            }
            Op::PairLogits { queries, keys } => {
                let (queries, shape) = self.value_with_shape(queries)?;
                let keys = self.value(keys)?;
                self.push(
                    PairLogits { width: shape.width() },
                    &[queries, keys],
                    &[],
                    Shape::Flat(MAX_MOVES),
                )
            }
            Op::Reshape(input, ref target) => self.reshape(node, input, target)?,
            _ => return Err(self.unsupported(node)),
        };
        Ok(*self.values[node].insert(value))
    }

    fn square_offsets(&mut self, node: Node) -> Result<Value> {
        let offsets = self.parameter(node)?;
        let [1, channels, 8, 8] = self.parameters[offsets].weight.shape[..] else {
            return Err(self.unsupported(node));
        };
        Ok(self.push(SquareOffsets { offsets }, &[], &[offsets], Shape::Board(channels)))
    }

    fn layer(&mut self, input: Node, weight_node: Node, bias: Option<Node>) -> Result<Value> {
        let weight = self.parameter(weight_node)?;
        let bias = bias.map(|bias| self.parameter(bias)).transpose()?;
        let axes = self.parameters[weight].weight.shape.as_slice();
        let size = MatrixSize::new(axes[1], axes[0], self.settings.precision, self.kernel);
        let board = Shape::Board(size.outputs);
        if let (true, &[_, _, side @ (1 | 3), _]) = (input == self.graph.inner.input, axes) {
            return Ok(self.push(
                FirstLayer {
                    weight,
                    bias,
                    size,
                    radius: side / 2,
                },
                &[],
                &[weight],
                board,
            ));
        }
        let input = self.value(input)?;
        let passes_gradient = self.steps[input].needs_gradient;
        let dense = |shape| Dense::new(weight, bias, size, shape, passes_gradient);
        Ok(match axes {
            [_, _] => {
                let flat = Shape::Flat(size.outputs);
                self.push(dense(flat), &[input], &[weight], flat)
            }
            [_, _, 1, 1] => self.push(dense(board), &[input], &[weight], board),
            [_, _, 3, 3] => self.push(
                Convolution::new(weight, bias, size, passes_gradient),
                &[input],
                &[weight],
                board,
            ),
            _ => return Err(self.unsupported(weight_node)),
        })
    }

    /// A linear function of a short row. `terms` takes the row's length, and gives the matrix and the bias.
    fn constant_layer(&mut self, node: Node, terms: impl FnOnce(usize) -> (Array, f32)) -> Result<Value> {
        let (input, Shape::Flat(len)) = self.value_with_shape(node)? else {
            return Err(self.unsupported(node));
        };
        let (matrix, bias) = terms(len);
        let shape = Shape::Flat(matrix.shape()[0]);
        Ok(self.push(Dense::constant(&matrix, bias, self.kernel), &[input], &[], shape))
    }

    /// Peels an activation, a sum and a norm off `top`.
    fn pointwise(&mut self, top: Node) -> Result<Value> {
        let graph = self.graph;
        let mut base = top;
        let is_own = |base: Node| base == top || self.readers[base] == 1 && self.values[base].is_none();
        let fusable = |base: Node| is_own(base).then(|| &graph.ops[base]);
        let mut activation = Activation::None;
        let mut addend = None;
        let mut ids = None;
        if let Some(&Op::Unary(function, input)) = fusable(base) {
            base = input;
            activation = activation_of(function).ok_or_else(|| self.unsupported(top))?;
        }
        // Mish's slope needs the sum itself, which is not kept.
        if let Some(&Op::Binary(Binary::Add, left, right)) =
            fusable(base).filter(|_| activation != Activation::Mish)
        {
            base = left;
            addend = Some(right);
        }
        if let Some(&Op::BatchNorm {
            input,
            scale,
            shift,
            mean,
            variance,
        }) = fusable(base)
        {
            base = input;
            ids = Some(NormParameters {
                scale: self.parameter(scale)?,
                shift: self.parameter(shift)?,
                mean: self.parameter(mean)?,
                variance: self.parameter(variance)?,
            });
        }
        let (input, shape) = self.value_with_shape(base)?;
        let mut inputs = vec![input];
        inputs.extend(addend.map(|addend| self.value(addend)).transpose()?);
        if inputs.iter().any(|&input| self.steps[input].shape != shape) || ids.is_some() && !shape.is_board()
        {
            return Err(self.unsupported(top));
        }
        let layer = Pointwise {
            width: shape.width(),
            norm: ids.map(|_| self.norms.len()),
            has_addend: addend.is_some(),
            activation,
        };
        self.norms.extend(ids.map(|ids| Norm::new(ids, shape.width())));
        Ok(self.push(layer, &inputs, ids.map(|ids| ids.scale).as_slice(), shape))
    }

    fn reshape(&mut self, node: Node, input: Node, target: &[usize]) -> Result<Value> {
        let (input, from) = self.value_with_shape(input)?;
        Ok(match (from, target) {
            (Shape::Board(channels), &[len]) => {
                self.push(Reshape::flattening(channels), &[input], &[], Shape::Flat(len))
            }
            (Shape::Flat(_), &[channels, 8, 8]) => {
                self.push(Reshape::to_board(channels), &[input], &[], Shape::Board(channels))
            }
            (Shape::Flat(_), &[channels, 1, 1]) => self.push(
                Spread { width: from.width() },
                &[input],
                &[],
                Shape::Board(channels),
            ),
            _ => return Err(self.unsupported(node)),
        })
    }
}

/// The matrix that picks some of `len` cells, and multiplies them by `factor`.
fn selection(indices: impl ExactSizeIterator<Item = usize>, len: usize, factor: f32) -> Array {
    let rows = indices.len();
    let mut cells = vec![0.0; rows * len];
    for (row, index) in indices.enumerate() {
        cells[row * len + index] = factor;
    }
    Array::new([rows, len], cells)
}
