//! How far a network's outputs are from a batch's targets.

use chessmarro_network::graph::Head;
use chessmarro_network::training::SOFTENING;
use tch::{Kind, Tensor};

use super::batch::{Known, Tensors};
use crate::error::Result;
use crate::network::Outputs;

/// The loss of part of a batch. The parts' losses add up to the whole batch's mean.
pub(super) fn loss(batch: &Tensors, outputs: &Outputs) -> Result<Tensor> {
    let positions = &batch.positions;
    let target = &batch.policy;
    let mut likelihood = weighted_sum(&positions.log_policy(&outputs.policy)?, target)?;
    let mut error = squared_error(&outputs.value, &batch.value)?;
    for (head, output) in &outputs.helpers {
        match (head, &batch.move_values, &batch.outcomes, &batch.reply) {
            (Head::SoftPolicy, ..) => {
                let flat = target.f_pow_tensor_scalar(SOFTENING)?;
                let soft = flat.f_mul(&row_sums(target)?.f_div(&row_sums(&flat)?.f_clamp_min(1e-9)?)?)?;
                likelihood = likelihood.f_add(&weighted_sum(&positions.log_policy(output)?, &soft)?)?;
            }
            (Head::MoveValues, Some(known), ..) => {
                let found = positions.pick(output)?.f_to_kind(Kind::Float)?.f_tanh()?;
                error = error.f_add(&squared_error(&found, known)?)?;
            }
            (Head::Outcomes, _, Some(known), _) | (Head::Reply, _, _, Some(known)) => {
                likelihood =
                    likelihood.f_add(&weighted_sum(&output.f_log_softmax(1, Kind::Float)?, known)?)?;
            }
            _ => unreachable!("a batch is packed for its network's heads"),
        }
    }
    Ok(error.f_sub(&likelihood)?)
}

fn row_sums(rows: &Tensor) -> Result<Tensor> {
    Ok(rows.f_sum_dim_intlist(1, true, Kind::Float)?)
}

fn weighted_sum(cells: &Tensor, weights: &Tensor) -> Result<Tensor> {
    Ok(cells.f_mul(weights)?.f_sum(None)?)
}

fn squared_error(found: &Tensor, known: &Known) -> Result<Tensor> {
    weighted_sum(&found.f_sub(&known.values)?.f_square()?, &known.weights)
}
