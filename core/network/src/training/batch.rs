//! A batch for training, as plain numbers that any back end can take.

use chessmarro_chess::Observation;

use crate::features::Inputs;
use crate::graph::{Graph, Head};
use crate::input_spec::InputSpec;

/// Lists of legal moves are padded to a multiple of this, so that few shapes ever occur.
const WIDTH_STEP: usize = 16;

/// What a network needs of a batch.
#[derive(Clone, Debug)]
pub struct BatchSpec {
    input: InputSpec,
    assumed_rating: Option<u16>,
    helpers: Vec<Head>,
}

impl BatchSpec {
    pub fn of(graph: &Graph) -> Self {
        let helpers = graph.helpers.iter().map(|&(head, _)| head).collect();
        BatchSpec {
            input: graph.input_spec,
            assumed_rating: graph.rating(),
            helpers,
        }
    }

    pub fn has_head(&self, head: Head) -> bool {
        self.helpers.contains(&head)
    }
}

/// Positions as one network sees them. Its policy is read over each position's list of legal moves, some
/// 64 wide, not over 4096. The lists are in the same order for every network.
#[derive(Clone, Debug)]
pub struct PackedPositions {
    pub inputs: Inputs,
    /// The length of every list, with its padding.
    pub width: usize,
    /// `[batch, width]`: where each legal move's logit is, and −1 after the last.
    pub legal: Vec<i16>,
    /// `[batch]`, for a rating-aware network.
    pub ratings: Option<Vec<f32>>,
}

impl PackedPositions {
    pub fn of(observations: &[Observation], spec: &BatchSpec) -> Self {
        let mut inputs = Inputs::default();
        inputs.encode(spec.input, observations);
        let max_moves = (0..inputs.len()).map(|i| inputs.legal_logits(i).len()).max();
        let width = max_moves.unwrap_or(0).max(1).next_multiple_of(WIDTH_STEP);
        let mut legal = vec![-1; inputs.len() * width];
        for (i, slots) in legal.chunks_mut(width).enumerate() {
            for (slot, &logit) in slots.iter_mut().zip(inputs.legal_logits(i)) {
                *slot = logit as i16;
            }
        }
        let ratings = spec.assumed_rating.map(|assumed| {
            observations
                .iter()
                .map(|observation| spec.input.rating(observation, assumed))
                .collect()
        });
        PackedPositions {
            inputs,
            width,
            legal,
            ratings,
        }
    }
}

/// Positions with their targets.
#[derive(Clone, Debug)]
pub struct TrainingBatch {
    pub observations: Vec<Observation>,
    /// The same, for the network that learns.
    pub positions: PackedPositions,
    /// `[batch, width]`: each legal move's share of the target, times the position's weight.
    pub policy: Vec<f32>,
    /// `[batch, 2]`: the value to learn, and its weight.
    pub value: Vec<f32>,
    /// `[batch, 2 × width]`: each legal move's value, then each one's weight.
    pub move_values: Option<Vec<f32>>,
    /// `[batch, 3]`: the shares of a win, a draw and a loss, times the weight.
    pub outcomes: Option<Vec<f32>>,
    /// `[batch, 128]`: the shares of the reply's two squares, times the weight. It counts as the policy does.
    pub reply: Option<Vec<f32>>,
    /// The sums of the weights of the positions with a move, with a value, and with any target for the value's
    /// helper heads. They are over all the ranks' parts of the batch.
    pub weights: [f64; 3],
}

impl TrainingBatch {
    /// What those three summed losses are multiplied by. A batch may have no targets of one kind; that sum is then 0.
    pub fn loss_weights(&self, value_weight: f64) -> [f64; 3] {
        let [per_policy, per_value, per_helper] = self.weights.map(|weight| weight.max(1e-6).recip());
        [per_policy, per_value * value_weight, per_helper * value_weight]
    }
}
