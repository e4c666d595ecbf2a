//! From a loss to new weights: backward pass, clipping, loss scaling and the update rules.
//!
//! Unscaling and clipping are one number that the update kernels divide by, and an overflow is one
//! flag that makes them do nothing. Both stay on the device.

mod adamw;
mod muon;
mod scaler;

use adamw::AdamW;
use chessmarro_model::graph::Role;
use chessmarro_model::torch::{Network, bridge};
use muon::Muon;
use scaler::Scaler;
use tch::{Kind, Tensor};

use crate::config::{OptimizerConfig, OptimizerKind};
use crate::error::Result;

/// What the rules need to know of this step's gradients.
struct Verdict {
    /// Divide the gradients by this.
    divisor: Tensor,
    /// 1 if they are not finite, else 0.
    skip: Tensor,
}

trait Rule {
    /// Updates the rule's weights from their gradients.
    fn update(&mut self, gradients: &[Tensor], rate: f64, verdict: &Verdict) -> Result<()>;
    fn weights(&self) -> &[Tensor];
    /// The tensors that a checkpoint must keep.
    fn state(&self) -> Vec<&Tensor>;
}

pub(crate) struct Optimizer {
    rules: Vec<Box<dyn Rule>>,
    /// The weights of all the rules, in order.
    weights: Vec<Tensor>,
    scaler: Scaler,
    clip_norm: f64,
}

impl Optimizer {
    pub fn new(network: &Network, config: &OptimizerConfig, scale_loss: bool) -> Result<Self> {
        let having = |roles: &[Role]| -> Vec<Tensor> {
            network
                .weights()
                .filter(|(weight, tensor)| roles.contains(&weight.role) && tensor.requires_grad())
                .map(|(_, tensor)| tensor.shallow_clone())
                .collect()
        };
        let (by_muon, by_adamw) = match config.kind {
            OptimizerKind::Muon => (having(&[Role::Hidden]), having(&[Role::Outer])),
            OptimizerKind::AdamW => (Vec::new(), having(&[Role::Hidden, Role::Outer])),
        };
        let mut rules: Vec<Box<dyn Rule>> = vec![
            Box::new(AdamW::new(by_adamw, config.weight_decay)?),
            Box::new(AdamW::new(having(&[Role::Offset]), 0.0)?),
        ];
        if !by_muon.is_empty() {
            rules.push(Box::new(Muon::new(by_muon, config.weight_decay)?));
        }
        let weights = rules
            .iter()
            .flat_map(|rule| rule.weights())
            .map(Tensor::shallow_clone)
            .collect();
        Ok(Optimizer {
            rules,
            weights,
            scaler: Scaler::new(scale_loss, network.device())?,
            clip_norm: config.clip_norm,
        })
    }

    /// The gradients, scaled as [`update`](Self::update) expects them.
    pub fn gradients(&self, loss: &Tensor) -> Result<Vec<Tensor>> {
        Ok(bridge::gradients(
            &loss.f_mul(self.scaler.scale())?,
            &self.weights,
        )?)
    }

    pub fn update(&mut self, gradients: &[Tensor], rate: f64) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        let mut norm = self.scaler.scale().f_empty_like()?;
        bridge::joint_norm(gradients, &mut norm)?;
        let verdict = Verdict {
            divisor: norm
                .f_div_scalar(self.clip_norm)?
                .f_maximum(self.scaler.scale())?,
            skip: norm.f_isfinite()?.f_logical_not()?.f_to_kind(Kind::Float)?,
        };
        let mut rest = gradients;
        for rule in &mut self.rules {
            let own = rest
                .split_off(..rule.weights().len())
                .expect("a gradient for each weight");
            rule.update(own, rate, &verdict)?;
        }
        self.scaler.update(&verdict.skip)
    }

    /// The tensors that a checkpoint must keep, by name.
    pub fn state(&self) -> impl Iterator<Item = (String, &Tensor)> {
        let tensors = self
            .scaler
            .state()
            .into_iter()
            .chain(self.rules.iter().flat_map(|rule| rule.state()));
        tensors
            .enumerate()
            .map(|(i, tensor)| (format!("optimizer.{i}"), tensor))
    }

    /// To be called after the state has been restored.
    pub fn settle(&mut self) -> Result<()> {
        self.scaler.settle()
    }
}
