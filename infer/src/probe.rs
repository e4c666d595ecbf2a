//! Compares two ways of running one network.

use chessmarro_chess::encoding::{POLICY_SIZE, Planes};
use chessmarro_chess::game::Game;
use chessmarro_chess::{Observation, TimeControl};
use chessmarro_model::Model;
use chessmarro_network::graph::Graph;
use chessmarro_network::{Evaluate, Evaluation};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use shakmaty::{ByColor, Position};

use crate::backend::reference::{Outputs, Reference, cells};
use crate::backend::{BackendChoice, RunOptions, Runner};
use crate::difference::{Difference, largest_gap};
use crate::error::{Error, Result};

pub(crate) const PROBES: usize = 64;
/// Odd, so that the colours alternate.
const PLIES_APART: usize = 5;

/// Positions from all through some random games, the same on every call.
pub fn positions(count: usize) -> Vec<Planes> {
    observations(count)
        .iter()
        .map(|observation| observation.planes)
        .collect()
}

/// The same positions, with the moves before them and a clock.
pub fn observations(count: usize) -> Vec<Observation> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut game = Game::default();
    let games = std::iter::repeat_with(|| {
        let move_number = game.position().fullmoves().get();
        game.players.clocks = ByColor::new_with(|_| Some(600.0 / move_number as f32));
        game.players.time_control = TimeControl::of_seconds(600.0, 0.0);
        let observation = game.observation();
        match game.position().legal_moves().choose(&mut rng) {
            Some(&chosen) if move_number < 60 => game.play(chosen),
            _ => game = Game::default(),
        }
        observation
    });
    games.step_by(PLIES_APART).take(count).collect()
}

/// What a model as it was trained makes of some positions, by the reference back end with nothing folded.
pub(crate) struct Expected {
    pub positions: Vec<Observation>,
    outputs: Outputs,
}

impl Expected {
    /// `graph` is the model's bound one.
    pub fn of(graph: Graph, positions: Vec<Observation>) -> Result<Self> {
        let outputs = Reference(graph).run_observed(&positions)?;
        Ok(Expected { positions, outputs })
    }

    /// The difference in the values and the legal moves, and the largest in any output at all.
    pub fn compare(&self, found: &Outputs) -> Result<(Difference, f32)> {
        if self
            .outputs
            .iter()
            .zip(found)
            .any(|(expected, found)| expected.shape() != found.shape())
        {
            return Err(Error::BadExport("an output has another shape".to_owned()));
        }
        let difference = Difference::between(&self.legal(&self.outputs), &self.legal(found));
        let in_any_logit = largest_gap(self.outputs[0].values(), found[0].values());
        Ok((difference, difference.largest.max(in_any_logit)))
    }

    fn legal(&self, [policy, values]: &Outputs) -> Vec<Evaluation> {
        let rows = self
            .positions
            .iter()
            .zip(policy.values().chunks(POLICY_SIZE))
            .zip(values.values());
        let evaluations = rows.map(|((position, all), &value)| {
            Evaluation::new(
                position
                    .planes
                    .legal_indices()
                    .map(|index| all[usize::from(index)])
                    .collect(),
                value,
            )
        });
        evaluations.collect()
    }
}

/// The largest difference between a runner's outputs and the plain CPU computation of them.
pub fn max_error(model: &Model, runner: &Runner) -> Result<f32> {
    let probes = model.takes().of(&observations(PROBES)).into_owned();
    let legal = Difference::between(
        &reference(model)?.evaluations(&probes)?,
        &runner.evaluations(&probes)?,
    );
    let Some(found) = runner.run_planes(&cells(&probes))? else {
        return Ok(legal.largest);
    };
    let (_, largest) = Expected::of(model.plain_graph(), probes)?.compare(&found)?;
    Ok(largest.max(legal.largest))
}

fn reference(model: &Model) -> Result<Runner> {
    Runner::with(
        model,
        &RunOptions {
            backend: Some(BackendChoice::Reference),
            ..RunOptions::default()
        },
    )
}

