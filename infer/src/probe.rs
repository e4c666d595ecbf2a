//! Compares two ways of running one network.

use chessmarro_data::encoding::{PLANES, POLICY_SIZE, Planes};
use chessmarro_data::loader::Batch;
use chessmarro_data::{Dataset, Input, prepare};
use chessmarro_model::{Array, Model};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use shakmaty::{Chess, Position};

use crate::backend::reference::Reference;
use crate::backend::{BackendChoice, Evaluation, Options, Outputs, Runner};
use crate::error::{Error, Result};

pub(crate) const PROBES: usize = 64;
/// Odd, so that the colours alternate.
const PLIES_APART: usize = 5;

/// Positions from all through some random games, the same on every call.
pub fn positions(count: usize) -> Vec<Planes> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut position = Chess::new();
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

/// Positions from real play: some to fit rounding to, and others to measure it on.
pub(crate) struct Samples {
    pub calibration: Vec<Planes>,
    pub check: Vec<Planes>,
}

impl Samples {
    /// From a dataset, or else from engine games. A large network gets fewer, to keep the wait short.
    pub fn of(dataset: Option<&Dataset>, model: &Model) -> Result<Self> {
        const FEWEST: usize = 64;
        let wanted = if model.parameters() > 3_000_000 {
            384
        } else {
            1_536
        };
        let rows = match dataset {
            Some(dataset) => dataset.sample(wanted)?,
            None => {
                let games = Input::Bytes(include_bytes!("../../sample/test-games.pgn.zst").to_vec());
                let (rows, _) = prepare::read(&[games], &Default::default())?;
                let apart = (rows.len() / wanted).saturating_sub(1) | 1;
                rows.into_iter().step_by(apart).take(wanted).collect()
            }
        };
        if rows.len() < FEWEST {
            return Err(Error::FewPositions(FEWEST));
        }
        let mut samples = Samples {
            calibration: Vec::new(),
            check: Vec::new(),
        };
        for (number, planes) in Batch::of_rows(&rows)?.planes.into_iter().enumerate() {
            if number % 3 == 0 {
                &mut samples.calibration
            } else {
                &mut samples.check
            }
            .push(planes);
        }
        Ok(samples)
    }
}

/// The positions as an export takes them.
pub(crate) fn cells(positions: &[Planes]) -> Array {
    Array::new(
        [positions.len(), PLANES, 8, 8],
        positions.iter().flat_map(Planes::cells).map(f32::from).collect(),
    )
}

/// How far some outputs are from the model's own. One that is not finite is infinitely far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub largest: f32,
    /// Among the values and the legal moves' logits.
    pub largest_legal: f32,
    /// The size of the model's own outputs.
    pub scale: f32,
    pub same_best_move: f64,
}

fn largest_gap<'a>(
    expected: impl IntoIterator<Item = &'a f32>,
    found: impl IntoIterator<Item = &'a f32>,
) -> f32 {
    let gaps = expected
        .into_iter()
        .zip(found)
        .map(|(expected, found)| (expected - found).abs());
    gaps.fold(0.0, |largest, gap| {
        if gap.is_finite() {
            gap.max(largest)
        } else {
            f32::INFINITY
        }
    })
}

impl Difference {
    pub fn between(expected: &[Evaluation], found: &[Evaluation]) -> Self {
        fn numbers(evaluations: &[Evaluation]) -> impl Iterator<Item = &f32> {
            evaluations
                .iter()
                .flat_map(|evaluation| evaluation.logits.iter().chain([&evaluation.value]))
        }
        let largest = largest_gap(numbers(expected), numbers(found));
        let same = expected
            .iter()
            .zip(found)
            .filter(|(expected, found)| expected.best() == found.best());
        Difference {
            largest,
            largest_legal: largest,
            scale: numbers(expected).fold(1.0, |scale, number| number.abs().max(scale)),
            same_best_move: same.count() as f64 / expected.len() as f64,
        }
    }
}

/// Compares `run` with the model as it was trained, run by the reference back end with nothing folded.
pub(crate) fn compare(
    model: &Model,
    positions: &[Planes],
    run: impl FnOnce(&Array) -> Result<Outputs>,
) -> Result<Difference> {
    let planes = cells(positions);
    let expected = Reference(model.bound_graph()).run_planes(&planes)?;
    let found = run(&planes)?;
    if expected
        .iter()
        .zip(&found)
        .any(|(expected, found)| expected.shape() != found.shape())
    {
        return Err(Error::BadExport("an output has another shape".to_owned()));
    }
    let legal = |[policy, values]: &Outputs| -> Vec<_> {
        let rows = positions
            .iter()
            .zip(policy.values().chunks(POLICY_SIZE))
            .zip(values.values());
        rows.map(|((planes, all), &value)| Evaluation {
            logits: planes
                .legal_indices()
                .map(|index| all[usize::from(index)])
                .collect(),
            value,
        })
        .collect()
    };
    let difference = Difference::between(&legal(&expected), &legal(&found));
    Ok(Difference {
        largest: difference
            .largest
            .max(largest_gap(expected[0].values(), found[0].values())),
        ..difference
    })
}

/// The largest difference between a runner's outputs and the plain CPU computation of them.
pub fn max_error(model: &Model, runner: &Runner) -> Result<f32> {
    let probes = positions(PROBES);
    let whole = runner
        .backend
        .run_planes(&cells(&probes))
        .map(|outputs| compare(model, &probes, |_| outputs));
    let legal = Difference::between(&reference(model)?.evaluate(&probes)?, &runner.evaluate(&probes)?);
    Ok(whole
        .transpose()?
        .map_or(legal.largest, |whole| whole.largest.max(legal.largest)))
}

fn reference(model: &Model) -> Result<Runner> {
    Runner::with(
        model,
        &Options {
            backend: Some(BackendChoice::Reference),
            ..Options::default()
        },
    )
}

#[cfg(test)]
mod tests {
    use chessmarro_model::{Architecture, Tower};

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
        tower.features = 80 - 7 * seed as usize;
        Model::random(Architecture::Tower(tower), seed).unwrap()
    }

    #[test]
    #[cfg(feature = "torch")]
    fn libtorch_agrees_on_odd_architectures() {
        let device = chessmarro_model::DeviceChoice::Cpu;
        let backend = Some(BackendChoice::Libtorch);
        for model in (0..9).map(model) {
            let runner = Runner::with(
                &model,
                &Options {
                    device,
                    backend,
                    ..Options::default()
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
            for (planes, packed) in probes.iter().zip(runner.evaluate(&probes).unwrap()) {
                let cells = Array::new([1, PLANES, 8, 8], planes.cells().map(f32::from).collect());
                let [policy, value] = runner.backend.run_planes(&cells).unwrap().unwrap();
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
        use chessmarro_model::features::{FEATURES, Inputs};
        let mut graph = model(0).bound_graph();
        graph.outer.policy = graph.inner.input;
        let sight = graph.sight;
        let probes = positions(400);
        let planes = Array::new(
            [probes.len(), PLANES, 8, 8],
            probes.iter().flat_map(Planes::cells).map(f32::from).collect(),
        );
        let [features, _] = Reference(graph).run_planes(&planes).unwrap();
        let inputs = Inputs::of(sight, probes.iter().map(|planes| &planes.0));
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
