//! How far a network's outputs are from a batch's targets.

use chessmarro_network::graph::Head;
use chessmarro_network::training::SOFTENING;
use tch::{Kind, Tensor};

use super::batch::Tensors;
use crate::error::Result;
use crate::torch::network::Outputs;

/// The loss of part of a batch. The parts' losses add up to the whole batch's mean.
pub(super) fn loss(batch: &Tensors, outputs: &Outputs) -> Result<Tensor> {
    let positions = &batch.positions;
    let target = &batch.policy;
    let mut policy = log_loss(&positions.log_policy(&outputs.policy)?, target)?;
    let mut value = squared_error(&outputs.value.f_to_kind(Kind::Float)?, &batch.value)?;
    for (head, output) in &outputs.helpers {
        match (head, &batch.move_values, &batch.outcomes) {
            (Head::SoftPolicy, ..) => {
                let flat = target.f_pow_tensor_scalar(SOFTENING)?;
                let soft = flat.f_mul(&row_sums(target)?.f_div(&row_sums(&flat)?.f_clamp_min(1e-9)?)?)?;
                policy = policy.f_add(&log_loss(&positions.log_policy(output)?, &soft)?)?;
            }
            (Head::MoveValues, Some(known), _) => {
                value = value.f_add(&squared_error(&positions.pick(output)?.f_tanh()?, known)?)?;
            }
            (Head::Outcomes, _, Some(known)) => {
                value = value.f_add(&log_loss(&output.f_log_softmax(1, Kind::Float)?, known)?)?;
            }
            _ => unreachable!("a batch is packed for its network's heads"),
        }
    }
    let [per_policy, per_value] = batch.loss_weights;
    Ok(policy
        .f_mul_scalar(per_policy)?
        .f_add(&value.f_mul_scalar(per_value)?)?)
}

/// Moves the batch's targets towards what a teacher answers, by `share`.
pub(super) fn blend_in(batch: &mut Tensors, log_policy: &Tensor, value: &Tensor, share: f64) -> Result<()> {
    let policy = log_policy.f_exp()?.f_mul(&row_sums(&batch.policy)?)?;
    let value = Tensor::f_cat(
        &[value.f_to_kind(Kind::Float)?, batch.value.f_narrow(1, 1, 1)?],
        1,
    )?;
    batch.policy = batch.policy.f_lerp(&policy, share)?;
    batch.value = batch.value.f_lerp(&value, share)?;
    Ok(())
}

fn row_sums(rows: &Tensor) -> Result<Tensor> {
    Ok(rows.f_sum_dim_intlist(1, true, Kind::Float)?)
}

fn log_loss(log_shares: &Tensor, target: &Tensor) -> Result<Tensor> {
    Ok(log_shares.f_view([-1])?.f_dot(&target.f_view([-1])?)?.f_neg()?)
}

/// Each row of `known` holds the targets, then their weights.
fn squared_error(found: &Tensor, known: &Tensor) -> Result<Tensor> {
    let halves = known.f_chunk(2, 1)?;
    Ok(found
        .f_sub(&halves[0])?
        .f_square()?
        .f_mul(&halves[1])?
        .f_sum(Kind::Float)?)
}
