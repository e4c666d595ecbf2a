//! Runs a graph with libtorch, on any device.

use chessmarro_network::Arrays;
use chessmarro_network::graph::{
    AttentionPattern, Binary, Graph, GraphIo, Head, NORM_EPSILON, NORM_MOMENTUM, Node, Op, Role, Unary,
    Weight,
};
use tch::{Kind, Tensor};

use super::convert::{array_of, tensor_of};
use crate::error::{Error, Result};
use crate::model::Model;

/// Which statistics batch norm uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The batch's own, which also update the running ones.
    Train,
    /// The running ones, which stay as they are, while the weights still learn.
    Tune,
    /// The running ones. The helper heads do not run.
    Infer,
}

/// What a network answers.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outputs {
    /// `[batch, 4096]` logits.
    pub policy: Tensor,
    /// `[batch, 1]`.
    pub value: Tensor,
    /// The helper heads' outputs.
    pub helpers: Vec<(Head, Tensor)>,
}

/// A graph with its tensors on a device. Four-dimensional tensors are channels-last.
#[derive(Debug)]
pub struct Network {
    graph: Graph,
    /// By node: a weight, a constant, or a gather's indices.
    stored: Vec<Option<Tensor>>,
    /// `[256, 8]`: the bits of each byte.
    bits: Tensor,
    /// By node: the attention that ends there.
    attentions: Box<[Option<AttentionPattern>]>,
}

impl Network {
    /// A network whose weights take gradients, from this [`Weight::stage`] on.
    pub fn trainable(model: &Model, first_stage: usize, device: tch::Device) -> Result<Self> {
        let network = Network::new(model.graph().clone(), model.weights(), device)?;
        for (weight, tensor) in network.weights() {
            let _ =
                tensor.f_set_requires_grad(weight.role != Role::Statistic && weight.stage >= first_stage)?;
        }
        Ok(network)
    }

    /// A network for inference, from a graph whose weights are all constants.
    pub fn frozen(graph: Graph, device: tch::Device) -> Result<Self> {
        Network::new(graph, &Arrays::new(), device)
    }

    fn new(graph: Graph, weights: &Arrays, device: tch::Device) -> Result<Self> {
        let place = |array| -> Result<Tensor> {
            let tensor = tensor_of(array)?.f_to(device)?;
            if tensor.dim() < 4 {
                return Ok(tensor);
            }
            let [_, channels, rows, columns] = tensor.size()[..] else {
                unreachable!("four axes")
            };
            let strides = [channels * rows * columns, 1, channels * columns, channels];
            let mut channels_last = Tensor::f_empty_strided(tensor.size(), strides, (Kind::Float, device))?;
            channels_last.f_copy_(&tensor)?;
            Ok(channels_last)
        };
        let store = |op| {
            Ok(match op {
                &Op::Weight(Weight { ref name, .. }) => {
                    let array = weights
                        .get(name)
                        .ok_or_else(|| Error::Weights(format!("{name} is missing")))?;
                    Some(place(array)?)
                }
                Op::Constant(array) => Some(place(array)?),
                &Op::Rating(rating) => {
                    Some(Tensor::f_full([1, 1], f64::from(rating), (Kind::Float, device))?)
                }
                Op::Gather(_, indices) => Some(Tensor::f_from_slice(indices)?.f_to(device)?),
                _ => None,
            })
        };
        let bits: Vec<_> = (0..256 * 8).map(|i| ((i / 8) >> (i % 8) & 1) as f32).collect();
        Ok(Network {
            stored: graph.ops.iter().map(store).collect::<Result<_>>()?,
            bits: Tensor::f_from_slice(&bits)?.f_view([256, 8])?.f_to(device)?,
            attentions: (0..graph.ops.len())
                .map(|node| AttentionPattern::ending_at(&graph, node))
                .collect(),
            graph,
        })
    }

    /// A frozen network with its numbers in another type. Inputs are converted to it.
    pub fn in_kind(mut self, kind: Kind) -> Result<Self> {
        for tensor in self
            .stored
            .iter_mut()
            .flatten()
            .chain([&mut self.bits])
            .filter(|tensor| tensor.is_floating_point())
        {
            *tensor = tensor.f_to_kind(kind)?;
        }
        Ok(self)
    }

    /// The same network, with what `replace` gives in each weight's place.
    pub(super) fn with_weights(&self, replace: impl Fn(&Weight, &Tensor) -> Result<Tensor>) -> Result<Self> {
        let store = |pair: (&Op, &Option<Tensor>)| match pair {
            (Op::Weight(weight), Some(tensor)) => replace(weight, tensor).map(Some),
            (_, other) => Ok(other.as_ref().map(Tensor::shallow_clone)),
        };
        Ok(Network {
            graph: self.graph.clone(),
            stored: self
                .graph
                .ops
                .iter()
                .zip(&self.stored)
                .map(store)
                .collect::<Result<_>>()?,
            bits: self.bits.shallow_clone(),
            attentions: self.attentions.clone(),
        })
    }

