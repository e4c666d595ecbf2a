//! From the loader's batch to what a trainer takes. It runs on the loader's threads.

use chessmarro_data::loader::Batch;
use chessmarro_network::features::square_place;
use chessmarro_network::graph::Head;
use chessmarro_network::training::{BatchSpec, PackedPositions, TrainingBatch};

/// Of the reply head's log-loss, beside the policy's.
const REPLY_WEIGHT: f32 = 0.3;

pub(crate) fn pack(batch: &Batch, spec: &BatchSpec) -> TrainingBatch {
    let observations = batch.observations();
    let positions = PackedPositions::of(&observations, spec);
    let width = positions.width;
    let mut policy = vec![0.0; observations.len() * width];
    let mut value = Vec::new();
    for (i, (planes, &weight)) in batch.planes.iter().zip(&batch.weights).enumerate() {
        for &(index, share) in batch.policy_target(i) {
            // Promotions share an index, so their shares add up.
            policy[i * width + planes.legal_moves_before(index)] += weight * share;
        }
        let value_weight = batch.values[i].map_or(0.0, |_| weight);
        value.extend([batch.values[i].unwrap_or(0.0), value_weight]);
    }
    let sums = batch.weight_sums();
    TrainingBatch {
        positions,
        observations,
        policy,
        value,
        move_values: spec.has_head(Head::MoveValues).then(|| move_values(batch, width)),
        outcomes: spec.has_head(Head::Outcomes).then(|| outcomes(batch)),
        reply: spec.has_head(Head::Reply).then(|| replies(batch)),
        weights: [sums.with_moves, sums.with_value, sums.with_any_value],
    }
}

fn move_values(batch: &Batch, width: usize) -> Vec<f32> {
    let mut cells = vec![0.0; batch.planes.len() * 2 * width];
    for (i, row) in cells.chunks_mut(2 * width).enumerate() {
        // Backwards, so that the best of a pawn's promotions is written last.
        for &(index, value) in batch.move_values(i).iter().rev() {
            let slot = batch.planes[i].legal_moves_before(index);
            row[slot] = value;
            row[width + slot] = batch.weights[i];
        }
    }
    cells
}

fn replies(batch: &Batch) -> Vec<f32> {
    let mut cells = vec![0.0; batch.planes.len() * 2 * 64];
    for (i, row) in cells.chunks_mut(2 * 64).enumerate() {
        for (board, &square) in row.chunks_mut(64).zip(batch.replies[i].iter().flatten()) {
            board[square_place(square, &batch.planes[i])] = REPLY_WEIGHT / 2.0 * batch.weights[i];
        }
    }
    cells
}

/// Only games say how often a position is drawn; other rows train these through the value.
fn outcomes(batch: &Batch) -> Vec<f32> {
    let shares = |(result, &weight): (&Option<i8>, &f32)| {
        [1, 0, -1].map(|outcome| if *result == Some(outcome) { weight } else { 0.0 })
    };
    batch
        .results
        .iter()
        .zip(&batch.weights)
        .flat_map(shares)
        .collect()
}
