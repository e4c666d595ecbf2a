//! The weights in one buffer, and the networks that are views of it.

use std::collections::HashSet;

use chessmarro_network::Arrays;
use chessmarro_network::graph::{Graph, Op};
use chessmarro_network::training::TrainerSettings;
use tch::{Device, Kind, Tensor};

use super::layout::{Layout, span};
use crate::convert::kind_of;
use crate::error::Result;
use crate::network::Network;

/// A buffer in 32 bits, and the network that reads it.
pub(super) struct Buffered {
    pub buffer: Tensor,
    pub network: Network,
}

impl Buffered {
    fn copy_of(network: &Network, layout: &Layout) -> Result<Self> {
        let _no_gradients = tch::no_grad_guard();
        let buffer = Tensor::f_zeros([span(layout.all()).end], (Kind::Float, network.device()))?;
        let network = network.with_weights(|weight, tensor| {
            let mut view = layout.named(&weight.name).view(&buffer)?;
            view.f_copy_(tensor)?;
            Ok(view)
        })?;
        Ok(Buffered { buffer, network })
    }
}

pub(super) struct Weights {
    pub layout: Layout,
    pub exact: Buffered,
    /// A moving average of the weights and statistics.
    pub average: Option<Buffered>,
    /// The same cells in 16 bits, when training in those. Autocast would round each weight apart, and its gradient too.
    pub rounded: Option<Tensor>,
    /// What a step runs. Its weights take gradients.
    pub training: Network,
}

impl Weights {
    pub fn new(graph: &Graph, weights: &Arrays, settings: &TrainerSettings, device: Device) -> Result<Self> {
        let apart = Network::trainable(graph, weights, settings.first_stage, device)?;
        let layout = Layout::of(&apart, settings);
        let exact = Buffered::copy_of(&apart, &layout)?;
        let average = (settings.averaging > 0).then(|| Buffered::copy_of(&apart, &layout));
        let kind = kind_of(settings.precision);
        let rounded = (kind != Kind::Float).then(|| exact.buffer.f_to_kind(kind));
        let rounded = rounded.transpose()?;
        let multiplied = multiplied_weights(graph);
        let training = apart.with_weights(|weight, _| {
            let slot = layout.named(&weight.name);
            let buffer = rounded
                .as_ref()
                .filter(|_| multiplied.contains(weight.name.as_str()));
            // As `data`, a write to another part of the buffer does not count as a change to this one.
            let leaf = slot.view(buffer.unwrap_or(&exact.buffer))?.f_data()?;
            Ok(leaf.f_set_requires_grad(slot.rule.is_some())?)
        })?;
        Ok(Weights {
            training: training.with_boards_in(kind)?,
            average: average.transpose()?,
            layout,
            exact,
            rounded,
        })
    }

    /// The network that is scored and saved.
    pub fn saved(&self) -> &Network {
        &self.average.as_ref().unwrap_or(&self.exact).network
    }
}

/// Those of convolutions and dense layers.
fn multiplied_weights(graph: &Graph) -> HashSet<&str> {
    let nodes = graph.ops.iter().flat_map(|op| match *op {
        Op::Conv { weight, bias, .. } | Op::Linear { weight, bias, .. } => [Some(weight), bias],
        _ => [None; 2],
    });
    let name = |node: usize| match &graph.ops[node] {
        Op::Weight(weight) => Some(weight.name.as_str()),
        _ => None,
    };
    nodes.flatten().filter_map(name).collect()
}
