//! AdamW, as one fused kernel over all its weights.

use chessmarro_network::training::{adamw, state_names};
use tch::Tensor;

use super::rule::{NamedWeights, Rule, StepScalars};
use crate::error::Result;
use crate::torch::bridge;

pub(super) struct AdamW {
    names: Vec<String>,
    weights: Vec<Tensor>,
    moments: [Vec<Tensor>; 2],
    decay: f64,
}

impl AdamW {
    pub fn new((names, weights): NamedWeights, decay: f64) -> Result<Self> {
        let zeros = || {
            weights
                .iter()
                .map(Tensor::f_zeros_like)
                .collect::<Result<Vec<_>, _>>()
        };
        Ok(AdamW {
            moments: [zeros()?, zeros()?],
            names,
            weights,
            decay,
        })
    }
}

impl Rule for AdamW {
    fn update(&mut self, gradients: &[Tensor], rate: f64, scalars: &StepScalars) -> Result<()> {
        // The kernel wants the count of steps once for each weight.
        let steps: Vec<_> = self
            .weights
            .iter()
            .map(|_| scalars.steps.shallow_clone())
            .collect();
        let lists = [
            &self.weights,
            gradients,
            &self.moments[0],
            &self.moments[1],
            &steps,
        ];
        bridge::fused_adamw(
            lists,
            rate,
            adamw::BETAS.into(),
            self.decay,
            &scalars.divisor,
            &scalars.skip,
        )
    }

    fn weights(&self) -> &[Tensor] {
        &self.weights
    }

    fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = Vec::new();
        for (number, name) in self.names.iter().enumerate() {
            let moments = self.moments.iter().map(|moments| moments[number].shallow_clone());
            state.extend(state_names::moments(name).into_iter().zip(moments));
        }
        Ok(state)
    }
}
