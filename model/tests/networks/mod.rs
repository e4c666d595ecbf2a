//! Seeded random networks.

use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::Array;
use chessmarro_network::graph::Role;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// A new network's biases and statistics are all alike, which would hide a mistake in them.
pub fn as_if_trained(architecture: Architecture, rng: &mut Pcg64Mcg) -> Model {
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

/// Each bit of the seed chooses a part.
pub fn random_lc0(seed: u64) -> Model {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let sizes = serde_json::json!({
        "blocks": 2,
        "channels": rng.random_range(5..40),
        "gate_channels": (seed & 1) * 5,
        "policy_planes": seed & 2,
        "value_planes": 3,
        "value_width": 20,
        "outcomes": seed & 1 == 1,
    });
    as_if_trained(
        Architecture::Lc0(serde_json::from_value(sizes).unwrap()),
        &mut rng,
    )
}

pub fn random_tower(seed: u64) -> Model {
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
    tower.soft_policy = size(1) > 0;
    tower.move_values = size(1) > 0;
    tower.reply = seed.is_multiple_of(2);
    if seed.is_multiple_of(3) {
        tower.line_channels = 64 + size(90);
        tower.stem_squares = true;
        tower.features = 112 - size(31);
    }
    tower.attention_heads = heads;
    if seed % 2 == 1 {
        let sets = if tower.rating > 0 {
            "all"
        } else {
            "moves castling clock"
        };
        tower.inputs = sets.parse().unwrap();
    }
    as_if_trained(Architecture::Tower(tower), &mut rng)
}
