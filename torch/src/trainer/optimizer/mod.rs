//! From gradients to new weights: clipping, loss scaling and the update rules.
//!
//! Unscaling and clipping are one number that the update kernels divide by, and an overflow is one
//! flag that makes them do nothing. Both stay on the device.

mod adamw;
mod muon;
mod rule;
mod scaler;

use adamw::AdamW;
use chessmarro_network::Precision;
use chessmarro_network::training::{TrainerSettings, UpdateRule, state_names};
use muon::Muon;
use rule::{Rule, Section, StepScalars};
use scaler::Scaler;
use tch::{Kind, Tensor};

use super::layout::{Slot, span};
use super::weights::Weights;
use crate::convert::kind_of;
use crate::error::Result;

pub(super) struct Optimizer {
    rules: Vec<Box<dyn Rule>>,
    gradients: Tensor,
    /// A scalar: the steps that did not overflow.
    steps: Tensor,
    scaler: Scaler,
    clip_norm: f64,
}

impl Optimizer {
    /// `gradients` is laid out as the weights are.
    pub fn new(weights: &Weights, gradients: &Tensor, settings: &TrainerSettings) -> Result<Self> {
        let mut rules = Vec::<Box<dyn Rule>>::new();
        let go_together = |first: &Slot, second: &Slot| {
            first.rule == second.rule && (first.rule != Some(UpdateRule::Muon) || first.size == second.size)
        };
        // Tensor cores take 16 bits, and Muon's iteration needs no more.
        let muon_kind = if gradients.device().is_cuda() {
            kind_of(settings.precision)
        } else {
            Kind::Float
        };
        for slots in weights.layout.learning().chunk_by(go_together) {
            let cells = span(slots);
            let section = Section {
                slots: slots
                    .iter()
                    .map(|slot| Slot::counted_from(slot, cells.start))
                    .collect(),
                weights: weights.exact.buffer.f_slice(0, cells.start, cells.end, 1)?,
                gradients: gradients.f_slice(0, cells.start, cells.end, 1)?,
            };
            rules.push(match slots[0].rule {
                Some(UpdateRule::Muon) => Box::new(Muon::new(section, settings.weight_decay, muon_kind)?),
                Some(UpdateRule::AdamW) => Box::new(AdamW::new(section, settings.weight_decay)?),
                _ => Box::new(AdamW::new(section, 0.0)?),
            });
        }
        Ok(Optimizer {
            rules,
            gradients: gradients.shallow_clone(),
            steps: Tensor::f_zeros([0i64; 0], (Kind::Float, gradients.device()))?,
            scaler: Scaler::new(settings.precision == Precision::Fp16, gradients.device())?,
            clip_norm: settings.clip_norm,
        })
    }

    /// What [`update`](Self::update) expects the gradients to be multiplied by.
    pub fn scale(&self) -> &Tensor {
        self.scaler.scale()
    }

    pub fn update(&mut self, rate: &Tensor) -> Result<()> {
        let norm = self.gradients.f_norm()?;
        let overflowed = norm.f_lt(f64::INFINITY)?.f_logical_not()?;
        let skip = overflowed.f_to_kind(Kind::Float)?;
        let scalars = StepScalars {
            rate,
            divisor: norm
                .f_div_scalar(self.clip_norm)?
                .f_maximum(self.scaler.scale())?,
            steps: self.steps.f_add_scalar_(1.0)?.f_sub_(&skip)?,
            overflowed,
            skip,
        };
        for rule in &mut self.rules {
            rule.update(&scalars)?;
        }
        self.scaler.update(&scalars.overflowed)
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
