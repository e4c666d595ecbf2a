//! One forward pass: each operation of a graph as calls to libtorch, or to our own kernels.

use chessmarro_network::graph::{
    Attention, Binary, GraphIo, NORM_EPSILON, NORM_MOMENTUM, Node, Op, Unary, with_batch,
};
use tch::{Kind, Tensor};

use super::groups::Group;
use super::{Mode, Network, Outputs};
use crate::error::Result;
use crate::gpu::Tail;

pub(super) struct Pass<'a> {
    network: &'a Network,
    io: GraphIo,
    mode: Mode,
    ratings: Option<&'a Tensor>,
    /// By node: its value, until its last reader has taken it.
    tensors: Vec<Option<Tensor>>,
    readers: Vec<usize>,
}

impl<'a> Pass<'a> {
    pub fn run(
        network: &'a Network,
        io: GraphIo,
        input: Tensor,
        ratings: Option<&'a Tensor>,
        mode: Mode,
    ) -> Result<Outputs> {
        let graph = &network.graph;
        let helpers = if mode == Mode::Infer {
            &[]
        } else {
            graph.helpers.as_slice()
        };
        let readers = graph.readers_by(io, helpers, |node| match &network.groups[node] {
            Some(group) => group.inputs(graph),
            None => graph.ops[node].inputs(),
        });
        let mut pass = Pass {
            network,
            io,
            mode,
            ratings,
            tensors: readers.iter().map(|_| None).collect(),
            readers,
        };
        pass.tensors[io.input] = Some(input);
        for node in 0..graph.ops.len() {
            if pass.readers[node] > 0 && node != io.input {
                pass.tensors[node] = Some(match network.groups[node] {
                    Some(Group::Attention(ref attention)) => pass.attend(attention)?,
                    Some(Group::Activated { layer, skip }) => {
                        let skip = skip.map(|skip| pass.read(skip));
                        pass.apply(layer, &Tail { skip, has_relu: true })?
                    }
                    None => pass.apply(node, &Tail::NONE)?,
                });
            }
        }
        Ok(Outputs {
            helpers: helpers
                .iter()
                .map(|&(head, node)| (head, pass.read(node)))
                .collect(),
            policy: pass.read(io.policy),
            value: pass.read(io.value),
        })
    }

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

    /// Only a convolution or a norm has a `tail`.
    fn apply(&mut self, node: Node, tail: &Tail) -> Result<Tensor> {
        let network = self.network;
        let stored = || {
            network.stored[node]
                .as_ref()
                .expect("stored when the network was made")
        };
        Ok(match network.graph.ops[node] {
            Op::Planes | Op::Context(_) => unreachable!("it is only ever an input"),
            Op::Quantize { .. } | Op::Unary(Unary::Half, _) => unreachable!("no architecture rounds"),
            Op::Lines(_) => unreachable!("they are expanded when the network is made"),
            Op::Weight(_) | Op::Constant(_) => stored().shallow_clone(),
            Op::Rating(_) => self.ratings.unwrap_or(stored()).f_type_as(stored())?,
            Op::Conv {
                input,
                weight,
                bias,
                groups,
            } => {
                let [input, weight] = [input, weight].map(|node| self.read(node));
                let bias = bias.map(|bias| self.read(bias));
                self.convolve(&input, weight, bias, groups as i64, tail)?
            }
            Op::Linear { input, weight, bias } => self
                .read(input)
                .f_linear(&self.read(weight), bias.map(|bias| self.read(bias)))?,
            Op::BatchNorm {
                input,
                scale,
                shift,
                mean,
                variance,
            } => {
                let input = self.read(input);
                let weights = [scale, shift, mean, variance].map(|node| self.read(node));
                self.normalise(&input, weights, tail)?
            }
            // In 16 bits a value near ±1 would round to it, and have no gradient.
            Op::Unary(Unary::Tanh, input) if node == self.io.value => {
                self.read(input).f_to_kind(Kind::Float)?.f_tanh()?
            }
            Op::Unary(Unary::Tanh, input) => self.read(input).f_tanh()?,
            Op::Unary(Unary::Relu, input) => self.read(input).f_relu()?,
            Op::Unary(Unary::Sigmoid, input) => self.read(input).f_sigmoid()?,
            Op::Unary(Unary::Mish, input) => self.read(input).f_mish()?,
            Op::Unary(Unary::Softplus, input) => self.read(input).f_softplus()?,
            Op::Unary(Unary::Softmax, input) => self.read(input).f_softmax(-1, None)?,
            Op::Unary(Unary::Saturate, input) => self.read(input).f_clamp(0.0, 1.0)?,
            Op::Binary(Binary::Add, left, right) => sum(&self.read(left), &self.read(right))?,
            Op::Binary(Binary::Sub, left, right) => self.read(left).f_sub(&self.read(right))?,
            Op::Binary(Binary::Mul, left, right) => self.read(left).f_mul(&self.read(right))?,
            Op::Binary(Binary::MatMul, left, right) => self.read(left).f_bmm(&self.read(right))?,
            Op::Reshape(input, ref shape) => self.read(input).f_reshape(with_batch(shape))?,
            Op::Transpose(input) => self.read(input).f_transpose(1, 2)?,
            Op::Gather(input, _) => self.read(input).f_index_select(1, stored())?,
            Op::Concat(ref inputs) => Tensor::f_cat(
                &inputs.iter().map(|&input| self.read(input)).collect::<Vec<_>>(),
                1,
            )?,
            Op::Attention(ref attention) => self.attend(attention)?,
            Op::PairLogits { queries, keys } => {
                let queries = self.read(queries).f_flatten(2, -1)?.f_transpose(1, 2)?;
                queries
                    .f_bmm(&self.read(keys).f_flatten(2, -1)?)?
                    .f_flatten(1, -1)?
            }
            Op::CellLogits(board) => self.read(board).f_flatten(1, -1)?,
            Op::BoardMean(input) => self.read(input).f_adaptive_avg_pool2d([1, 1])?.f_flatten(1, -1)?,
        })
    }

