//! Games for the unit tests.

use chessmarro_chess::game::Game;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use shakmaty::{Chess, Position};

/// An empty FEN is the usual first position.
pub fn game(fen: &str, moves: &str) -> Game {
    let start = if fen.is_empty() {
        Chess::new()
    } else {
        chessmarro_chess::parse_fen(fen).unwrap()
    };
    Game::new(start).with_moves(moves.split_whitespace()).unwrap()
}

/// Unfinished games of random moves.
pub(crate) fn random_games(count: usize) -> impl Iterator<Item = Game> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let next = move || {
        let mut game = Game::default();
        for _ in 0..rng.random_range(4..120) {
            let Some(&played) = game.position().legal_moves().choose(&mut rng) else {
                break;
            };
            game.play(played);
        }
        game
    };
    std::iter::repeat_with(next)
        .filter(|game| game.ending().is_none())
        .take(count)
}
