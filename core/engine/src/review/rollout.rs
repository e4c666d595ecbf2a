//! One position of a game, played out once.

use chessmarro_chess::game::Game;
use chessmarro_chess::{Observation, Players, WrittenGame};
use chessmarro_network::Evaluation;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use shakmaty::ByColor;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::many_games::{PolicyGame, play_from};
use crate::sampling::Sampling;

pub struct Rollout {
    pub game: Game,
    pub rng: Pcg64Mcg,
    /// It is given up after so many.
    pub max_plies: usize,
    /// For its caller to know it by.
    pub source: usize,
    first_ply: usize,
    /// Only at a game's end does a draw that could be claimed count before any move.
    begins_at_end: bool,
}

impl Rollout {
    /// Unless its caller says otherwise, one that is not over after so many plies is left out.
    pub const USUAL_PLIES: usize = 400;

    /// From the position after `ply` moves. Its random choices depend on that, `round` and `seed` alone.
    pub fn new(source: &Game, ply: usize, round: u32, seed: u64) -> Self {
        let name = [source.keys()[ply], ply as u64, round.into()].map(u64::to_le_bytes);
        Rollout {
            game: source.until(ply),
            rng: Pcg64Mcg::seed_from_u64(xxh3_64_with_seed(name.as_flattened(), seed)),
            max_plies: Rollout::USUAL_PLIES,
            source: 0,
            first_ply: ply,
            begins_at_end: ply == source.moves().len(),
        }
    }

    /// What a game's tags tell a network of whom to play like.
    pub fn players_of(written: &WrittenGame) -> Players {
        Players {
            ratings: ByColor::new_with(|side| written.rating(side)),
            time_control: written.tag("TimeControl").parse().ok(),
            ..Players::default()
        }
    }

    /// The ply of its source that it began at.
    pub fn first_ply(&self) -> usize {
        self.first_ply
    }

    /// The plies that it has added.
    pub fn plies(&self) -> usize {
        self.game.moves().len() - self.first_ply
    }

    /// White's result, once the rules have ended it.
    pub fn result(&self) -> Option<i8> {
        self.game
            .result()
            .filter(|_| self.plies() > 0 || self.begins_at_end)
    }

    pub fn is_over(&self) -> bool {
        self.result().is_some() || self.plies() >= self.max_plies
    }
}

impl PolicyGame for Rollout {
    /// As in a search, each side plays like its own rating, whatever the other's is.
    fn observation(&self) -> Option<Observation> {
        (!self.is_over()).then(|| {
            let mut observation = self.game.observation();
            observation.context.opponent_rating = None;
            observation
        })
    }

    /// Plays each move as often as the network thinks that people do.
    fn play(&mut self, evaluation: &Evaluation) {
        play_from(
            &evaluation.policy(self.game.position()),
            &mut self.game,
            Sampling::BY_SHARE,
            &mut self.rng,
        );
    }
}
