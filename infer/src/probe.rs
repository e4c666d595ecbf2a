//! Compares two ways of running one network.

use chessmarro_data::encoding::{PLANES, Planes};
use chessmarro_model::{Array, Model};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use shakmaty::{Chess, Position};

use crate::backend::portable::Portable;
use crate::backend::{Backend, Outputs, Runner};
use crate::error::Result;

const PROBES: usize = 64;
/// Odd, so that the colours alternate.
const PLIES_APART: usize = 5;

/// Positions from all through some random games, the same on every call.
pub(crate) fn positions(count: usize) -> Vec<Planes> {
    let (mut rng, mut position) = (rand_pcg::Pcg64Mcg::seed_from_u64(0), Chess::new());
    let games = std::iter::repeat_with(|| {
        let planes = Planes::of(&position);
        match position.legal_moves().choose(&mut rng) {
            Some(&chosen) if position.fullmoves().get() < 60 => position.play_unchecked(chosen),
            _ => position = Chess::new(),
        }
        planes
    });
    games.step_by(PLIES_APART).take(count).collect()
}

/// How far some outputs are from the model's own, and how large those are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub largest: f32,
    pub scale: f32,
}

/// Compares `run` with the model as it was trained, run by the portable back end with nothing folded.
pub(crate) fn compare(model: &Model, run: impl FnOnce(&Array) -> Result<Outputs>) -> Result<Difference> {
    let cells = positions(PROBES).iter().flat_map(Planes::cells).map(f32::from).collect();
    let planes = Array::new([PROBES, PLANES, 8, 8], cells);
    let mut difference = Difference { largest: 0.0, scale: 1.0 };
    for (expected, found) in Portable(model.bound_graph()).run_planes(&planes)?.iter().zip(run(&planes)?) {
        let comparable =
            expected.shape() == found.shape() && found.values().iter().all(|value| value.is_finite());
        for (expected, found) in expected.values().iter().zip(found.values()) {
            difference.largest =
                difference.largest.max(if comparable { (expected - found).abs() } else { f32::INFINITY });
            difference.scale = difference.scale.max(expected.abs());
        }
    }
    Ok(difference)
}

/// The largest difference between a runner's outputs and the plain CPU computation of them.
pub fn max_error(model: &Model, runner: &Runner) -> Result<f32> {
    let whole = compare(model, |planes| runner.backend.run_planes(planes))?.largest;
    let probes = positions(PROBES);
    let pairs = Runner::portable(model).evaluate(&probes)?.into_iter().zip(runner.evaluate(&probes)?);
    let numbers = pairs.flat_map(|(expected, found)| {
        expected.logits.into_iter().zip(found.logits).chain([(expected.value, found.value)])
    });
    Ok(numbers
        .map(|(expected, found)| (expected - found).abs())
        .chain([whole])
        .max_by(f32::total_cmp)
        .unwrap_or(whole))
}

#[cfg(test)]
mod tests {
    use chessmarro_model::{Architecture, Tower};

    use super::*;

    fn model(seed: u64) -> Model {
        let mut tower = Tower::new(seed as usize % 3, 6 + 6 * seed as usize);
        let size = |bit: u32, size: usize| size * ((23 * (seed as usize + 1)) >> bit & 1);
        (tower.gate_channels, tower.attention_heads, tower.bottleneck_channels) =
            (size(0, 3), size(1, 2), size(2, 5));
        (tower.board_channels, tower.stem_channels, tower.head_channels) =
            (size(3, 7), size(4, 9), size(5, 4));
        (tower.outcomes, tower.rating, tower.features) =
            (seed % 2 == 1, size(2, 900) as u16, 80 - 7 * seed as usize);
        Model::random(Architecture::Tower(tower), seed).unwrap()
    }

    #[test]
    fn back_ends_agree_on_odd_architectures() {
        for model in (0..9).map(model) {
            let runner = Runner::open(&model, chessmarro_model::DeviceChoice::Cpu).unwrap();
            assert!(max_error(&model, &runner).unwrap() < 1e-4);
        }
    }

    #[test]
    fn packed_positions_give_what_planes_give() {
        use chessmarro_model::{Design, Original};
        let original = Architecture::Original(Original::new(Design::Final { blocks: 0 }));
        let original = Model::random(original, 0).unwrap();
        for model in [model(1), model(2), original.clone().with_mirror(false).unwrap(), original] {
            let (runner, probes) = (Runner::portable(&model), positions(8));
            for (planes, packed) in probes.iter().zip(runner.evaluate(&probes).unwrap()) {
                let cells = Array::new([1, PLANES, 8, 8], planes.cells().map(f32::from).collect());
                let [policy, value] = runner.backend.run_planes(&cells).unwrap();
                let logits: Vec<_> =
                    planes.legal_indices().map(|index| policy.values()[usize::from(index)]).collect();
                assert_eq!((logits, value.values()[0]), (packed.logits, packed.value));
            }
        }
    }

    #[test]
    fn another_network_is_told_apart() {
        assert!(max_error(&model(1), &Runner::portable(&model(2))).unwrap() > 1e-2);
    }

    #[test]
    fn features_by_bits_equal_features_by_tensors() {
        use chessmarro_model::features::{FEATURES, Inputs};
        let mut graph = model(0).bound_graph();
        graph.outer.policy = graph.inner.input;
        let sight = graph.sight;
        let probes = positions(400);
        let planes = Array::new(
            [probes.len(), PLANES, 8, 8],
            probes.iter().flat_map(Planes::cells).map(f32::from).collect(),
        );
        let [features, _] = Portable(graph).run_planes(&planes).unwrap();
        let inputs = Inputs::of(sight, probes.iter().map(|planes| &planes.0));
        let mut seen = [false; FEATURES];
        for (cell, &by_tensors) in features.values().iter().enumerate() {
            let (position, feature, square) = (cell / (64 * FEATURES), cell / 64 % FEATURES, cell % 64);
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