    /// Packed inputs are expanded straight into this type.
    pub(super) fn unpacking_to(mut self, kind: Kind) -> Result<Self> {
        self.bits = self.bits.f_to_kind(kind)?;
        Ok(self)
    }

    pub fn device(&self) -> tch::Device {
        self.bits.device()
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Each weight with its live tensor.
    pub fn weights(&self) -> impl Iterator<Item = (&Weight, &Tensor)> {
        self.graph
            .ops
            .iter()
            .zip(&self.stored)
            .filter_map(|pair| match pair {
                (Op::Weight(weight), Some(tensor)) => Some((weight, tensor)),
                _ => None,
            })
    }

    /// A copy of the weights as they are now. This waits for the device.
    pub fn arrays(&self) -> Result<Arrays> {
        self.weights()
            .map(|(weight, tensor)| Ok((weight.name.clone(), array_of(tensor)?)))
            .collect()
    }

    /// From float planes to the standard policy, as an export does it.
    pub fn forward_planes(&self, planes: &Tensor) -> Result<Outputs> {
        self.run(
            self.graph.outer,
            planes.f_to_kind(self.bits.kind())?,
            None,
            Mode::Infer,
        )
    }

    /// From [`Inputs::bytes`](chessmarro_network::features::Inputs::bytes), already on the device, to the inner
    /// logits. The bits are expanded here. `ratings` is `[batch, 1]`.
    pub fn forward_packed(&self, bytes: &Tensor, ratings: Option<&Tensor>, mode: Mode) -> Result<Outputs> {
        let planes = self.graph.sight.planes() as i64;
        let bits = 8 * self.graph.sight.bytes_per_square() as i64;
        let expanded = self
            .bits
            .f_index_select(0, &bytes.f_view([-1])?.f_to_kind(Kind::Int)?)?;
        let squares = expanded
            .f_view([-1, 8, 8, bits])?
            .f_narrow(3, 0, planes)?
            .f_contiguous()?;
        self.run(self.graph.inner, squares.f_permute([0, 3, 1, 2])?, ratings, mode)
    }

    fn run(&self, io: GraphIo, input: Tensor, ratings: Option<&Tensor>, mode: Mode) -> Result<Outputs> {
        let helpers = if mode == Mode::Infer {
            &[]
        } else {
            self.graph.helpers.as_slice()
        };
        // In training, attention is one call, which on a GPU never stores its 64 × 64 shares.
        let attention = |node: Node| self.attentions[node].as_ref().filter(|_| mode != Mode::Infer);
        let readers = self.graph.readers_by(io, helpers, |node| match attention(node) {
            Some(own) => vec![own.queries, own.keys, own.values, own.biases],
            None => self.graph.ops[node].inputs(),
        });
        let mut values = Values {
            tensors: readers.iter().map(|_| None).collect(),
            readers,
        };
        values.tensors[io.input] = Some(input);
        for node in 0..self.graph.ops.len() {
            if values.readers[node] > 0 && node != io.input {
                values.tensors[node] = Some(match (&self.graph.ops[node], ratings, attention(node)) {
                    (Op::Rating(_), Some(ratings), _) => {
                        ratings.f_type_as(&self.apply(node, &mut values, mode)?)?
                    }
                    (.., Some(pattern)) => attend(pattern, &mut values)?,
                    _ => self.apply(node, &mut values, mode)?,
                });
            }
        }
        let helpers = helpers
            .iter()
            .map(|&(head, node)| (head, values.read(node)))
            .collect();
        Ok(Outputs {
            policy: values.read(io.policy),
            value: values.read(io.value),
            helpers,
        })
    }

    // The operations are open to additions, so a wildcard is needed. This lint lists those that reach it.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn apply(&self, node: Node, values: &mut Values, mode: Mode) -> Result<Tensor> {
        let stored = || {
            self.stored[node]
                .as_ref()
                .expect("stored when the network was made")
        };
        // No backward pass needs the output of these, so their last reader may write over it.
        let spare = |input: Node| {
            values.readers[input] == 1
                && matches!(
                    self.graph.ops[input],
                    Op::BatchNorm { .. } | Op::Conv { .. } | Op::Binary(..)
                )
        };
        Ok(match self.graph.ops[node] {
            Op::Planes | Op::Context(_) => unreachable!("it is only ever an input"),
            Op::Quantize { .. } | Op::Unary(Unary::Half, _) => {
                unreachable!("no architecture rounds")
            }
            Op::Weight(_) | Op::Constant(_) | Op::Rating(_) => stored().shallow_clone(),
            Op::Conv {
                input,
                weight,
                bias,
                groups,
            } => {
                let weight = values.read(weight);
                let bias = bias.map(|bias| values.read(bias));
                values
                    .read(input)
                    .f_conv2d(&weight, bias, 1, weight.size()[2] / 2, 1, groups as i64)?
            }
            Op::Linear { input, weight, bias } => values
                .read(input)
                .f_linear(&values.read(weight), bias.map(|bias| values.read(bias)))?,
            Op::BatchNorm {
                input,
                scale,
                shift,
                mean,
                variance,
            } => {
                let [scale, shift, mean, variance] =
                    [scale, shift, mean, variance].map(|node| Some(values.read(node)));
                values.read(input).f_batch_norm(
                    scale,
                    shift,
                    mean,
                    variance,
                    mode == Mode::Train,
                    NORM_MOMENTUM,
                    NORM_EPSILON.into(),
                    true,
                )?
            }
            Op::Unary(Unary::Relu, input) if spare(input) => values.read(input).f_relu_()?,
            Op::Unary(Unary::Relu, input) => values.read(input).f_relu()?,
            Op::Unary(Unary::Sigmoid, input) => values.read(input).f_sigmoid()?,
            Op::Unary(Unary::Tanh, input) => values.read(input).f_tanh()?,
            Op::Unary(Unary::Mish, input) => values.read(input).f_mish()?,
            Op::Unary(Unary::Softplus, input) => values.read(input).f_softplus()?,
            Op::Unary(Unary::Softmax, input) => values.read(input).f_softmax(-1, None)?,
            Op::Unary(Unary::Saturate, input) => values.read(input).f_clamp(0.0, 1.0)?,
            // In place also keeps a reduced type, where adding a 32-bit weight would widen it.
            Op::Binary(Binary::Add, left, right) if spare(left) => {
                values.read(left).f_add_(&values.read(right))?
            }
            Op::Binary(Binary::Add, left, right) => values.read(left).f_add(&values.read(right))?,
            Op::Binary(Binary::Sub, left, right) => values.read(left).f_sub(&values.read(right))?,
            Op::Binary(Binary::Mul, left, right) => values.read(left).f_mul(&values.read(right))?,
            Op::Binary(Binary::MatMul, left, right) => values.read(left).f_bmm(&values.read(right))?,
            Op::Reshape(input, ref shape) => {
                let shape: Vec<_> = std::iter::once(-1)
                    .chain(shape.iter().map(|&length| length as i64))
                    .collect();
                values.read(input).f_reshape(shape)?
            }
            Op::Transpose(input) => values.read(input).f_transpose(1, 2)?,
            Op::Gather(input, _) => values.read(input).f_index_select(1, stored())?,
            Op::Concat(ref inputs) => Tensor::f_cat(
                &inputs.iter().map(|&input| values.read(input)).collect::<Vec<_>>(),
                1,
            )?,
            Op::BoardMean(input) => values
                .read(input)
                .f_adaptive_avg_pool2d([1, 1])?
                .f_flatten(1, -1)?,
            Op::Unary(..) | Op::Binary(..) => unreachable!("no architecture has another function"),
            _ => unreachable!("clippy lists any operation that has no arm"),
        })
    }
}

