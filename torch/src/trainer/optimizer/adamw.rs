//! AdamW, as one fused kernel over all its weights.

use chessmarro_network::training::{adamw, state_names};
use tch::Tensor;

use super::rule::{Rule, Section, StepScalars};
use crate::bridge;
use crate::error::Result;

pub(super) struct AdamW {
    section: Section,
    moments: [Tensor; 2],
    decay: f64,
}

impl AdamW {
    pub fn new(section: Section, decay: f64) -> Result<Self> {
        Ok(AdamW {
            moments: [section.weights.f_zeros_like()?, section.weights.f_zeros_like()?],
            section,
            decay,
        })
    }
}

impl Rule for AdamW {
    fn update(&mut self, scalars: &StepScalars) -> Result<()> {
        let Section {
            weights, gradients, ..
        } = &self.section;
        let tensors = [
            weights,
            gradients,
            &self.moments[0],
            &self.moments[1],
            &scalars.steps,
        ];
        bridge::adamw(
            tensors.map(std::slice::from_ref),
            scalars.rate,
            adamw::BETAS.into(),
            self.decay,
            &scalars.divisor,
            &scalars.skip,
        )
    }

    fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = Vec::new();
        for slot in &self.section.slots {
            for (name, moment) in state_names::moments(&slot.name).into_iter().zip(&self.moments) {
                state.push((name, slot.view(moment)?));
            }
        }
        Ok(state)
    }
}
