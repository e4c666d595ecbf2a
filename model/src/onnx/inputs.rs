//! What an ONNX file is given for a position, as words that can be sent to another process.

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::PLANES;
use chessmarro_network::features::InputSet;
use serde::{Deserialize, Serialize};

use crate::model::Model;

/// The inputs beyond the planes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OnnxInputs {
    pub(super) sets: Vec<InputSet>,
    /// If it has the input `elo`: the rating to give where none is known.
    pub(super) assumed_rating: Option<u16>,
}

impl OnnxInputs {
    pub fn of(model: &Model) -> Self {
        OnnxInputs {
            sets: model.input_sets().iter().collect(),
            assumed_rating: model.default_rating(),
        }
    }

    /// The words for one position.
    pub fn width(&self) -> usize {
        PLANES + self.sets.iter().map(|set| set.planes()).sum::<usize>() + 1
    }

    /// For each position: a word for each of its planes, then for each plane of each set, and last its rating.
    pub fn encode(&self, observations: &[Observation]) -> Vec<u64> {
        let mut words = Vec::with_capacity(observations.len() * self.width());
        for observation in observations {
            words.extend(observation.planes.0);
            words.extend(self.sets.iter().flat_map(|set| set.encode(observation)));
            words.push(observation.rating.or(self.assumed_rating).unwrap_or(0).into());
        }
        words
    }
}
