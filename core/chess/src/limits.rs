//! The largest games that are read. Each limit is far above anything in real files.

use crate::fault::{Fault, Reason};
use crate::sentence;

/// Plies in a game's main line.
pub const GAME_PLIES: usize = 2_000;
/// Moves in a game, with those of its variations.
pub(crate) const TREE_MOVES: usize = 20_000;
/// Variations inside one another.
pub const VARIATION_DEPTH: usize = 256;

pub(crate) fn check_length(plies: usize) -> Result<(), Fault> {
    if plies <= GAME_PLIES {
        return Ok(());
    }
    Err(Reason::OverLimit.because(sentence!(
        "long_game",
        "the game has more than {max} plies",
        max = GAME_PLIES
    )))
}