#[cfg(test)]
mod tests {
    use chessmarro_chess::encoding::PLANES;
    use chessmarro_model::{Architecture, Tower};
    use chessmarro_network::Array;

    use super::*;

    fn model(seed: u64) -> Model {
        let mut tower = Tower::new(seed as usize % 3, 6 + 6 * seed as usize);
        let size = |bit: u32, size: usize| size * ((23 * (seed as usize + 1)) >> bit & 1);
        tower.gate_channels = size(0, 3);
        tower.attention_heads = size(1, 2);
        tower.bottleneck_channels = size(2, 5);
        tower.board_channels = size(3, 7);
        tower.stem_channels = size(4, 9);
        tower.head_channels = size(5, 4);
        tower.outcomes = seed % 2 == 1;
        tower.rating = size(2, 900) as u16;
        tower.features = 112 - 12 * seed as usize;
        tower.line_channels = 70 * (seed as usize % 2);
        Model::random(Architecture::Tower(tower), seed).unwrap()
    }

    #[test]
    fn libtorch_agrees_on_odd_architectures() {
        let device = chessmarro_torch_client::DeviceChoice::Cpu;
        let backend = Some(BackendChoice::Libtorch);
        for model in (0..9).map(model) {
            let runner = Runner::with(
                &model,
                &RunOptions {
                    device,
                    backend,
                    ..RunOptions::default()
                },
            )
            .unwrap();
            assert!(max_error(&model, &runner).unwrap() < 1e-4);
        }
    }

    #[test]
    fn packed_positions_give_what_planes_give() {
        use chessmarro_model::{Design, Original};
        let original = Architecture::Original(Original::new(Design::Final { blocks: 0 }));
        let original = Model::random(original, 0).unwrap();
        for model in [
            model(1),
            model(2),
            original.clone().with_mirror(false).unwrap(),
            original,
        ] {
            let runner = reference(&model).unwrap();
            let probes = positions(8);
            let bare: Vec<_> = probes.iter().copied().map(Observation::from).collect();
            for (planes, packed) in probes.iter().zip(runner.evaluations(&bare).unwrap()) {
                let cells = Array::new([1, PLANES, 8, 8], planes.cells().map(f32::from).collect());
                let [policy, value] = runner.run_planes(&cells).unwrap().unwrap();
                let logits: Vec<_> = planes
                    .legal_indices()
                    .map(|index| policy.values()[usize::from(index)])
                    .collect();
                assert_eq!((logits, value.values()[0]), (packed.logits, packed.value));
            }
        }
    }

    #[test]
    fn another_network_is_told_apart() {
        assert!(max_error(&model(1), &reference(&model(2)).unwrap()).unwrap() > 1e-2);
    }

    #[test]
    fn features_by_bits_equal_features_by_tensors() {
        use chessmarro_network::features::{FEATURES, Inputs};
        let mut graph = model(0).plain_graph();
        graph.outer.policy = graph.inner.input;
        let input_spec = graph.input_spec;
        let probes = positions(400);
        let planes = Array::new(
            [probes.len(), PLANES, 8, 8],
            probes.iter().flat_map(Planes::cells).map(f32::from).collect(),
        );
        let [features, _] = Reference(graph).run_planes(&planes).unwrap();
        let mut inputs = Inputs::default();
        inputs.encode(
            input_spec,
            &Vec::from_iter(probes.iter().copied().map(Observation::from)),
        );
        let mut seen = [false; FEATURES];
        for (cell, &by_tensors) in features.values().iter().enumerate() {
            let position = cell / (64 * FEATURES);
            let feature = cell / 64 % FEATURES;
            let square = cell % 64;
            let bit = (64 * position + square) * FEATURES + feature;
            assert_eq!(
                f32::from(inputs.bytes()[bit / 8] >> (bit % 8) & 1),
                by_tensors,
                "position {position}, feature {feature}, square {square}"
            );
            seen[feature] |= by_tensors == 1.0;
        }
        assert_eq!(seen, [true; FEATURES]);
    }
}
