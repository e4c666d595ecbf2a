//! A batch as tensors. Loader threads pack it; the training thread only sends it.

use chessmarro_data::loader::Batch;
use chessmarro_model::features::Inputs;
use tch::{Device, Kind, Tensor};

use crate::error::Result;

/// Lists of legal moves are padded to a multiple of this, so that few shapes ever occur.
const WIDTH_STEP: usize = 16;

/// The policy is scored over each position's list of legal moves, some 64 wide, not over 4096.
#[derive(Debug)]
pub(crate) struct Tensors {
    /// The packed features.
    pub bytes: Tensor,
    /// `[batch, width]`: where each legal move's logit is, and −1 after the last.
    pub legal: Tensor,
    /// `[batch, width]`: each legal move's share of the target, times the position's weight.
    pub policy: Tensor,
    /// `[batch, 2]`: the value to learn, and its weight.
    pub value: Tensor,
    /// The sums of the policy's and of the value's weights.
    pub weights: [f64; 2],
}

impl Tensors {
    /// Packs a batch in memory from which `device` can copy without waiting.
    pub fn pack(batch: &Batch, device: Device) -> Result<Self> {
        let inputs = Inputs::of(batch.planes.iter().map(|planes| &planes.0));
        let most_moves = (0..inputs.len()).map(|i| inputs.legal_pairs(i).len()).max();
        let width = most_moves.unwrap_or(0).max(1).next_multiple_of(WIDTH_STEP);
        let (mut legal, mut policy) = (vec![-1i16; inputs.len() * width], vec![0f32; inputs.len() * width]);
        let (mut value, mut weights) = (Vec::with_capacity(2 * inputs.len()), [0.0; 2]);
        for (i, (planes, &weight)) in batch.planes.iter().zip(&batch.weights).enumerate() {
            for (slot, &pair) in legal[i * width..].iter_mut().zip(inputs.legal_pairs(i)) {
                *slot = pair as i16;
            }
            for &(index, share) in batch.policy_target(i) {
                // Promotions share an index, so their shares add up.
                policy[i * width + planes.legal_moves_before(index)] += weight * share;
                weights[0] += f64::from(weight * share);
            }
            let value_weight = batch.values[i].map_or(0.0, |_| weight);
            value.extend([batch.values[i].unwrap_or(0.0), value_weight]);
            weights[1] += f64::from(value_weight);
        }
        let tensors = Tensors {
            bytes: Tensor::f_from_slice(inputs.bytes())?,
            legal: Tensor::f_from_slice(&legal)?.f_view([-1, width as i64])?,
            policy: Tensor::f_from_slice(&policy)?.f_view([-1, width as i64])?,
            value: Tensor::f_from_slice(&value)?.f_view([-1, 2])?,
            weights,
        };
        if device.is_cuda() { tensors.map(|tensor| tensor.f_pin_memory(device)) } else { Ok(tensors) }
    }

    /// Starts the copy to the device and returns at once.
    pub fn send(&self, device: Device) -> Result<Self> {
        self.map(|tensor| tensor.f_to_device_(device, tensor.kind(), device.is_cuda(), false))
    }

    fn map(&self, change: impl Fn(&Tensor) -> Result<Tensor, tch::TchError>) -> Result<Self> {
        let Tensors { bytes, legal, policy, value, weights } = self;
        Ok(Tensors {
            bytes: change(bytes)?,
            legal: change(legal)?,
            policy: change(policy)?,
            value: change(value)?,
            weights: *weights,
        })
    }

    /// The log-probability of each legal move, from logits by pair of squares.
    pub fn log_policy(&self, logits: &Tensor) -> Result<Tensor> {
        /// Finite, so that a padded slot's share of 0 times it is 0.
        const NEVER: f64 = -1e9;
        let picked = logits.f_gather(1, &self.legal.f_clamp_min(0)?.f_to_kind(Kind::Int64)?, false)?;
        Ok(picked
            .f_to_kind(Kind::Float)?
            .f_masked_fill(&self.legal.f_lt(0)?, NEVER)?
            .f_log_softmax(1, Kind::Float)?)
    }

    /// The weighted sums of the policy's log-loss and of the value's squared error.
    pub fn loss_sums(&self, log_policy: &Tensor, value: &Tensor) -> Result<[Tensor; 2]> {
        let error = value.f_view([-1])?.f_to_kind(Kind::Float)?.f_sub(&self.value.f_select(1, 0)?)?;
        Ok([
            log_policy.f_view([-1])?.f_dot(&self.policy.f_view([-1])?)?.f_neg()?,
            error.f_square()?.f_mul(&self.value.f_select(1, 1)?)?.f_sum(Kind::Float)?,
        ])
    }
}
