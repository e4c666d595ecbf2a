//! Names openings by position, so that move order does not matter. The names are those of Lichess's CC0 list.

use std::collections::HashMap;
use std::sync::LazyLock;

use shakmaty::Position;
use shakmaty::san::San;

use crate::fen::FenText;
use crate::game::Game;

/// Translations for the main openings. A table with tabs: moves in SAN, and then a column of names for each
/// language, English first.
pub const OPENING_NAMES: &str = include_str!("../opening-names.tsv");
/// No named position is further into a game.
const MAX_PLIES: usize = 40;

static ROWS_BY_POSITION: LazyLock<HashMap<u64, &str>> = LazyLock::new(|| {
    let entry = |row: &'static str| {
        let mut game = Game::default();
        for san in row.split('\t').next()?.split(' ') {
            game.play(san.parse::<San>().ok()?.to_move(game.position()).ok()?);
        }
        Some((*game.keys().last()?, row))
    };
    OPENING_NAMES
        .lines()
        .skip(1)
        .map(|row| entry(row).expect("the table's moves are legal"))
        .collect()
});

impl Game {
    /// The English name of its last position that has one.
    pub fn opening(&self) -> Option<&'static str> {
        self.coded_opening().map(|(_, name)| name)
    }

    /// Likewise, after its ECO code.
    pub fn coded_opening(&self) -> Option<(&'static str, &'static str)> {
        let mut positions = vec![self.start().clone()];
        for &played in self.moves().iter().take(MAX_PLIES) {
            let mut next = positions[positions.len() - 1].clone();
            next.play_unchecked(played);
            positions.push(next);
        }
        positions.iter().rev().find_map(|position| {
            let position = esca::Position::from_fen(FenText::of(position).as_str()).ok()?;
            esca::openings::lookup(&position).map(|opening| (opening.eco, opening.name))
        })
    }

    /// Its main opening's name in a language other than English, such as `es`.
    pub fn translated_opening(&self, language: &str) -> Option<&'static str> {
        let mut header = OPENING_NAMES.lines().next()?.split('\t');
        let column = header.position(|code| code == language && code != "en")?;
        let row = self
            .keys()
            .iter()
            .rev()
            .find_map(|key| ROWS_BY_POSITION.get(key))?;
        row.split('\t').nth(column)
    }
}

#[cfg(test)]
mod tests {
    use crate::game::tests::game;

    #[test]
    fn a_transposition_has_the_same_name() {
        let transposed = game("", "g1f3 b8c6 e2e4 e7e5 f1b5 h7h5");
        assert_eq!(transposed.coded_opening(), Some(("C60", "Ruy Lopez")));
        assert_eq!(transposed.translated_opening("es"), Some("Apertura española"));
        assert_eq!(game("", "").opening(), None);
    }

    #[test]
    fn a_rare_opening_has_its_name() {
        assert!(esca::openings::count() > 3_800);
        assert_eq!(game("", "e2e4 e7e5 e1e2").opening(), Some("Bongcloud Attack"));
    }
}
