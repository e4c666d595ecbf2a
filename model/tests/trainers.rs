//! The native trainer against PyTorch's autograd and optimisers. The build for Arm has no libtorch,
//! and holds each kernel against the portable one instead. With `CHESSMARRO_TEST_DEVICE=cuda`, libtorch
//! runs on the GPU, so the same tests check our CUDA kernels and graphs.

mod batches;
#[cfg(target_arch = "x86_64")]
mod libtorch;
mod networks;
mod setup;

use batches::batch;
use chessmarro_kernels::Kernel;
use chessmarro_model::{Architecture, Design, Model, Original, Tower};
use chessmarro_network::Precision;
use chessmarro_network::training::{OptimizerKind, Trainer};
use chessmarro_network::{Arrays, Evaluate};
use networks::{as_if_trained, random_lc0, random_tower};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use setup::{Setup, gradients, step, tower_with_every_part};

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.map(f32::abs).max_by(f32::total_cmp).unwrap()
}

/// The largest error, as a share of its tensor's largest value, and that tensor's name.
fn worst_error(expected: &Arrays, found: &Arrays) -> (f32, String) {
    assert!(expected.keys().eq(found.keys()));
    // A batch norm or a softmax cancels a bias, and the weight of a single input, and leaves only rounding.
    let gradients = expected.iter().filter(|(name, _)| name.ends_with("first_moment"));
    let floor = 0.01 * largest(gradients.flat_map(|(_, array)| array.values().iter().copied()));
    let errors = expected.iter().map(|(name, array)| {
        let gap = largest(
            array
                .values()
                .iter()
                .zip(found[name].values())
                .map(|(a, b)| a - b),
        );
        let size = largest(array.values().iter().copied());
        let may_cancel = name.contains(".bias.") || array.shape().get(1) == Some(&1);
        (
            gap / if may_cancel {
                size.max(floor)
            } else {
                size.max(1e-12)
            },
            name.clone(),
        )
    });
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// Where a ReLU's input is within rounding of zero, two right answers differ by that cell's whole gradient.
/// So a kernel may need several batches to meet one with no such cell. A mistake shows in all of them.
fn check_gradients(setup: &Setup, kernels: &[Kernel], positions: usize, shares: usize) {
    let mut left = kernels.to_vec();
    let mut failures = Vec::new();
    for seed in 0..6 {
        let batch = [batch(&setup.model, positions, seed)];
        let expected = gradients(setup.oracle(), &batch);
        left.retain(|&kernel| {
            let (error, name) = worst_error(&expected, &gradients(setup.native(kernel, shares), &batch));
            failures.push(format!("{kernel}: {name} is off by {error}"));
            error > 1e-4 || error.is_nan()
        });
        if left.is_empty() {
            return;
        }
    }
    panic!(
        "{failures:#?} with {:?} and {:?}",
        setup.model.architecture(),
        setup.settings
    );
}

fn original(design: Design) -> Model {
    as_if_trained(
        Architecture::Original(Original::new(design)),
        &mut Pcg64Mcg::seed_from_u64(1),
    )
}

#[test]
fn every_kernel_finds_the_gradients_of_odd_towers() {
    for seed in 0..16 {
        check_gradients(
            &Setup::of(random_tower(seed)),
            &Kernel::available(),
            3,
            1 + seed as usize % 4,
        );
    }
}

#[test]
fn every_kernel_finds_the_gradients_of_the_original_networks() {
    for design in [Design::Final { blocks: 1 }, Design::Plain { blocks: 1 }] {
        check_gradients(&Setup::of(original(design)), &Kernel::available(), 3, 2);
    }
}

#[test]
fn every_kernel_finds_the_gradients_of_lc0s_networks() {
    for seed in 0..4 {
        let mut setup = Setup::of(random_lc0(seed));
        check_gradients(&setup, &Kernel::available(), 3, 2);
        setup.settings.first_stage = 2;
        setup.settings.frozen_norms = true;
        check_gradients(&setup, &[Kernel::best()], 3, 2);
    }
}

#[test]
#[ignore = "slow: it has 80 million weights"]
fn the_widening_networks_have_the_right_gradients() {
    for value_head in [false, true] {
        check_gradients(
            &Setup::of(original(Design::Widening { value_head })),
            &[Kernel::best()],
            2,
            2,
        );
    }
}

#[test]
fn gradients_are_right_with_frozen_parts_and_accumulation() {
    for seed in 0..12 {
        let mut setup = Setup::of(match seed {
            5 => original(Design::Final { blocks: 2 }),
            _ => random_tower(100 + seed as u64),
        });
        setup.settings.first_stage = seed % 4;
        setup.settings.frozen_norms = seed % 3 != 0;
        setup.settings.micro_batch = 2 + seed % 5;
        check_gradients(&setup, &[Kernel::best()], 6, 2);
    }
}

#[test]
fn more_shares_than_are_added_at_once_give_the_right_gradients() {
    for shares in [9, 19] {
        check_gradients(&Setup::of(random_tower(1)), &[Kernel::best()], 21, shares);
    }
}

#[test]
fn a_share_of_many_slices_has_the_right_gradients() {
    let mut tower = Tower::new(1, 4);
    tower.board_channels = 8;
    check_gradients(
        &Setup::of(Model::random(Architecture::Tower(tower), 0).unwrap()),
        &[Kernel::best()],
        63,
        1,
    );
}

#[test]
fn twenty_steps_follow_the_oracle() {
    let cases = [
        (Precision::Fp32, 2e-3),
        (Precision::Bf16, 3e-2),
        (Precision::Fp16, 3e-2),
    ];
    for optimizer in [OptimizerKind::AdamW, OptimizerKind::Muon] {
        let mut setup = Setup::of(tower_with_every_part());
        setup.settings.optimizer = optimizer;
        setup.settings.clip_norm = 2.0;
        setup.settings.averaging = 5;
        let batches: Vec<_> = (0..4).map(|seed| batch(&setup.model, 16, seed)).collect();
        let steps = || (0..20).zip(batches.iter().cycle());
        let mut oracle = setup.oracle();
        let expected: Vec<_> = steps()
            .map(|(done, batch)| step(&mut oracle, batch, 5e-4, done))
            .collect();
        assert!(expected[16] < 0.9 * expected[0], "{expected:?}");
        let answers = oracle.evaluations(&batches[0].observations).unwrap();
        for (precision, tolerance) in cases {
            setup.settings.precision = precision;
            for kernel in Kernel::available() {
                let mut native = setup.native(kernel, 3);
                for ((done, batch), expected) in steps().zip(&expected) {
                    let loss = step(&mut native, batch, 5e-4, done);
                    let case = format!("{optimizer:?}, {precision}, {kernel}, step {done}");
                    assert!(
                        (loss / expected - 1.0).abs() < tolerance,
                        "{loss} for {expected}: {case}"
                    );
                }
                for (found, expected) in native
                    .evaluations(&batches[0].observations)
                    .unwrap()
                    .iter()
                    .zip(&answers)
                {
                    assert!(f64::from(found.value - expected.value).abs() < 10.0 * tolerance);
                }
            }
        }
    }
}

#[test]
fn a_run_goes_on_from_either_back_end() {
    let mut setup = Setup::of(tower_with_every_part());
    setup.settings.optimizer = OptimizerKind::Muon;
    setup.settings.averaging = 5;
    let batch = batch(&setup.model, 8, 0);
    let mut oracle = setup.oracle();
    let mut native = setup.native(Kernel::best(), 2);
    step(&mut oracle, &batch, 1e-3, 0);
    let state = oracle.state().unwrap();
    native.restore(&state).unwrap();
    assert_eq!(native.state().unwrap(), state);

    step(&mut native, &batch, 1e-3, 1);
    let state = native.state().unwrap();
    oracle.restore(&state).unwrap();
    assert_eq!(oracle.state().unwrap(), state);
    for done in 2..4 {
        assert!(
            (step(&mut native, &batch, 1e-3, done) / step(&mut oracle, &batch, 1e-3, done) - 1.0).abs()
                < 1e-3
        );
    }
}

#[test]
fn a_restored_trainer_takes_the_very_same_steps() {
    for (precision, first_stage) in [(Precision::Fp32, 0), (Precision::Bf16, 0), (Precision::Bf16, 2)] {
        let mut setup = Setup::of(tower_with_every_part());
        setup.settings.optimizer = OptimizerKind::Muon;
        setup.settings.precision = precision;
        setup.settings.first_stage = first_stage;
        setup.settings.frozen_norms = first_stage > 0;
        let mut first = setup.native(Kernel::best(), 5);
        step(&mut first, &batch(&setup.model, 13, 0), 1e-3, 0);
        let mut second = setup.native(Kernel::best(), 5);
        second.restore(&first.state().unwrap()).unwrap();
        // The first one has seen some of these positions, and kept their frozen outputs.
        let batch = batch(&setup.model, 21, 0);
        for trainer in [&mut first, &mut second] {
            step(trainer, &batch, 1e-3, 1);
        }
        assert!(first.state().unwrap() == second.state().unwrap());
    }
}

#[test]
fn a_gradient_that_overflows_changes_no_weight() {
    let mut setup = Setup::of(tower_with_every_part());
    setup.settings.frozen_norms = true;
    let mut broken = batch(&setup.model, 4, 0);
    broken.value[0] = f32::INFINITY;
    let mut trainer = setup.native(Kernel::best(), 2);
    assert!(!step(&mut trainer, &broken, 1e-3, 0).is_finite());
    assert!(&trainer.weights().unwrap() == setup.model.weights());
    assert!(step(&mut trainer, &batch(&setup.model, 4, 0), 1e-3, 1).is_finite());
    assert!(&trainer.weights().unwrap() != setup.model.weights());
}
