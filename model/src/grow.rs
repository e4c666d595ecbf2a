//! Gives a trained tower more inputs or more blocks, in such a way that it answers as before.

use chessmarro_network::Array;
use chessmarro_network::features::InputSets;
use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, Tower};
use crate::error::{Error, Result};
use crate::model::Model;

/// The last weight of each part that can be added. While it is zero, the part adds nothing.
const LAST_WEIGHTS: [&str; 6] = [
    "rating.shift.weight",
    ".second.norm.weight",
    ".up.norm.weight",
    ".lines.out.norm.weight",
    ".attention.out.norm.weight",
    ".board.out.weight",
];

/// What a tower is to have. 0 and an empty list leave it as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Growth {
    pub blocks: usize,
    /// Besides those that it has.
    pub inputs: InputSets,
    pub rating: u16,
}

impl Growth {
    pub fn is_none(&self) -> bool {
        *self == Growth::default()
    }
}

impl Model {
    /// The grown network, and the first stage that has new weights, if any has. `seed` decides those.
    ///
    /// # Errors
    /// Unless it is one of our own towers, or when it has more blocks already.
    pub fn grown(&self, growth: &Growth, seed: u64) -> Result<(Model, Option<usize>)> {
        if growth.is_none() {
            return Ok((self.clone(), None));
        }
        let Architecture::Tower(old) = self.architecture() else {
            return Err(Error::OnlyTowersGrow);
        };
        if (1..old.blocks).contains(&growth.blocks) {
            return Err(Error::CannotShrink(old.blocks));
        }
        let mut new = old.clone();
        new.blocks = old.blocks.max(growth.blocks);
        new.inputs = old.inputs.union(growth.inputs);
        if growth.rating > 0 {
            new.rating = growth.rating;
        }

        let random = Model::random(Architecture::Tower(new.clone()), seed)?;
        let mut weights = random.weights().clone();
        let mut first_new_stage = None;
        for weight in random.graph().weights() {
            let array = weights.get_mut(&weight.name).expect("it is the graph's");
            match self.weights().get(&weight.name) {
                Some(kept) if kept.shape() == weight.shape => {
                    *array = kept.clone();
                    continue;
                }
                Some(first_layer) => *array = with_new_inputs(first_layer, old, &new),
                None if LAST_WEIGHTS.iter().any(|last| weight.name.ends_with(last)) => {
                    *array = Array::new(weight.shape.clone(), vec![0.0; array.values().len()]);
                }
                None => {}
            }
            first_new_stage.get_or_insert(weight.stage);
        }
        let mut grown = Model::new(Architecture::Tower(new), weights, self.provenance.clone())?;
        grown.reranker = self.reranker.clone();
        Ok((grown, first_new_stage))
    }
}

/// The first layer, with weights of zero for the planes that it did not read.
fn with_new_inputs(layer: &Array, old: &Tower, new: &Tower) -> Array {
    let outputs = layer.shape()[0];
    let mut values = Vec::new();
    for row in layer.values().chunks(layer.shape()[1]) {
        let mut row = row.iter().copied();
        values.extend(row.by_ref().take(old.features));
        for set in new.inputs.iter() {
            if old.inputs.contains(set) {
                values.extend(row.by_ref().take(set.planes()));
            } else {
                values.extend(std::iter::repeat_n(0.0, set.planes()));
            }
        }
    }
    Array::new([outputs, values.len() / outputs, 1, 1], values)
}
