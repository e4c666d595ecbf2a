//! A batch as tensors. Loader threads pack it; the training thread only sends it.

use chessmarro_data::loader::Batch;
use chessmarro_model::features::{Inputs, Sight};
use chessmarro_model::graph::{Graph, Head};
use chessmarro_model::torch::{Mode, Network, Outputs, bridge};
use tch::{Device, Kind, Tensor};

use crate::error::Result;

/// Lists of legal moves are padded to a multiple of this, so that few shapes ever occur.
const WIDTH_STEP: usize = 16;

type Change<'a> = &'a dyn Fn(&Tensor) -> Result<Tensor>;

/// What a network needs of a batch.
#[derive(Clone, Debug)]
pub(crate) struct Needs {
    sight: Sight,
    rating: Option<u16>,
    helpers: Vec<Head>,
}

impl Needs {
    pub fn of(graph: &Graph) -> Self {
        let helpers = graph.helpers.iter().map(|&(head, _)| head).collect();
        Needs {
            sight: graph.sight,
            rating: graph.rating(),
            helpers,
        }
    }
}

/// Positions as one network sees them. Its policy is read over each position's list of legal
/// moves, some 64 wide, not over 4096. The lists are in the same order for every network.
#[derive(Debug)]
pub(crate) struct Positions {
    /// `[batch, bytes]`: the packed input.
    bytes: Tensor,
    /// `[batch, width]`: where each legal move's logit is, and −1 after the last.
    legal: Tensor,
    /// `[batch, 1]`.
    ratings: Option<Tensor>,
}

impl Positions {
    fn pack(batch: &Batch, needs: &Needs) -> Result<Self> {
        let inputs = Inputs::of(needs.sight, batch.planes.iter().map(|planes| &planes.0));
        let most_moves = (0..inputs.len()).map(|i| inputs.legal_logits(i).len()).max();
        let width = most_moves.unwrap_or(0).max(1).next_multiple_of(WIDTH_STEP);
        let mut legal = vec![-1i16; inputs.len() * width];
        for (i, slots) in legal.chunks_mut(width).enumerate() {
            slots
                .iter_mut()
                .zip(inputs.legal_logits(i))
                .for_each(|(slot, &logit)| *slot = logit as i16);
        }
        let ratings = |assumed| {
            let ratings = batch
                .ratings
                .iter()
                .map(|rating| f32::from(rating.unwrap_or(assumed)));
            rows(&ratings.collect::<Vec<_>>(), inputs.len())
        };
        Ok(Positions {
            bytes: rows(inputs.bytes(), inputs.len())?,
            legal: rows(&legal, inputs.len())?,
            ratings: needs.rating.map(ratings).transpose()?,
        })
    }

    fn map(&self, change: Change) -> Result<Self> {
        let ratings = self.ratings.as_ref().map(change).transpose()?;
        Ok(Positions {
            bytes: change(&self.bytes)?,
            legal: change(&self.legal)?,
            ratings,
        })
    }

    pub fn forward(&self, network: &Network, mode: Mode) -> chessmarro_model::Result<Outputs> {
        network.forward_packed(&self.bytes, self.ratings.as_ref(), mode)
    }

    /// The legal moves' entries among a head's 4096.
    pub fn pick(&self, logits: &Tensor) -> Result<Tensor> {
        let places = self.legal.f_clamp_min(0)?.f_to_kind(Kind::Int64)?;
        Ok(logits.f_gather(1, &places, false)?.f_to_kind(Kind::Float)?)
    }

    /// The log-probability of each legal move.
    pub fn log_policy(&self, logits: &Tensor) -> Result<Tensor> {
        /// Finite, so that a padded slot's share of 0 times it is 0.
        const NEVER: f64 = -1e9;
        Ok(self
            .pick(logits)?
            .f_masked_fill(&self.legal.f_lt(0)?, NEVER)?
            .f_log_softmax(1, Kind::Float)?)
    }
}

