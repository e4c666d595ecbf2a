//! A moving average of a network's weights and statistics.

use tch::Tensor;

use crate::error::Result;
use crate::model::Model;
use crate::torch::bridge;
use crate::torch::network::Network;

pub(super) struct Average {
    network: Network,
    /// The average's tensors, and those that it follows.
    own: Vec<Tensor>,
    live: Vec<Tensor>,
}

impl Average {
    pub fn new(model: &Model, live: &Network) -> Result<Self> {
        let network = Network::trainable(model, 0, live.device())?;
        let tensors = |network: &Network| {
            network
                .weights()
                .map(|(_, tensor)| tensor.shallow_clone())
                .collect()
        };
        Ok(Average {
            own: tensors(&network),
            live: tensors(live),
            network,
        })
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn update(&self, share: f64) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        bridge::decay_and_add(&self.own, 1.0 - share, &self.live, share)
    }
}
