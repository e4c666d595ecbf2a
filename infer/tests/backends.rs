//! The back ends against one another, on seeded random networks.

use chessmarro_chess::encoding::Planes;
use chessmarro_infer::{BackendChoice, Evaluation, Kernel, Precision, RunOptions, Runner, probe};
use chessmarro_model::{Architecture, Design, DeviceChoice, Model, Original, Tower};
use chessmarro_network::Array;
use chessmarro_network::graph::Role;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

const ORACLE: BackendChoice = if cfg!(feature = "torch") {
    BackendChoice::Libtorch
} else {
    BackendChoice::Reference
};

/// A new network's biases and statistics are all alike, which would hide a mistake in them.
fn as_if_trained(architecture: Architecture, rng: &mut Pcg64Mcg) -> Model {
    let model = Model::random(architecture.clone(), rng.random()).unwrap();
    let mut weights = model.weights().clone();
    for weight in model
        .graph()
        .weights()
        .filter(|weight| matches!(weight.role, Role::Offset | Role::Statistic))
    {
        let values = weights[&weight.name]
            .values()
            .iter()
            .map(|value| 1.5 * value + rng.random_range(-0.4..0.4));
        weights.insert(
            weight.name.clone(),
            Array::new(weight.shape.clone(), values.collect()),
        );
    }
    Model::new(architecture, weights, Default::default()).unwrap()
}

fn random_tower(seed: u64) -> Model {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let heads = rng.random_range(0..4);
    let mut tower = Tower::new(rng.random_range(0..5), heads.max(1) * rng.random_range(1..38));
    let mut size = |most: usize| {
        if rng.random() {
            rng.random_range(1..=most)
        } else {
            0
        }
    };
    tower.stem_channels = size(150);
    tower.gate_channels = size(20);
    tower.board_channels = size(90);
    tower.bottleneck_channels = size(tower.channels);
    tower.head_channels = size(70);
    tower.policy_channels = 1 + size(50);
    tower.features = 80 - size(68);
    tower.rating = size(2_500) as u16;
    tower.outcomes = size(1) > 0;
    tower.attention_heads = heads;
    as_if_trained(Architecture::Tower(tower), &mut rng)
}

fn runner(model: &Model, backend: BackendChoice, precision: Precision, kernel: Option<Kernel>) -> Runner {
    let mut options = RunOptions::default();
    options.device = DeviceChoice::Cpu;
    options.backend = Some(backend);
    options.precision = Some(precision);
    options.kernel = kernel;
    Runner::with(model, &options).unwrap()
}

fn answers(runner: &Runner, positions: &[Planes]) -> Vec<Evaluation> {
    let ratings: Vec<_> = (0..positions.len() as u16)
        .map(|i| (i % 3 > 0).then_some(800 + 37 * i))
        .collect();
    runner.evaluate_rated(positions, &ratings).unwrap()
}

fn largest_gap(expected: &[Evaluation], found: &[Evaluation]) -> f32 {
    let gaps = expected.iter().zip(found).flat_map(|(expected, found)| {
        assert_eq!(expected.logits.len(), found.logits.len());
        expected
            .logits
            .iter()
            .zip(&found.logits)
            .chain([(&expected.value, &found.value)])
            .map(|(a, b)| (a - b).abs())
    });
    gaps.fold(0.0, f32::max)
}

fn check_every_kernel(model: &Model, batch_sizes: &[usize]) {
    let positions = probe::positions(*batch_sizes.iter().max().unwrap());
    let expected = answers(&runner(model, ORACLE, Precision::Fp32, None), &positions);
    for kernel in Kernel::available() {
        let native = runner(model, BackendChoice::Native, Precision::Fp32, Some(kernel));
        for &size in batch_sizes {
            let gap = largest_gap(&expected, &answers(&native, &positions[..size]));
            assert!(
                gap < 1e-4,
                "{gap} on {kernel} at batch {size}: {:?}",
                model.architecture()
            );
        }
    }
}

#[test]
fn every_kernel_runs_odd_towers() {
    for seed in 0..40 {
        check_every_kernel(&random_tower(seed), &[37, 1, 2, 3, 5 + seed as usize % 14]);
    }
}

#[test]
fn every_kernel_runs_the_original_designs() {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let designs = [
        Design::Final { blocks: 2 },
        Design::Plain { blocks: 1 },
        Design::Widening { value_head: false },
    ];
    for design in designs {
        check_every_kernel(
            &as_if_trained(Architecture::Original(Original::new(design)), &mut rng),
            &[9, 1, 3],
        );
    }
}

#[test]
fn every_kernel_runs_starter() {
    check_every_kernel(&Model::starter(), &[256, 1]);
}

#[test]
fn bytes_stay_near_floats_on_every_kernel() {
    let positions = probe::positions(21);
    for model in [1, 2, 3, 4].map(random_tower) {
        let expected = answers(&runner(&model, ORACLE, Precision::Fp32, None), &positions);
        let scale = expected
            .iter()
            .flat_map(|evaluation| &evaluation.logits)
            .fold(1f32, |most, logit| most.max(logit.abs()));
        for kernel in Kernel::available() {
            let gap = largest_gap(
                &expected,
                &answers(
                    &runner(&model, BackendChoice::Native, Precision::Int8, Some(kernel)),
                    &positions,
                ),
            );
            assert!(
                gap < 0.02 * scale,
                "{gap} of {scale} on {kernel}: {:?}",
                model.architecture()
            );
        }
    }
}

#[test]
fn a_finished_game_has_no_logits() {
    let mated = Planes::of(&chessmarro_chess::parse_fen("7k/6Q1/6K1/8/8/8/8/8 b - -").unwrap());
    for backend in [BackendChoice::Native, ORACLE] {
        assert!(
            answers(
                &runner(&random_tower(0), backend, Precision::Fp32, None),
                &[mated]
            )[0]
            .logits
            .is_empty()
        );
    }
}
