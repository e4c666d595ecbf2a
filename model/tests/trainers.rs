//! The native trainer against PyTorch's autograd and optimisers. A build without libtorch, such as the one
//! for Arm, holds each kernel against the portable one instead.

mod batches;
mod networks;

use std::sync::Arc;

use batches::batch;
use chessmarro_kernels::Kernel;
use chessmarro_model::{Architecture, Design, Model, Original, Tower};
use chessmarro_network::native::NativeTrainer;
use chessmarro_network::training::{OptimizerKind, Precision, Trainer, TrainerSettings, TrainingBatch};
use chessmarro_network::{Array, Arrays, Evaluate, Threads};
use networks::{as_if_trained, random_lc0, random_tower};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

/// So many shares of each batch, on however many threads rayon has.
struct Shares(usize);

impl Threads for Shares {
    fn count(&self) -> usize {
        self.0
    }

    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        rayon::join(first, second);
    }
}

struct Setup {
    model: Model,
    teacher: Option<Model>,
    settings: TrainerSettings,
}

impl Setup {
    fn of(model: Model) -> Self {
        let settings = TrainerSettings {
            precision: Precision::Fp32,
            micro_batch: 64,
            first_stage: 0,
            frozen_norms: false,
            value_weight: 0.5,
            teacher_weight: 0.75,
            averaging: 0,
            optimizer: OptimizerKind::AdamW,
            weight_decay: 0.05,
            clip_norm: 1e9,
        };
        Setup {
            model,
            teacher: None,
            settings,
        }
    }

    fn native(&self, kernel: Kernel, shares: usize) -> NativeTrainer {
        let teacher = self.teacher.as_ref().map(Model::folded_graph);
        let settings = self.settings.clone();
        let threads = Arc::new(Shares(shares));
        NativeTrainer::new(
            self.model.graph(),
            self.model.weights(),
            teacher.as_ref(),
            settings,
            kernel,
            threads,
        )
        .unwrap()
    }

    #[cfg(feature = "torch")]
    fn oracle(&self) -> impl Trainer + use<> {
        use chessmarro_model::torch::{Device, LibtorchTrainer};
        LibtorchTrainer::new(
            &self.model,
            self.teacher.as_ref(),
            self.settings.clone(),
            &Device::cpu(),
            None,
        )
        .unwrap()
    }

    #[cfg(not(feature = "torch"))]
    fn oracle(&self) -> impl Trainer + use<> {
        self.native(Kernel::available()[0], 1)
    }
}

/// Returns the loss.
fn step(trainer: &mut impl Trainer, batch: &TrainingBatch, rate: f64, steps_done: u64) -> f64 {
    let staged = trainer.stager()(batch.clone()).unwrap();
    trainer.step(&staged, rate, steps_done).unwrap();
    trainer.take_loss().unwrap()
}

/// The loss, the running statistics, and each gradient: after one step, AdamW's first moment is a tenth of it.
fn first_step(mut trainer: impl Trainer, batch: &TrainingBatch) -> Arrays {
    let loss = step(&mut trainer, batch, 0.0, 0);
    let mut state = trainer.state().unwrap();
    state.retain(|name, _| name.ends_with("first_moment") || name.contains("running"));
    state.insert("loss".to_owned(), Array::new([], vec![loss as f32]));
    state
}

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
        let batch = batch(&setup.model, positions, seed);
        let expected = first_step(setup.oracle(), &batch);
        left.retain(|&kernel| {
            let (error, name) = worst_error(&expected, &first_step(setup.native(kernel, shares), &batch));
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

fn tower_with_every_part() -> Model {
    let mut tower = Tower::new(2, 32);
    tower.stem_channels = 40;
    tower.gate_channels = 8;
    tower.attention_heads = 2;
    tower.board_channels = 24;
    tower.head_channels = 48;
    tower.rating = 1_500;
    tower.soft_policy = true;
    tower.move_values = true;
    tower.outcomes = true;
    Model::random(Architecture::Tower(tower), 3).unwrap()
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
        setup.teacher = Some(random_tower(seed));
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
fn gradients_are_right_with_frozen_parts_teachers_and_accumulation() {
    for seed in 0..12 {
        let mut setup = Setup::of(match seed {
            5 => original(Design::Final { blocks: 2 }),
            _ => random_tower(100 + seed as u64),
        });
        setup.settings.first_stage = seed % 4;
        setup.settings.frozen_norms = seed % 3 != 0;
        setup.settings.micro_batch = 2 + seed % 5;
        setup.teacher = (seed % 2 == 0).then(|| random_tower(200 + seed as u64));
        check_gradients(&setup, &[Kernel::best()], 6, 2);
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
