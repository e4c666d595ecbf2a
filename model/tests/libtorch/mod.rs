//! What only libtorch does: 16-bit products, loss scaling and, on a GPU, our kernels and graphs.

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_kernels::Kernel;
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::Precision;
use chessmarro_network::training::{OptimizerKind, Trainer, state_names};
use chessmarro_network::{Arrays, Evaluate};
use chessmarro_torch_client::{Device, Inference, train_briefly};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use shakmaty::CastlingMode;
use shakmaty::fen::Fen;

use crate::batches::{batch, batch_of, observations};
use crate::networks::{as_if_trained, random_lc0};
use crate::setup::{Setup, device, gradients, step, tower_with_every_part};

/// With 218 legal moves, it makes its batch wider than any that is captured.
fn crowded() -> Observation {
    let fen: Fen = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
        .parse()
        .unwrap();
    Game::new(fen.into_position(CastlingMode::Standard).unwrap()).observation()
}

fn attentive(channels: usize, heads: usize) -> Model {
    let mut tower = Tower::new(1, channels);
    tower.attention_heads = heads;
    tower.stem_channels = 24;
    tower.rating = 1_500;
    tower.inputs = "all".parse().unwrap();
    as_if_trained(
        Architecture::Tower(tower),
        &mut Pcg64Mcg::seed_from_u64(channels as u64),
    )
}

