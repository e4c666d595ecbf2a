//! Turns a network's logits into a node's edges.

use chessmarro_chess::encoding::{Planes, policy_index};
use chessmarro_network::Evaluation;
use rand::Rng;
use rand_distr::Gamma;
use shakmaty::uci::UciMove;
use shakmaty::{Move, Role};

use super::tree::Edge;

/// A policy that imitates people is too sure of itself to guide a search; this flattens it.
pub(super) const SEARCH_TEMPERATURE: f32 = 1.3;
/// AlphaZero's value for chess.
const NOISE_CONCENTRATION: f32 = 0.3;

/// The four promotions share one logit. The queen's keeps all of it, and so ranks where the bare
/// policy puts it.
fn odds_of_promotion(played: Move) -> f32 {
    match played.promotion() {
        None | Some(Role::Queen) => 1.0,
        Some(Role::Knight) => 0.07,
        Some(Role::Rook) => 0.05,
        Some(_) => 0.02,
    }
}

pub(super) fn edges(
    moves: &[Move],
    planes: &Planes,
    evaluation: &Evaluation,
    temperature: f32,
) -> Box<[Edge]> {
    let logit = |played: Move| {
        let index = policy_index(UciMove::from_standard(played)).expect("a legal move has an index");
        evaluation.logits[planes.legal_moves_before(index)]
    };
    let mut edges: Box<[_]> = moves
        .iter()
        .map(|&played| Edge::new(played, logit(played)))
        .collect();
    let highest = edges.iter().map(|edge| edge.prior).fold(f32::MIN, f32::max);
    for edge in &mut edges {
        edge.prior = ((edge.prior - highest) / temperature).exp() * odds_of_promotion(edge.played);
    }
    let total: f32 = edges.iter().map(|edge| edge.prior).sum();
    for edge in &mut edges {
        edge.prior /= total;
    }
    edges
}

/// Makes `share` of the priors Dirichlet noise, so that self-play tries moves that the network would not.
pub(super) fn add_noise(edges: &mut [Edge], share: f32, rng: &mut impl Rng) {
    let gamma = Gamma::new(NOISE_CONCENTRATION, 1.0).expect("both are positive");
    let noise: Vec<f32> = edges
        .iter()
        .map(|_| rng.sample(gamma) + f32::MIN_POSITIVE)
        .collect();
    let total: f32 = noise.iter().sum();
    for (edge, noise) in edges.iter_mut().zip(noise) {
        edge.prior += share * (noise / total - edge.prior);
    }
}
