//! Fits a re-ranker to the moves that were played, with Adam.

use chessmarro_chess::Observation;
use chessmarro_network::Evaluation;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::reranker::Reranker;
use super::scout::{Candidate, Scout};

const BATCH_SIZE: usize = 256;
const BETAS: [f32; 2] = [0.9, 0.99];
const EPSILON: f32 = 1e-6;

/// A position to fit on.
#[derive(Clone, Debug)]
pub struct Example {
    /// Each with its share of the target.
    candidates: Vec<(Candidate, f32)>,
    /// The network's share for all other moves.
    others: f32,
}

impl Example {
    /// `evaluation` is the network's answer to `observation`, and `target` has places among its logits, with shares
    /// that add up to 1.
    pub fn new(
        scout: &mut Scout,
        observation: &Observation,
        assumed_rating: Option<u16>,
        evaluation: &Evaluation,
        target: &[(usize, f32)],
    ) -> Self {
        let candidates = scout.candidates(observation, assumed_rating, evaluation);
        let with_target = |candidate: &Candidate| {
            let shares = target.iter().filter(|&&(slot, _)| slot == candidate.slot);
            (*candidate, shares.map(|(_, share)| share).sum())
        };
        let theirs: f32 = candidates.iter().map(|candidate| candidate.log_share.exp()).sum();
        Example {
            candidates: candidates.iter().map(with_target).collect(),
            others: (1.0 - theirs).max(0.0),
        }
    }
}

impl Reranker {
    /// How much it raises the example's log-loss. The gradient of that is added to `gradient`.
    fn added_loss(&self, example: &Example, gradient: Option<&mut [f32]>) -> f32 {
        let passes: Vec<_> = example
            .candidates
            .iter()
            .map(|(candidate, _)| self.forward(candidate))
            .collect();
        let moves = || example.candidates.iter().zip(&passes);
        let odds = |candidate: &Candidate, term: f32| (candidate.log_share + term).exp();
        let total = example.others
            + moves()
                .map(|((candidate, _), pass)| odds(candidate, pass.term))
                .sum::<f32>();
        if let Some(gradient) = gradient {
            for ((candidate, target), pass) in moves() {
                self.backward(
                    candidate,
                    pass,
                    odds(candidate, pass.term) / total - target,
                    gradient,
                );
            }
        }
        total.ln() - moves().map(|((_, target), pass)| target * pass.term).sum::<f32>()
    }

    /// How much it lowers the examples' mean log-loss.
    pub fn gain(&self, examples: &[Example]) -> f64 {
        let added: f64 = examples
            .iter()
            .map(|example| f64::from(self.added_loss(example, None)))
            .sum();
        -added / examples.len().max(1) as f64
    }

    /// After so many passes over the examples, in which the learning rate falls from `peak_rate` to 0.
    #[must_use]
    pub fn fitted(mut self, examples: &[Example], passes: usize, peak_rate: f32) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(0);
        let mut order: Vec<_> = (0..passes).flat_map(|_| examples).collect();
        order.shuffle(&mut rng);
        let steps = order.len().div_ceil(BATCH_SIZE) as f32;
        let mut gradient = vec![0.0; self.weights().len()];
        let mut moments = vec![[0.0f32; 2]; gradient.len()];
        for (step, batch) in (1..).zip(order.chunks(BATCH_SIZE)) {
            for example in batch {
                self.added_loss(example, Some(&mut gradient));
            }
            let corrections = BETAS.map(|beta| 1.0 - beta.powi(step));
            let rate = peak_rate * (1.0 - (step - 1) as f32 / steps) * (step as f32 / 20.0).min(1.0);
            let cells = self.weights_mut().iter_mut().zip(&mut gradient).zip(&mut moments);
            for ((weight, gradient), [first, second]) in cells {
                // The tiny term keeps the moments of an unused row from becoming denormal, and slow.
                let slope = std::mem::take(gradient) / BATCH_SIZE as f32 + 1e-15;
                *first += (1.0 - BETAS[0]) * (slope - *first);
                *second += (1.0 - BETAS[1]) * (slope * slope - *second);
                *weight -= rate * *first / corrections[0] / ((*second / corrections[1]).sqrt() + EPSILON);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_games::random_games;

    /// A network with no opinion, and players who choose its third move wherever they can.
    fn examples() -> Vec<Example> {
        let mut scout = Scout::default();
        let example = |game: chessmarro_chess::game::Game| {
            let observation = game.observation();
            let evaluation = Evaluation::new(vec![0.0; observation.planes.legal_move_count()], 0.0);
            let third = scout.candidates(&observation, None, &evaluation).get(2)?.slot;
            Some(Example::new(
                &mut scout,
                &observation,
                None,
                &evaluation,
                &[(third, 1.0)],
            ))
        };
        random_games(60).filter_map(example).collect()
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_loss() {
        let examples = examples();
        let untrained = Reranker::untrained();
        assert!(untrained.gain(&examples).abs() < 1e-5);
        let reranker = untrained.fitted(&examples, 40, 0.01);
        assert!(reranker.gain(&examples) > 0.05);

        let example = &examples[0];
        let mut gradient = vec![0.0; reranker.weights().len()];
        reranker.added_loss(example, Some(&mut gradient));
        let length = gradient.iter().map(|slope| slope * slope).sum::<f32>().sqrt();
        let [before, after] = [-1e-3, 1e-3].map(|step| {
            let mut moved = reranker.clone();
            for (weight, slope) in moved.weights_mut().iter_mut().zip(&gradient) {
                *weight += step * slope / length;
            }
            moved.added_loss(example, None)
        });
        assert!(((after - before) / 2e-3 / length - 1.0).abs() < 0.02);
    }
}
