//! How hard an exercise is, from how likely players of each rating are to play its whole line.

use chessmarro_chess::game::Game;
use shakmaty::Move;
use shakmaty::uci::UciMove;

use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::profile::rating::{as_in_policy, policies_by_rating};

// A straight line through puzzles' own ratings on Lichess; docs/accuracy.md has how well it fits.
const BASE: f32 = 655.0;
const FOR_SURPRISE: f32 = 580.0;
const FOR_EACH_FURTHER_MOVE: f32 = 120.0;
const MAX_COUNTED_MOVES: usize = 4;
const RANGE: (f32, f32) = (400.0, 3_000.0);

/// `line` ends with the solver's last move.
pub(super) fn difficulty(
    game: &Game,
    line: &[Move],
    also_right: &[Move],
    network: &Evaluator,
) -> Result<u16> {
    let mut game = game.clone();
    // The mean over the ratings of −ln(the chance to play every move).
    let mut surprise = 0.0;
    for (ply, &played) in line.iter().enumerate() {
        if ply % 2 == 0 {
            let others = if ply == 0 { also_right } else { &[] };
            let is_right = |uci: UciMove| {
                others
                    .iter()
                    .chain([&played])
                    .any(|&candidate| as_in_policy(candidate) == uci)
            };
            let policies = policies_by_rating(&game, network)?;
            for policy in &policies {
                let chance: f32 = policy
                    .iter()
                    .filter(|(uci, _)| is_right(*uci))
                    .map(|(_, share)| share)
                    .sum();
                surprise -= chance.clamp(1e-4, 1.0).ln() / policies.len() as f32;
            }
        }
        game.play(played);
    }
    let further_moves = line.len().div_ceil(2).min(MAX_COUNTED_MOVES) - 1;
    let rating = BASE + FOR_SURPRISE * surprise.sqrt() + FOR_EACH_FURTHER_MOVE * further_moves as f32;
    Ok(rating.clamp(RANGE.0, RANGE.1).round() as u16)
}
