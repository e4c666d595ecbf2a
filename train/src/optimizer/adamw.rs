//! AdamW, as one fused kernel over all its weights.

use chessmarro_model::torch::bridge;
use tch::{Kind, Tensor};

use super::{Rule, Verdict};
use crate::error::Result;

const BETAS: (f64, f64) = (0.9, 0.98);

pub(super) struct AdamW {
    weights: Vec<Tensor>,
    moments: [Vec<Tensor>; 2],
    /// One count of steps, which the kernel wants listed once for each weight.
    counts: Vec<Tensor>,
    decay: f64,
}

impl AdamW {
    pub fn new(weights: Vec<Tensor>, decay: f64) -> Result<Self> {
        let zeros = || {
            weights
                .iter()
                .map(Tensor::f_zeros_like)
                .collect::<Result<Vec<_>, _>>()
        };
        let count = Tensor::f_zeros([0i64; 0], (Kind::Float, weights[0].device()))?;
        Ok(AdamW {
            moments: [zeros()?, zeros()?],
            counts: weights.iter().map(|_| count.shallow_clone()).collect(),
            weights,
            decay,
        })
    }
}

impl Rule for AdamW {
    fn update(&mut self, gradients: &[Tensor], rate: f64, verdict: &Verdict) -> Result<()> {
        let _ = self.counts[0].f_add_scalar_(1.0)?.f_sub_(&verdict.skip)?;
        let lists = [
            &self.weights,
            gradients,
            &self.moments[0],
            &self.moments[1],
            &self.counts,
        ];
        Ok(bridge::fused_adamw(
            lists,
            rate,
            BETAS,
            self.decay,
            &verdict.divisor,
            &verdict.skip,
        )?)
    }

    fn weights(&self) -> &[Tensor] {
        &self.weights
    }

    fn state(&self) -> Vec<&Tensor> {
        self.moments.iter().flatten().chain(&self.counts[..1]).collect()
    }
}
