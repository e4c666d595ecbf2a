//! Plays many games on a network's bare policy, with a position of each in every batch.

use std::borrow::Borrow;

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_network::Evaluation;
use rand::Rng;
use shakmaty::uci::UciMove;

use crate::sampling::Sampling;

/// A game, with whatever its job keeps of it.
pub trait PolicyGame {
    /// What the network is asked next; `None` once it is over.
    fn observation(&self) -> Option<Observation>;

    fn play(&mut self, evaluation: &Evaluation);
}

/// Keeps up to `batch_size` games going, and fills each gap as it opens. `finish` gets each game when it is over.
/// The first error of either callback ends it all.
pub fn play_in_batches<G: PolicyGame, V: Borrow<Evaluation>, E>(
    games: impl IntoIterator<Item = G>,
    batch_size: usize,
    mut evaluate: impl FnMut(&[Observation]) -> Result<Vec<V>, E>,
    mut finish: impl FnMut(G) -> Result<(), E>,
) -> Result<(), E> {
    let mut waiting = games.into_iter().fuse();
    let mut active: Vec<G> = Vec::new();
    loop {
        let mut observations = Vec::new();
        for game in std::mem::take(&mut active).into_iter().chain(&mut waiting) {
            match game.observation() {
                Some(observation) => {
                    observations.push(observation);
                    active.push(game);
                }
                None => finish(game)?,
            }
            if active.len() == batch_size {
                break;
            }
        }
        if active.is_empty() {
            return Ok(());
        }
        for (game, evaluation) in active.iter_mut().zip(evaluate(&observations)?) {
            game.play(evaluation.borrow());
        }
    }
}

/// Plays a move of `policy`, which is the game's [`Evaluation::policy`].
pub fn play_from(policy: &[(UciMove, f32)], game: &mut Game, sampling: Sampling, rng: &mut impl Rng) {
    let (chosen, _) = policy[sampling.pick(policy.iter().map(|&(_, share)| share), rng)];
    game.play(
        chosen
            .to_move(game.position())
            .expect("a policy's moves are legal"),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its number, and the plies that it has left.
    struct Countdown(usize, usize);

    impl PolicyGame for Countdown {
        fn observation(&self) -> Option<Observation> {
            (self.1 > 0).then(|| Game::default().observation())
        }

        fn play(&mut self, _: &Evaluation) {
            self.1 -= 1;
        }
    }

    #[test]
    fn batches_stay_full_and_every_game_is_finished_once() {
        let games = [3, 0, 1, 5, 2, 2]
            .into_iter()
            .enumerate()
            .map(|(number, plies)| Countdown(number, plies));
        let mut sizes = Vec::new();
        let mut finished = Vec::new();
        let evaluate = |batch: &[Observation]| {
            sizes.push(batch.len());
            Ok::<_, ()>(vec![Evaluation::default(); batch.len()])
        };
        play_in_batches(games, 2, evaluate, |game| {
            finished.push(game.0);
            Ok(())
        })
        .unwrap();
        assert_eq!(sizes, [2, 2, 2, 2, 2, 2, 1]);
        assert_eq!(finished, [1, 2, 0, 4, 3, 5]);
    }
}
