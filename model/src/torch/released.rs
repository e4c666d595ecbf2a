//! Functions of the first release's bridge that the trainer has no more use for.

use tch::{Kind, Tensor};

use super::bridge::adamw;
use crate::error::Result;

/// The gradient of `loss` for each weight, laid out in memory as that weight is.
pub fn gradients(loss: &Tensor, weights: &[Tensor]) -> Result<Vec<Tensor>> {
    let lay_out = |(weight, found): (&Tensor, Tensor)| {
        let mut gradient =
            Tensor::f_empty_strided(weight.size(), weight.stride(), (weight.kind(), weight.device()))?;
        gradient.f_copy_(&found)?;
        Ok(gradient)
    };
    let found = Tensor::f_run_backward(&[loss], weights, false, false)?;
    weights.iter().zip(found).map(lay_out).collect()
}

/// Writes the joint L2 norm of the tensors to the scalar `norm`.
pub fn joint_norm(tensors: &[Tensor], norm: &mut Tensor) -> Result<()> {
    let norms = tensors
        .iter()
        .map(Tensor::f_norm)
        .collect::<Result<Vec<_>, _>>()?;
    Ok(norm.f_copy_(&Tensor::f_stack(&norms, 0)?.f_norm()?)?)
}

/// One fused AdamW step over `[weights, gradients, first moments, second moments, step counts]`.
pub fn fused_adamw(
    lists: [&[Tensor]; 5],
    rate: f64,
    betas: (f64, f64),
    decay: f64,
    divisor: &Tensor,
    skip: &Tensor,
) -> Result<()> {
    let rate = Tensor::f_full([0i64; 0], rate, (Kind::Float, divisor.device()))?;
    adamw(lists, &rate, betas, decay, divisor, skip)
}

/// `weights = keep × weights + factor × updates`.
pub fn decay_and_add(weights: &[Tensor], keep: f64, updates: &[Tensor], factor: f64) -> Result<()> {
    assert_eq!(weights.len(), updates.len(), "the lists run in step");
    for (weight, update) in weights.iter().zip(updates) {
        let _ = weight
            .shallow_clone()
            .f_mul_scalar_(keep)?
            .f_add_(&update.f_mul_scalar(factor)?)?;
    }
    Ok(())
}