/// The largest error of a tensor, as a share of its length, and that tensor's name.
fn worst_distance(expected: &Arrays, found: &Arrays) -> (f32, String) {
    let length =
        |values: &mut dyn Iterator<Item = f32>| values.map(|value| value * value).sum::<f32>().sqrt();
    // A softmax or a norm cancels these, and leaves only rounding.
    let cancels = |name: &str| name.contains("key.bias") || name.contains("value.bias");
    let errors = expected
        .iter()
        .filter(|(name, _)| !cancels(name))
        .map(|(name, array)| {
            let pairs = array.values().iter().zip(found[name].values());
            let gap = length(&mut pairs.map(|(expected, found)| expected - found));
            (
                gap / length(&mut array.values().iter().copied()).max(1e-12),
                name.clone(),
            )
        });
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// Rounding opens and shuts some ReLUs, which is most of the error that is allowed. A wrong term is far larger.
#[test]
fn gradients_are_right_in_every_precision_and_for_every_size_of_head() {
    // A GPU's blocks should each get several positions.
    let positions = if device().is_cuda() { 300 } else { 6 };
    for (channels, heads) in [(32, 2), (48, 4), (96, 2)] {
        let mut setup = Setup::of(attentive(channels, heads));
        let batches: Vec<_> = (0..5).map(|seed| batch(&setup.model, positions, seed)).collect();
        let expected = gradients(setup.native(Kernel::best(), 2), &batches);
        for (precision, tolerance) in [
            (Precision::Fp32, 0.01),
            (Precision::Fp16, 0.1),
            (Precision::Bf16, 0.25),
        ] {
            setup.settings.precision = precision;
            let (error, name) = worst_distance(&expected, &gradients(setup.oracle(), &batches));
            println!("{channels} channels, {heads} heads, {precision}: {name} is off by {error}");
            assert!(error < tolerance);
        }
    }
}

#[test]
fn a_batch_of_another_shape_may_come_between_the_usual_ones() {
    let mut setup = Setup::of(attentive(32, 2));
    setup.settings.micro_batch = 5;
    let mut batches: Vec<_> = (0..7).map(|seed| batch(&setup.model, 8, seed)).collect();
    let mut wide = batches[0].observations.clone();
    wide[3] = crowded();
    batches[4] = batch_of(&setup.model, wide, &mut Pcg64Mcg::seed_from_u64(0));
    batches[5] = batch(&setup.model, 3, 0);
    let expected = gradients(setup.native(Kernel::best(), 2), &batches);
    let (error, name) = worst_distance(&expected, &gradients(setup.oracle(), &batches));
    assert!(error < 0.01, "{name} is off by {error}");
}

#[test]
fn muon_takes_kernels_of_several_shapes() {
    let mut setup = Setup::of(random_lc0(1));
    setup.settings.optimizer = OptimizerKind::Muon;
    let batch = batch(&setup.model, 8, 0);
    let mut native = setup.native(Kernel::best(), 2);
    let mut libtorch = setup.oracle();
    let losses = (0..6).map(|done| {
        (
            step(&mut native, &batch, 1e-3, done),
            step(&mut libtorch, &batch, 1e-3, done),
        )
    });
    let losses: Vec<_> = losses.collect();
    assert!(losses[5].0 < 0.95 * losses[0].0, "{losses:?}");
    assert!(
        losses
            .iter()
            .all(|(expected, found)| (found / expected - 1.0).abs() < 2e-3),
        "{losses:?}"
    );
}

#[test]
fn fp16_follows_fp32_across_a_resume_in_each_direction() {
    let mut setup = Setup::of(attentive(32, 2));
    setup.settings.optimizer = OptimizerKind::Muon;
    let batch = batch(&setup.model, 8, 0);
    let mut unbroken = setup.native(Kernel::best(), 2);
    let mut state = unbroken.state().unwrap();
    for (first, precision, scale) in [
        (0, Precision::Fp16, 4_096.0),
        (5, Precision::Fp32, 1.0),
        (10, Precision::Fp16, 4_096.0),
    ] {
        setup.settings.precision = precision;
        let mut resumed = setup.oracle();
        resumed.restore(&state).unwrap();
        for done in first..first + 5 {
            let expected = step(&mut unbroken, &batch, 3e-4, done);
            let found = step(&mut resumed, &batch, 3e-4, done);
            assert!(
                (found / expected - 1.0).abs() < 0.01,
                "{found} for {expected} at step {done}"
            );
        }
        state = resumed.state().unwrap();
        assert_eq!(state[state_names::LOSS_SCALE].values(), [scale]);
    }
}

#[test]
fn a_step_that_overflows_is_skipped_and_counted() {
    let mut setup = Setup::of(attentive(32, 2));
    setup.settings.precision = Precision::Fp16;
    let sound = batch(&setup.model, 4, 0);
    let mut huge = sound.clone();
    huge.value[0] = 1e6;
    let mut trainer = setup.oracle();
    for (done, batch) in (0..).zip([&sound, &sound, &huge, &sound, &huge]) {
        let before = trainer.weights().unwrap();
        step(&mut trainer, batch, 1e-3, done);
        assert_eq!(
            before["squares"] == trainer.weights().unwrap()["squares"],
            std::ptr::eq(batch, &huge)
        );
    }
    let state = trainer.state().unwrap();
    assert_eq!(state[state_names::STEPS].values(), [3.0]);
    assert_eq!(state[state_names::LOSS_SCALE].values(), [1_024.0]);
    assert_eq!(trainer.slowdown(), None);
}

/// A value near 1 rounds to 1 in bf16, where tanh is flat.
#[test]
fn a_saturated_value_still_learns_in_bf16() {
    let model = attentive(32, 2);
    let mut weights = model.weights().clone();
    weights.insert(
        "value.out.bias".to_owned(),
        chessmarro_network::Array::new([1], vec![5.0]),
    );
    let mut setup = Setup::of(Model::new(model.architecture().clone(), weights, Default::default()).unwrap());
    let batches = [batch(&setup.model, 6, 0)];
    let [first_moment, _] = state_names::moments("value.out.bias");
    let expected = gradients(setup.native(Kernel::best(), 2), &batches)[&first_moment].values()[0];
    setup.settings.precision = Precision::Bf16;
    let found = gradients(setup.oracle(), &batches)[&first_moment].values()[0];
    assert!((found / expected - 1.0).abs() < 0.2, "{found} for {expected}");
}

#[test]
fn inference_is_right_for_batches_of_every_size_however_often_they_come() {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let large = if device().is_cuda() { 1_100 } else { 12 };
    for model in [attentive(48, 4), tower_with_every_part(), random_lc0(1)] {
        let native = Setup::of(model.clone()).native(Kernel::best(), 2);
        for (precision, tolerance) in [
            (Precision::Fp32, 1e-4),
            (Precision::Fp16, 0.02),
            (Precision::Bf16, 0.15),
        ] {
            let inference = Inference::new(model.folded_graph(), &device(), precision).unwrap();
            for (round, size) in [1, 8, 3, 5, 7, 9, large, 2].into_iter().enumerate() {
                let mut positions = observations(size, &mut rng);
                if round == 4 {
                    positions[2] = crowded();
                }
                let expected = native.evaluations(&positions).unwrap();
                for (expected, found) in expected.iter().zip(inference.evaluations(&positions).unwrap()) {
                    assert_eq!(expected.logits.len(), found.logits.len());
                    let size = expected
                        .logits
                        .iter()
                        .fold(1f32, |size, logit| size.max(logit.abs()));
                    let logits = expected.logits.iter().zip(&found.logits);
                    for (expected, found) in logits.chain([(&expected.value, &found.value)]) {
                        assert!(
                            (expected - found).abs() < tolerance * size,
                            "{found} for {expected} in {precision}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn the_trial_of_training_passes_in_every_precision() {
    let model = Model::random(
        Architecture::Tower(Tower {
            attention_heads: 2,
            ..Tower::new(1, 32)
        }),
        0,
    )
    .unwrap();
    for precision in [Precision::Fp32, Precision::Bf16, Precision::Fp16] {
        let device = Device {
            precision,
            ..device()
        };
        assert_eq!(
            train_briefly(model.graph(), model.weights(), &device).unwrap(),
            None
        );
    }
}
