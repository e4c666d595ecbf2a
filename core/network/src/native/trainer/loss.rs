//! How far a network's outputs are from a batch's targets, and the gradient of that.

use chessmarro_kernels::{Block, floats, floats_mut};

use super::layers::MAX_MOVES;
use super::slice::Slice;
use crate::graph::Head;
use crate::training::SOFTENING;

/// The policy, the value, and then the helper heads.
pub(super) const OUTPUTS: usize = 2 + HELPERS.len();
pub(super) const HELPERS: [Head; 4] = [Head::SoftPolicy, Head::MoveValues, Head::Outcomes, Head::Reply];

/// One position's row of an output, and of its gradient.
struct Output<'a> {
    found: &'a [f32],
    gradient: &'a mut [f32],
}

/// The slice's part of the whole batch's mean loss. A head that the network lacks is empty.
pub(super) fn loss(
    slice: &Slice,
    outputs: [&[Block]; OUTPUTS],
    mut gradients: [&mut [Block]; OUTPUTS],
) -> f64 {
    let mut sum = 0.0;
    for (row, position) in slice.positions.clone().enumerate() {
        let mut outputs = outputs.iter();
        let rows = gradients.each_mut().map(|gradient| {
            let width = gradient.len() / slice.positions.len();
            let found = &outputs.next().expect("one for each gradient")[row * width..][..width];
            let gradient = &mut gradient[row * width..][..width];
            gradient.fill(Block::default());
            Output {
                found: floats(found),
                gradient: floats_mut(gradient),
            }
        });
        sum += f64::from(position_loss(slice, position, rows));
    }
    sum
}

fn position_loss(slice: &Slice, position: usize, outputs: [Output; OUTPUTS]) -> f32 {
    let [policy, value, soft_policy, move_values, outcomes, reply] = outputs;
    let batch = slice.shared.batch;
    let settings = slice.shared.settings;
    let [policy_weight, value_weight, helper_weight] = batch
        .loss_weights(settings.value_weight)
        .map(|weight| weight as f32);
    let width = batch.positions.width;
    let moves = batch.positions.inputs.legal_logits(position).len();

    let mut shares = [0.0; MAX_MOVES];
    let shares = &mut shares[..moves];
    shares.copy_from_slice(&batch.policy[position * width..][..moves]);
    let total: f32 = shares.iter().sum();

    let mut loss = log_loss(policy, shares, policy_weight);
    let error = value.found[0] - batch.value[2 * position];
    let weight = value_weight * batch.value[2 * position + 1];
    loss += weight * error * error;
    value.gradient[0] = 2.0 * weight * error;

    if !soft_policy.found.is_empty() {
        for share in shares.iter_mut() {
            *share = share.powf(SOFTENING as f32);
        }
        let to_total = total / shares.iter().sum::<f32>().max(1e-9);
        loss += log_loss(soft_policy, shares, policy_weight * to_total);
    }
    if let Some(known) = &batch.move_values {
        let (known, weights) = known[2 * position * width..][..2 * width].split_at(width);
        for slot in 0..moves {
            let found = move_values.found[slot].tanh();
            let error = found - known[slot];
            let weight = helper_weight * weights[slot];
            loss += weight * error * error;
            move_values.gradient[slot] = 2.0 * weight * error * (1.0 - found * found);
        }
    }
    if let Some(known) = &batch.outcomes {
        loss += log_loss(outcomes, &known[3 * position..][..3], helper_weight);
    }
    if let Some(known) = &batch.reply {
        loss += log_loss(reply, &known[128 * position..][..128], policy_weight);
    }
    loss
}

fn log_sum_exp(logits: &[f32]) -> f32 {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    highest
        + logits
            .iter()
            .map(|logit| (logit - highest).exp())
            .sum::<f32>()
            .ln()
}

/// Over the first logits, as many as there are shares.
fn log_loss(logits: Output, shares: &[f32], weight: f32) -> f32 {
    let log_total = log_sum_exp(&logits.found[..shares.len()]);
    let total: f32 = shares.iter().sum();
    let mut loss = 0.0;
    for ((share, logit), gradient) in shares.iter().zip(logits.found).zip(logits.gradient) {
        loss -= share * (logit - log_total);
        *gradient = weight * (total * (logit - log_total).exp() - share);
    }
    weight * loss
}
