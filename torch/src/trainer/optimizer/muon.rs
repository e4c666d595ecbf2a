//! Muon: momentum whose singular values are all pushed towards 1. Neighbouring kernels of one
//! shape are stacked, so that each operation runs once for all of them.

use chessmarro_network::training::muon::{COEFFICIENTS, ITERATIONS, MOMENTUM, UPDATE_SIZE};
use chessmarro_network::training::state_names;
use tch::{Kind, Tensor};

use super::rule::{Rule, Section, StepScalars};
use crate::error::Result;
use crate::trainer::layout::Slot;

pub(super) struct Muon {
    slots: Vec<Slot>,
    /// These three are `[kernels, outputs, rows × columns × inputs]`, the order that channels-last stores.
    weights: Tensor,
    gradients: Tensor,
    momentum: Tensor,
    decay: f64,
    /// The type that it orthogonalises in.
    kind: Kind,
}

impl Muon {
    pub fn new(section: Section, decay: f64, kind: Kind) -> Result<Self> {
        let shape = [section.slots.len() as i64, section.slots[0].size[0], -1];
        let weights = section.weights.f_view(shape)?;
        Ok(Muon {
            slots: section.slots,
            gradients: section.gradients.f_view(shape)?,
            momentum: weights.f_zeros_like()?,
            weights,
            decay,
            kind,
        })
    }
}

impl Rule for Muon {
    fn update(&mut self, scalars: &StepScalars) -> Result<()> {
        // After an overflow the gradient counts as zero, and the weights move by the momentum alone.
        let gradient = self
            .gradients
            .f_div_(&scalars.divisor)?
            .f_masked_fill_(&scalars.overflowed, 0.0)?;
        let ahead = gradient.f_lerp(&self.momentum.f_lerp_(&gradient, 1.0 - MOMENTUM)?, MOMENTUM)?;
        let size = UPDATE_SIZE * (self.momentum.size()[2].max(self.momentum.size()[1]) as f64).sqrt();
        let change = self
            .weights
            .f_mul_scalar(-self.decay)?
            .f_sub_(&orthogonalise(&ahead, self.kind)?.f_mul_scalar_(size)?)?;
        let _ = self.weights.f_addcmul_(&change, scalars.rate)?;
        Ok(())
    }

    fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let named = |slot: &Slot| Ok((state_names::momentum(&slot.name), slot.view(&self.momentum)?));
        self.slots.iter().map(named).collect()
    }
}

/// Takes a batch of matrices, and is fastest if they are wider than tall.
fn orthogonalise(matrices: &Tensor, kind: Kind) -> Result<Tensor> {
    let [a, b, c] = COEFFICIENTS;
    let mut x = matrices
        .f_div(
            &matrices
                .f_norm_scalaropt_dim(2, [1, 2], true)?
                .f_clamp_min(1e-12)?,
        )?
        .f_to_kind(kind)?;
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
        for kind in [Kind::Float, Kind::BFloat16, Kind::Half] {
            let (_, values, _) = orthogonalise(&uneven, kind)
                .unwrap()
                .to_kind(Kind::Float)
                .svd(true, false);
            assert!(
                values.min().double_value(&[]) > 0.6 && values.max().double_value(&[]) < 1.25,
                "{values}"
            );
        }
    }
}
