//! A checkpoint's file: the run's state as its header, and the trainer's arrays by name.

use chessmarro_model::Error;
use chessmarro_model::tensor_file::Kind;
use chessmarro_network::graph::{Graph, Weight};
use chessmarro_network::training::{TrainerSettings, UpdateRule, state_names};
use chessmarro_network::{Array, Arrays, Storage};
use serde::Deserialize;

use crate::state::RunState;

const FILE: Kind = Kind {
    key: "chessmarro.checkpoint",
    version: 2,
};

#[derive(Deserialize)]
struct Header {
    version: u64,
    #[serde(flatten)]
    state: RunState,
}

pub(crate) struct Checkpoint {
    pub state: RunState,
    version: u64,
    pub arrays: Arrays,
}

impl Checkpoint {
    pub fn encode(state: &RunState, arrays: &Arrays) -> Vec<u8> {
        FILE.write(state, arrays, Storage::F32)
    }

    /// With no need to read its arrays.
    pub fn state_in(file: std::fs::File) -> Option<RunState> {
        FILE.header_in(file)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        FILE.read(bytes, |Header { version, state }, arrays| {
            Ok(Checkpoint {
                state,
                version,
                arrays,
            })
        })
    }

    /// The trainer's state under today's names, for the network and settings that the run started with.
    pub fn trainer_state(&self, graph: &Graph, settings: &TrainerSettings) -> Result<Arrays, Error> {
        let arrays = self.arrays.clone();
        if self.version >= 2 {
            return Ok(arrays);
        }
        from_format_1(arrays, graph, settings)
            .ok_or_else(|| Error::Damaged("the optimiser's state does not fit the network".to_owned()))
    }
}

/// Format 1 numbered the optimiser's arrays: the loss scale and its count; for AdamW with decay and then
/// without, all first moments, all second moments and the steps; and last Muon's momentum as one stack.
fn from_format_1(mut arrays: Arrays, graph: &Graph, settings: &TrainerSettings) -> Option<Arrays> {
    let numbered: Vec<_> = (0..)
        .map_while(|number| arrays.remove(&format!("optimizer.{number}")))
        .collect();
    let mut numbered = numbered.into_iter();
    let updated_by = |rule| -> Vec<&Weight> {
        graph
            .weights()
            .filter(|weight| settings.update_rule(weight) == Some(rule))
            .collect()
    };

    arrays.insert(state_names::LOSS_SCALE.to_owned(), numbered.next()?);
    arrays.insert(state_names::CLEAN_STEPS.to_owned(), numbered.next()?);
    for rule in [UpdateRule::AdamW, UpdateRule::AdamWWithoutDecay] {
        for moment in 0..2 {
            for weight in updated_by(rule) {
                let array = numbered.next().filter(|array| array.shape() == weight.shape)?;
                arrays.insert(state_names::moments(&weight.name)[moment].clone(), array);
            }
        }
        arrays.insert(state_names::STEPS.to_owned(), numbered.next()?);
    }
    let by_muon = updated_by(UpdateRule::Muon);
    if !by_muon.is_empty() {
        let stack = numbered.next()?;
        let mut rest = stack.values();
        for weight in by_muon {
            let of_weight = rest.split_off(..weight.shape.iter().product())?;
            arrays.insert(
                state_names::momentum(&weight.name),
                channels_first(of_weight, &weight.shape),
            );
        }
    }
    numbered.next().is_none().then_some(arrays)
}

/// From `[outputs, rows, columns, inputs]` to `shape`, which is `[outputs, inputs, rows, columns]`.
fn channels_first(values: &[f32], shape: &[usize]) -> Array {
    let inputs = shape[1];
    let taps: usize = shape[2..].iter().product();
    let mut reordered = Vec::with_capacity(values.len());
    for of_output in values.chunks(taps * inputs) {
        for input in 0..inputs {
            reordered.extend((0..taps).map(|tap| of_output[tap * inputs + input]));
        }
    }
    Array::new(shape, reordered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn muons_stack_is_put_in_the_weights_order() {
        let channels_last: Vec<_> = (0..12u8).map(f32::from).collect();
        let expected = [0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11u8].map(f32::from);
        assert_eq!(channels_first(&channels_last, &[2, 3, 1, 2]).values(), expected);
    }
}
