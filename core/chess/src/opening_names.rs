//! Names openings by position, so that move order does not matter.

use std::collections::HashMap;
use std::sync::LazyLock;

use shakmaty::san::San;

use crate::game::Game;

/// A table with tabs: moves in SAN, and then a column of names for each language, English first.
pub const OPENING_NAMES: &str = include_str!("../opening-names.tsv");

static BY_POSITION: LazyLock<HashMap<u64, &str>> = LazyLock::new(|| {
    let entry = |line: &'static str| {
        let mut cells = line.split('\t');
        let mut game = Game::default();
        for san in cells.next()?.split(' ') {
            game.play(san.parse::<San>().ok()?.to_move(game.position()).ok()?);
        }
        Some((*game.keys().last()?, cells.next()?))
    };
    OPENING_NAMES
        .lines()
        .skip(1)
        .map(|line| entry(line).expect("the table's moves are legal"))
        .collect()
});

impl Game {
    /// The English name of its last position that has one.
    pub fn opening(&self) -> Option<&'static str> {
        self.keys()
            .iter()
            .rev()
            .find_map(|key| BY_POSITION.get(key).copied())
    }
}

#[cfg(test)]
mod tests {
    use crate::game::tests::game;

    #[test]
    fn a_transposition_has_the_same_name() {
        assert_eq!(
            game("", "g1f3 b8c6 e2e4 e7e5 f1b5 h7h5").opening(),
            Some("Ruy López")
        );
        assert_eq!(game("", "").opening(), None);
    }
}
