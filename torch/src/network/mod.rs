//! Runs a graph with libtorch, on any device.

mod groups;
mod pass;

use chessmarro_network::graph::{Graph, Head, Op, Role, Weight};
use chessmarro_network::{Array, Arrays, Precision};
use groups::Group;
use pass::Pass;
use tch::{Kind, Tensor};

use crate::convert::{array_of, kind_of, tensor_of};
use crate::error::Result;
use crate::gpu::Kernels;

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
    /// `[256, 8]`: the bits of each byte, in the type that boards have.
    bits: Tensor,
    /// By node: the operations that end there, and are done together.
    groups: Box<[Option<Group>]>,
    kernels: Option<Kernels>,
    /// Why a GPU has none.
    kernel_failure: Option<String>,
}

impl Network {
    /// A network whose weights take gradients, from this [`Weight::stage`] on.
    pub fn trainable(
        graph: &Graph,
        weights: &Arrays,
        first_stage: usize,
        device: tch::Device,
    ) -> Result<Self> {
        let network = Network::new(graph, weights, device)?;
        for (weight, tensor) in network.weights() {
            let _ =
                tensor.f_set_requires_grad(weight.role != Role::Statistic && weight.stage >= first_stage)?;
        }
        Ok(network)
    }

    /// In this precision throughout.
    pub fn frozen(folded: Graph, device: tch::Device, precision: Precision) -> Result<Self> {
        // A CPU does attention faster as plain products, if it needs no gradients.
        let folded = if device.is_cuda() {
            folded
        } else {
            folded.in_primitives()
        };
        let mut network = Network::new(&folded, &Arrays::new(), device)?;
        for tensor in network
            .stored
            .iter_mut()
            .flatten()
            .filter(|tensor| tensor.is_floating_point())
        {
            *tensor = tensor.f_to_kind(kind_of(precision))?;
        }
        network.with_boards_in(kind_of(precision))
    }

    fn new(graph: &Graph, weights: &Arrays, device: tch::Device) -> Result<Self> {
        let graph = graph.with_plain_lines();
        let place = |array: &Array| -> Result<Tensor> {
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
        let store = |op: &Op| {
            Ok(match op {
                Op::Weight(weight) => Some(place(&weights[&weight.name])?),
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
            groups: Group::all_in(&graph),
            kernels: None,
            kernel_failure: None,
            graph,
        })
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
            groups: self.groups.clone(),
            kernels: self.kernels,
            kernel_failure: self.kernel_failure.clone(),
        })
    }

    /// Packed inputs are expanded straight into this type, and a GPU gets our kernels for it.
    pub fn with_boards_in(mut self, kind: Kind) -> Result<Self> {
        self.bits = self.bits.f_to_kind(kind)?;
        let head_len = self.groups.iter().find_map(|group| match group {
            Some(Group::Attention(attention)) => Some(attention.head_len),
            _ => None,
        });
        match Kernels::load(self.device(), kind, head_len.unwrap_or(0)) {
            Ok(kernels) => self.kernels = kernels,
            Err(cause) => self.kernel_failure = Some(cause.to_string()),
        }
        Ok(self)
    }

    /// Why it runs on a GPU with libtorch's kernels alone, if it does.
    pub fn kernel_failure(&self) -> Option<&str> {
        self.kernel_failure.as_deref()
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
        Pass::run(
            self,
            self.graph.outer,
            planes.f_to_kind(self.bits.kind())?,
            None,
            Mode::Infer,
        )
    }

    /// From [`Inputs::bytes`](chessmarro_network::features::Inputs::bytes), already on the device, to the inner
    /// logits. The bits are expanded here. `ratings` is `[batch, 1]`.
    pub fn forward_packed(&self, bytes: &Tensor, ratings: Option<&Tensor>, mode: Mode) -> Result<Outputs> {
        let expanded = match self.kernels {
            Some(kernels) => kernels.unpack(bytes)?,
            None => self
                .bits
                .f_index_select(0, &bytes.f_to_kind(Kind::Int)?.f_reshape([-1])?)?,
        };
        // The last byte's spare bits stay, as empty planes: tensor cores need a multiple of eight channels.
        let channels = 8 * self.graph.input_spec.bytes_per_square() as i64;
        let boards = expanded.f_view([-1, 8, 8, channels])?.f_permute([0, 3, 1, 2])?;
        Pass::run(self, self.graph.inner, boards, ratings, mode)
    }
}
