//! The back ends against one another, on seeded random networks.

#[path = "../../model/tests/networks/mod.rs"]
mod networks;

use chessmarro_chess::Observation;
use chessmarro_infer::{BackendChoice, Evaluation, Kernel, RunOptions, Runner, probe};
use chessmarro_model::{Architecture, Design, Model, Original};
use chessmarro_network::Evaluate;
use chessmarro_network::Precision;
use chessmarro_torch_client::DeviceChoice;
use networks::{as_if_trained, random_lc0, random_tower};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

const ORACLE: BackendChoice = BackendChoice::Libtorch;

fn runner(model: &Model, backend: BackendChoice, precision: Precision, kernel: Option<Kernel>) -> Runner {
    let options = RunOptions {
        device: DeviceChoice::Cpu,
        backend: Some(backend),
        precision: Some(precision),
        kernel,
        is_repeatable: precision == Precision::Int8,
        ..RunOptions::default()
    };
    Runner::with(model, &options).unwrap()
}

fn answers(runner: &Runner, positions: &[Observation]) -> Vec<Evaluation> {
    let rated = |(observation, i): (&Observation, u16)| {
        observation
            .clone()
            .with_rating((i % 3 > 0).then_some(800 + 37 * i))
    };
    let observations: Vec<_> = positions.iter().zip(0..).map(rated).collect();
    runner.evaluations(&observations).unwrap()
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
    let positions = probe::observations(*batch_sizes.iter().max().unwrap());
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
fn every_kernel_runs_lc0s_networks() {
    for seed in 0..4 {
        check_every_kernel(&random_lc0(seed), &[37, 1, 3]);
    }
}

#[test]
fn every_kernel_runs_starter() {
    check_every_kernel(&Model::starter(), &[256, 1]);
}

#[test]
fn int16_keeps_starters_moves_on_every_kernel() {
    let model = Model::starter();
    let positions = probe::observations(200);
    let expected = answers(&runner(&model, ORACLE, Precision::Fp32, None), &positions);
    let best = |evaluation: &Evaluation| {
        let logits = &evaluation.logits;
        (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]))
    };
    for kernel in Kernel::available() {
        let native = runner(&model, BackendChoice::Native, Precision::Int16, Some(kernel));
        for size in [200, 1] {
            let found = answers(&native, &positions[..size]);
            let gap = largest_gap(&expected, &found);
            assert!((1e-4..0.02).contains(&gap), "{gap} on {kernel} at batch {size}");
            let changed = expected.iter().zip(&found).filter(|(a, b)| best(a) != best(b));
            assert!(changed.count() <= 1, "on {kernel}");
        }
    }
}

#[test]
fn integers_stay_near_floats_on_every_kernel() {
    let positions = probe::observations(21);
    for model in [1, 2, 3, 4].map(random_tower) {
        let expected = answers(&runner(&model, ORACLE, Precision::Fp32, None), &positions);
        let scale = expected
            .iter()
            .flat_map(|evaluation| &evaluation.logits)
            .fold(1f32, |most, logit| most.max(logit.abs()));
        let cases = |kernel| [(kernel, Precision::Int16, 5e-4), (kernel, Precision::Int8, 0.02)];
        for (kernel, precision, tolerance) in Kernel::available().into_iter().flat_map(cases) {
            let gap = largest_gap(
                &expected,
                &answers(
                    &runner(&model, BackendChoice::Native, precision, Some(kernel)),
                    &positions,
                ),
            );
            assert!(
                gap < tolerance * scale,
                "{gap} of {scale} in {precision} on {kernel}: {:?}",
                model.architecture()
            );
        }
    }
}

#[test]
fn a_finished_game_has_no_logits() {
    let mated = Observation::of(&chessmarro_chess::parse_fen("7k/6Q1/6K1/8/8/8/8/8 b - -").unwrap());
    for backend in [BackendChoice::Native, ORACLE] {
        assert!(
            answers(
                &runner(&random_tower(0), backend, Precision::Fp32, None),
                std::slice::from_ref(&mated)
            )[0]
            .logits
            .is_empty()
        );
    }
}
