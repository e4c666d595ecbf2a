//! From a loss to new weights: backward pass, clipping, loss scaling and the update rules.
//!
//! Unscaling and clipping are one number that the update kernels divide by, and an overflow is one
//! flag that makes them do nothing. Both stay on the device.

mod adamw;
mod muon;
mod rule;
mod scaler;

use adamw::AdamW;
use chessmarro_network::training::{Precision, TrainerSettings, UpdateRule, state_names};
use muon::Muon;
use rule::{NamedWeights, Rule, StepScalars};
use scaler::Scaler;
use tch::{Kind, Tensor};

use crate::error::Result;
use crate::torch::bridge;
use crate::torch::network::Network;

pub(super) struct Optimizer {
    rules: Vec<Box<dyn Rule>>,
    /// The weights of all the rules, in order.
    weights: Vec<Tensor>,
    /// A scalar: the steps that did not overflow.
    steps: Tensor,
    scaler: Scaler,
    clip_norm: f64,
}

impl Optimizer {
    pub fn new(network: &Network, settings: &TrainerSettings) -> Result<Self> {
        let updated_by = |rule| -> NamedWeights {
            let own = network
                .weights()
                .filter(|(weight, _)| settings.update_rule(weight) == Some(rule));
            own.map(|(weight, tensor)| (weight.name.clone(), tensor.shallow_clone()))
                .unzip()
        };
        let mut rules: Vec<Box<dyn Rule>> = vec![
            Box::new(AdamW::new(updated_by(UpdateRule::AdamW), settings.weight_decay)?),
            Box::new(AdamW::new(updated_by(UpdateRule::AdamWWithoutDecay), 0.0)?),
        ];
        let by_muon = updated_by(UpdateRule::Muon);
        if !by_muon.0.is_empty() {
            rules.push(Box::new(Muon::new(by_muon, settings.weight_decay)?));
        }
        Ok(Optimizer {
            weights: rules
                .iter()
                .flat_map(|rule| rule.weights())
                .map(Tensor::shallow_clone)
                .collect(),
            rules,
            steps: Tensor::f_zeros([0i64; 0], (Kind::Float, network.device()))?,
            scaler: Scaler::new(settings.precision == Precision::Fp16, network.device())?,
            clip_norm: settings.clip_norm,
        })
    }

    /// The weights that learn.
    pub fn weights(&self) -> &[Tensor] {
        &self.weights
    }

    /// The gradients, scaled as [`update`](Self::update) expects them.
    pub fn gradients(&self, loss: &Tensor) -> Result<Vec<Tensor>> {
        bridge::gradients(&loss.f_mul(self.scaler.scale())?, &self.weights)
    }

    pub fn update(&mut self, gradients: &[Tensor], rate: f64) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        let mut norm = self.scaler.scale().f_empty_like()?;
        bridge::joint_norm(gradients, &mut norm)?;
        let skip = norm.f_isfinite()?.f_logical_not()?.f_to_kind(Kind::Float)?;
        let scalars = StepScalars {
            divisor: norm
                .f_div_scalar(self.clip_norm)?
                .f_maximum(self.scaler.scale())?,
            steps: self.steps.f_add_scalar_(1.0)?.f_sub_(&skip)?,
            skip,
        };
        let mut rest = gradients;
        for rule in &mut self.rules {
            let own = rest
                .split_off(..rule.weights().len())
                .expect("a gradient for each weight");
            rule.update(own, rate, &scalars)?;
        }
        self.scaler.update(&scalars.skip)
    }

    /// Views of what a checkpoint must keep, by name.
    pub fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = vec![(state_names::STEPS.to_owned(), self.steps.shallow_clone())];
        state.extend(self.scaler.state());
        for rule in &self.rules {
            state.extend(rule.state()?);
        }
        Ok(state)
    }

    pub fn after_restore(&mut self) -> Result<()> {
        self.scaler.after_restore()
    }
}
