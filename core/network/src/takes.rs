//! Which inputs a network's file has.

use std::borrow::Cow;

use chessmarro_chess::Observation;
use serde::{Deserialize, Serialize};

/// An ONNX export may lack inputs that its network was trained with. It must then not be told them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Takes {
    pub rating: bool,
    pub input_sets: bool,
}

impl Takes {
    pub const ALL: Takes = Takes {
        rating: true,
        input_sets: true,
    };

    /// The observations, with what the file has no input for made unknown.
    pub fn of(self, observations: &[Observation]) -> Cow<'_, [Observation]> {
        if self == Takes::ALL {
            return observations.into();
        }
        let told = |observation: &Observation| {
            let mut told = if self.input_sets {
                observation.clone()
            } else {
                observation.planes.into()
            };
            told.rating = observation.rating.filter(|_| self.rating);
            told
        };
        observations.iter().map(told).collect()
    }
}