fn attend(pattern: &AttentionPattern, values: &mut Values) -> Result<Tensor> {
    let boards = [pattern.queries, pattern.keys, pattern.values].map(|node| values.read(node));
    let size = boards[0].size();
    let head_len = pattern.head_len as i64;
    let heads = size[1] / head_len;
    let by_head = |board: &Tensor| board.f_reshape([-1, heads, head_len, 64])?.f_transpose(2, 3);
    let mixed = Tensor::f_scaled_dot_product_attention(
        &by_head(&boards[0])?,
        &by_head(&boards[1])?,
        &by_head(&boards[2])?,
        Some(values.read(pattern.biases).f_view([1, heads, 64, 64])?),
        0.0,
        false,
        f64::from(pattern.scale),
        false,
    )?;
    Ok(mixed.f_transpose(2, 3)?.f_reshape(size)?)
}

/// The live values of one pass. Each is freed by its last reader.
struct Values {
    tensors: Vec<Option<Tensor>>,
    readers: Vec<usize>,
}

impl Values {
    fn read(&mut self, node: Node) -> Tensor {
        self.readers[node] -= 1;
        let slot = &mut self.tensors[node];
        if self.readers[node] == 0 {
            slot.take()
        } else {
            slot.as_ref().map(Tensor::shallow_clone)
        }
        .expect("inputs run first")
    }
}
