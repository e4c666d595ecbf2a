//! Seeded random batches.

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_model::Model;
use chessmarro_network::graph::Head;
use chessmarro_network::training::{BatchSpec, PackedPositions, TrainingBatch};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use shakmaty::{ByColor, Position};

/// Positions after some random moves.
pub fn observations(count: usize, rng: &mut Pcg64Mcg) -> Vec<Observation> {
    let mut observations = Vec::new();
    for _ in 0..count {
        let mut game = Game::default();
        for _ in 0..rng.random_range(0..80) {
            if let Some(&chosen) = game.position().legal_moves().choose(rng) {
                game.play(chosen);
            }
        }
        let rating: u16 = rng.random_range(600..2_800);
        game.players.ratings = ByColor::new_with(|_| Some(rating));
        game.players.clocks = ByColor::new_with(|_| Some((rating % 300).into()));
        observations.push(game.observation());
    }
    observations
}

/// Every position has a weight of its own, and some have no value or no move to learn.
pub fn batch(model: &Model, count: usize, seed: u64) -> TrainingBatch {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    batch_of(model, observations(count, &mut rng), &mut rng)
}

pub fn batch_of(model: &Model, observations: Vec<Observation>, rng: &mut Pcg64Mcg) -> TrainingBatch {
    let count = observations.len();
    let spec = BatchSpec::of(model.graph());
    let positions = PackedPositions::of(&observations, &spec);
    let width = positions.width;
    let mut policy = vec![0.0; count * width];
    let mut move_values = vec![0.0; 2 * count * width];
    let mut value = Vec::new();
    let mut outcomes = vec![0.0; 3 * count];
    for i in 0..count {
        let weight = rng.random_range(0.5..2.0);
        let moves = positions.inputs.legal_logits(i).len();
        for share in [0.7, 0.2, 0.1].into_iter().filter(|_| moves > 0 && i % 5 != 4) {
            let slot = rng.random_range(0..moves);
            policy[i * width + slot] += weight * share;
            move_values[2 * i * width + slot] = rng.random_range(-1.0..1.0);
            move_values[(2 * i + 1) * width + slot] = weight;
        }
        let value_weight = if i % 4 == 2 { 0.0 } else { weight };
        value.extend([rng.random_range(-1.0..1.0), value_weight]);
        outcomes[3 * i + rng.random_range(0..3)] = value_weight;
    }
    let policy_weight: f32 = policy.iter().sum();
    let value_weight: f32 = value.iter().skip(1).step_by(2).sum();
    TrainingBatch {
        observations,
        positions,
        policy,
        value,
        move_values: spec.has_head(Head::MoveValues).then_some(move_values),
        outcomes: spec.has_head(Head::Outcomes).then_some(outcomes),
        reply: spec.has_head(Head::Reply).then(|| {
            (0..128 * count)
                .map(|cell| 0.2 * f32::from(cell % 71 == 3))
                .collect()
        }),
        weights: [policy_weight.into(), value_weight.into(), count as f64],
    }
}