/// Positions with their targets.
#[derive(Debug)]
pub(crate) struct Tensors {
    pub positions: Positions,
    /// The same positions, as the teacher sees them.
    pub for_teacher: Option<Positions>,
    /// `[batch, width]`: each legal move's share of the target, times the position's weight.
    pub policy: Tensor,
    /// `[batch, 2]`: the value to learn, and its weight.
    pub value: Tensor,
    /// `[batch, 2 × width]`: each legal move's value, then each one's weight.
    pub move_values: Option<Tensor>,
    /// `[batch, 3]`: the shares of a win, a draw and a loss, times the weight.
    pub outcomes: Option<Tensor>,
    /// The sums of the policy's and of the value's weights, over the whole batch.
    pub weights: [f64; 2],
}

impl Tensors {
    /// Packs a batch in memory from which `device` can copy without waiting.
    pub fn pack(batch: &Batch, needs: &Needs, teacher: Option<&Needs>, device: Device) -> Result<Self> {
        let positions = Positions::pack(batch, needs)?;
        let count = batch.planes.len();
        let width = positions.legal.size()[1] as usize;
        let mut policy = vec![0f32; count * width];
        let mut value = Vec::new();
        let mut weights = [0.0; 2];
        for (i, (planes, &weight)) in batch.planes.iter().zip(&batch.weights).enumerate() {
            for &(index, share) in batch.policy_target(i) {
                // Promotions share an index, so their shares add up.
                policy[i * width + planes.legal_moves_before(index)] += weight * share;
                weights[0] += f64::from(weight * share);
            }
            let value_weight = batch.values[i].map_or(0.0, |_| weight);
            value.extend([batch.values[i].unwrap_or(0.0), value_weight]);
            weights[1] += f64::from(value_weight);
        }
        let for_head = |head, target: &dyn Fn() -> Vec<f32>| {
            needs
                .helpers
                .contains(&head)
                .then(|| rows(&target(), count))
                .transpose()
        };
        let tensors = Tensors {
            positions,
            for_teacher: teacher.map(|needs| Positions::pack(batch, needs)).transpose()?,
            policy: rows(&policy, count)?,
            value: rows(&value, count)?,
            move_values: for_head(Head::MoveValues, &|| move_values(batch, width))?,
            outcomes: for_head(Head::Outcomes, &|| outcomes(batch))?,
            weights: batch.whole_weights().unwrap_or(weights),
        };
        if device.is_cuda() {
            tensors.map(&|tensor| Ok(bridge::pinned(tensor)?))
        } else {
            Ok(tensors)
        }
    }

    /// Starts the copy to the device and returns at once.
    pub fn send(&self, device: Device) -> Result<Self> {
        self.map(&|tensor| Ok(tensor.f_to_device_(device, tensor.kind(), device.is_cuda(), false)?))
    }

    /// The batch in parts of at most `size` positions, with nothing copied.
    pub fn parts(&self, size: usize) -> impl Iterator<Item = Result<Self>> {
        let count = self.policy.size()[0];
        let length = size as i64;
        (0..count)
            .step_by(size)
            .map(move |start| self.map(&|tensor| Ok(tensor.f_slice(0, start, start + length, 1)?)))
    }

    fn map(&self, change: Change) -> Result<Self> {
        Ok(Tensors {
            positions: self.positions.map(change)?,
            for_teacher: self
                .for_teacher
                .as_ref()
                .map(|positions| positions.map(change))
                .transpose()?,
            policy: change(&self.policy)?,
            value: change(&self.value)?,
            move_values: self.move_values.as_ref().map(change).transpose()?,
            outcomes: self.outcomes.as_ref().map(change).transpose()?,
            weights: self.weights,
        })
    }
}

fn rows<T: tch::kind::Element>(cells: &[T], count: usize) -> Result<Tensor> {
    Ok(Tensor::f_from_slice(cells)?.f_view([count as i64, -1])?)
}

fn move_values(batch: &Batch, width: usize) -> Vec<f32> {
    let mut cells = vec![0.0; batch.planes.len() * 2 * width];
    for (i, row) in cells.chunks_mut(2 * width).enumerate() {
        // Backwards, so that the best of a pawn's promotions has the last word.
        for &(index, value) in batch.move_values(i).iter().rev() {
            let slot = batch.planes[i].legal_moves_before(index);
            row[slot] = value;
            row[width + slot] = batch.weights[i];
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
