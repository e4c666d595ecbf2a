//! Muon: momentum whose singular values are all pushed towards 1. The tower's kernels have one
//! shape, so they are stacked and each operation runs once for all of them.

use chessmarro_network::training::muon::{COEFFICIENTS, ITERATIONS, MOMENTUM, UPDATE_SIZE};
use chessmarro_network::training::state_names;
use tch::{Kind, Tensor};

use super::rule::{NamedWeights, Rule, StepScalars};
use crate::error::Result;
use crate::torch::bridge;

pub(super) struct Muon {
    names: Vec<String>,
    weights: Vec<Tensor>,
    /// `[kernels, outputs, rows × columns × inputs]`, the order that channels-last stores.
    momentum: Tensor,
    decay: f64,
}

impl Muon {
    pub fn new((names, weights): NamedWeights, decay: f64) -> Result<Self> {
        let outputs = weights[0].size()[0];
        let shape = [weights.len() as i64, outputs, weights[0].numel() as i64 / outputs];
        Ok(Muon {
            momentum: Tensor::f_zeros(shape, (Kind::Float, weights[0].device()))?,
            names,
            weights,
            decay,
        })
    }

    /// A view for each weight, in its shape, of a stack that is laid out as the momentum is.
    fn unstack(&self, stack: &Tensor) -> Result<Vec<Tensor>> {
        let (outputs, inputs, rows, columns) = self.weights[0].size4()?;
        Ok(stack
            .f_view([-1, outputs, rows, columns, inputs])?
            .f_permute([0, 1, 4, 2, 3])?
            .f_unbind(0)?)
    }
}

impl Rule for Muon {
    fn update(&mut self, gradients: &[Tensor], rate: f64, scalars: &StepScalars) -> Result<()> {
        let as_stored = gradients
            .iter()
            .map(|gradient| gradient.f_permute([0, 2, 3, 1]))
            .collect::<Result<Vec<_>, _>>()?;
        let mut stacked = Tensor::f_stack(&as_stored, 0)?;

        // After an overflow the gradient counts as zero, and the weights move by the momentum alone.
        let gradient = stacked
            .f_div_(&scalars.divisor)?
            .f_masked_fill_(&scalars.skip.f_to_kind(Kind::Bool)?, 0.0)?;
        let gradient = gradient.f_reshape_as(&self.momentum)?;
        let ahead = gradient.f_lerp(&self.momentum.f_lerp_(&gradient, 1.0 - MOMENTUM)?, MOMENTUM)?;
        let updates = self.unstack(&orthogonalise(&ahead)?)?;
        let size = UPDATE_SIZE * (self.momentum.size()[2] as f64).sqrt();
        bridge::decay_and_add(&self.weights, 1.0 - rate * self.decay, &updates, -rate * size)
    }

    fn weights(&self) -> &[Tensor] {
        &self.weights
    }

    fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let names = self.names.iter().map(|name| state_names::momentum(name));
        Ok(names.zip(self.unstack(&self.momentum)?).collect())
    }
}

/// Takes a batch of matrices that are wider than tall.
fn orthogonalise(matrices: &Tensor) -> Result<Tensor> {
    let [a, b, c] = COEFFICIENTS;
    let mut x = matrices.f_div(
        &matrices
            .f_norm_scalaropt_dim(2, [1, 2], true)?
            .f_clamp_min(1e-12)?,
    )?;
    for _ in 0..ITERATIONS {
        let gram = x.f_bmm(&x.f_transpose(1, 2)?)?;
        x = x.f_baddbmm(&gram.f_baddbmm(&gram, &gram, b, c)?, &x, a, 1.0)?;
    }
    Ok(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singular_values_end_near_one() {
        tch::manual_seed(1);
        let options = (Kind::Float, tch::Device::Cpu);
        let uneven =
            Tensor::randn([3, 8, 72], options) * Tensor::logspace(-1.0, 0.5, 8, 10.0, options).view([8, 1]);
        let (_, values, _) = orthogonalise(&uneven).unwrap().svd(true, false);
        assert!(
            values.min().double_value(&[]) > 0.6 && values.max().double_value(&[]) < 1.25,
            "{values}"
        );
    }
}