    fn convolve(
        &self,
        input: &Tensor,
        mut weight: Tensor,
        bias: Option<Tensor>,
        groups: i64,
        tail: &Tail,
    ) -> Result<Tensor> {
        let [outputs, inputs, side, _] = weight.size()[..] else {
            unreachable!("a kernel has four axes")
        };
        // The first layer's input comes with empty planes after its own.
        let padding = input.size()[1] - inputs * groups;
        if padding > 0 {
            weight = weight.f_constant_pad_nd([0, 0, 0, 0, 0, padding])?;
        }
        let convolved = |bias: Option<&Tensor>| {
            if side > 1 || groups > 1 || !input.device().is_cuda() {
                return input.f_conv2d(&weight, bias, 1, side / 2, 1, groups);
            }
            // On a GPU, a matrix product adds its bias as it goes, and needs no timing of cuDNN's kernels.
            let squares = input.f_permute([0, 2, 3, 1])?.f_flatten(0, 2)?;
            let products = squares.f_linear(&weight.f_flatten(1, -1)?, bias)?;
            products.f_view([-1, 8, 8, outputs])?.f_permute([0, 3, 1, 2])
        };
        let kernels = self
            .network
            .kernels
            .filter(|kernels| kernels.takes_channels(outputs));
        match (kernels, &bias) {
            (Some(kernels), Some(bias)) if side > 1 || tail.has_relu => {
                kernels.bias(&convolved(None)?, bias, tail)
            }
            (Some(kernels), Some(bias)) => {
                kernels.with_bias_gradient(&convolved(Some(&bias.f_detach()?))?, bias)
            }
            _ => finish(convolved(bias.as_ref())?, tail),
        }
    }

    fn normalise(&self, input: &Tensor, weights: [Tensor; 4], tail: &Tail) -> Result<Tensor> {
        let is_training = self.mode == Mode::Train;
        match self.network.kernels {
            Some(kernels) if is_training && input.dim() == 4 && kernels.takes_channels(input.size()[1]) => {
                kernels.norm(input, &weights, tail)
            }
            _ => {
                let [scale, shift, mean, variance] = weights.map(Some);
                let epsilon = NORM_EPSILON.into();
                finish(
                    input.f_batch_norm(
                        scale,
                        shift,
                        mean,
                        variance,
                        is_training,
                        NORM_MOMENTUM,
                        epsilon,
                        true,
                    )?,
                    tail,
                )
            }
        }
    }

    /// The queries, keys and values are one product, which reads their board once.
    fn attend(&mut self, attention: &Attention) -> Result<Tensor> {
        let projections = [attention.queries, attention.keys, attention.values].map(|node| {
            let Op::Conv {
                input,
                weight,
                bias: Some(bias),
                ..
            } = self.network.graph.ops[node]
            else {
                unreachable!("every architecture's attention projects one board")
            };
            [input, weight, bias].map(|node| self.read(node))
        });
        let stacked = |part: usize| Tensor::f_cat(&projections.each_ref().map(|parts| &parts[part]), 0);
        let x = self.convolve(&projections[0][0], stacked(1)?, Some(stacked(2)?), 1, &Tail::NONE)?;
        let biases = self.read(attention.biases);
        let scale = f64::from(attention.scale());
        if let Some(kernels) = self
            .network
            .kernels
            .filter(|kernels| kernels.takes_heads_of(attention.head_len))
        {
            return kernels.attention(&x, &biases, scale);
        }
        let channels = x.size()[1] / 3;
        let heads = channels / attention.head_len as i64;
        let by_square = x
            .f_permute([0, 2, 3, 1])?
            .f_reshape([-1, 64, 3, heads, channels / heads])?;
        let by_head = by_square.f_transpose(1, 3)?.f_unbind(2)?;
        let biases = Some(biases.f_view([1, heads, 64, 64])?);
        let mixed = Tensor::f_scaled_dot_product_attention(
            &by_head[0],
            &by_head[1],
            &by_head[2],
            biases,
            0.0,
            false,
            scale,
            false,
        )?;
        Ok(mixed
            .f_transpose(1, 2)?
            .f_reshape([-1, 8, 8, channels])?
            .f_permute([0, 3, 1, 2])?)
    }
}

/// In the type of `left`, which adding a 32-bit weight would widen.
fn sum(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    Ok(left.f_add(&right.f_type_as(left)?)?)
}

/// No backward pass reads the layer, so a CPU writes over it. On a GPU it may be a view, which would be copied.
fn finish(mut layer: Tensor, tail: &Tail) -> Result<Tensor> {
    let is_spare = !layer.device().is_cuda();
    Ok(match (&tail.skip, tail.has_relu) {
        (Some(skip), _) if is_spare => layer.f_add_(skip)?.f_relu_()?,
        (Some(skip), _) => sum(&layer, skip)?.f_relu_()?,
        (None, true) if is_spare => layer.f_relu_()?,
        (None, true) => layer.f_relu()?,
        (None, false) => layer,
    })
}
