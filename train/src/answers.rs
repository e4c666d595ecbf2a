//! Asks a network in training about a few positions.

use chessmarro_data::encoding::move_at;
use chessmarro_data::loader::Batch;
use chessmarro_data::{Row, parse_fen};
use chessmarro_model::torch::{Mode, Network, array_of};
use shakmaty::uci::UciMove;

use crate::batch::{Needs, Tensors};
use crate::error::Result;

/// Each position's log-probabilities, in the order of its legal moves and padded, and its value.
pub(crate) fn outputs(network: &Network, batch: &Tensors) -> Result<Vec<(Vec<f32>, f32)>> {
    let _no_gradients = tch::no_grad_guard();
    let outputs = batch.positions.forward(network, Mode::Infer)?;
    let policy = array_of(&batch.positions.log_policy(&outputs.policy)?)?;
    let values = array_of(&outputs.value)?;
    Ok(policy
        .values()
        .chunks(policy.shape()[1])
        .map(<[f32]>::to_vec)
        .zip(values.values().iter().copied())
        .collect())
}

/// What a network says of a position.
pub(crate) struct Opinion {
    /// The moves that it gives at least the share asked for, likeliest first.
    pub policy: Vec<(UciMove, f32)>,
    pub value: f32,
}

/// The network's opinion of each row. The likeliest move is there whatever its share.
pub(crate) fn opinions(network: &Network, rows: &[Row], least_share: f32) -> Result<Vec<Opinion>> {
    let batch = Batch::of_rows(rows)?;
    let device = network.device();
    let tensors = Tensors::pack(&batch, &Needs::of(network.graph()), None, device)?.send(device)?;
    let answers = outputs(network, &tensors)?
        .into_iter()
        .zip(rows.iter().zip(&batch.planes));
    let opinions = answers.map(|((log_shares, value), (row, planes))| {
        let mut shares: Vec<_> = planes
            .legal_indices()
            .zip(log_shares.into_iter().map(f32::exp))
            .collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares.truncate(shares.partition_point(|&(_, share)| share >= least_share).max(1));
        let position = parse_fen(row.fen.as_str()).ok();
        let named = shares
            .into_iter()
            .filter_map(|(index, share)| Some((move_at(position.as_ref()?, index)?, share)));
        Opinion {
            policy: named.collect(),
            value,
        }
    });
    Ok(opinions.collect())
}
