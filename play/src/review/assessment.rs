//! What a judge makes of a position.

use chessmarro_data::label::Variation;
use chessmarro_engine::Score;
use chessmarro_engine::coach::{self, Fact, Hint};
use chessmarro_engine::review::JudgedPosition;
use shakmaty::Move;

use crate::game::Game;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// For the side to move. Being mated is a mate in 0.
    pub score: Score,
    /// The best play; none if the game is over.
    pub line: Vec<Move>,
}

impl From<Variation> for Assessment {
    fn from(variation: Variation) -> Self {
        let score = match (variation.mate, variation.centipawns) {
            (Some(moves), _) => Score::Mate(moves),
            (None, Some(centipawns)) => Score::Centipawns(centipawns),
            (None, None) => Score::Value(variation.value),
        };
        Assessment {
            score,
            line: variation.moves,
        }
    }
}

impl Assessment {
    /// The side to move's chance, from 0 to 1, with a draw as half a win.
    pub fn chance(&self) -> f32 {
        self.score.chance()
    }

    /// The tactics in its line, the most telling first.
    pub fn facts(&self, game: &Game) -> Vec<Fact> {
        coach::facts(
            game.position(),
            game.moves().last().copied(),
            &self.line,
            self.score,
        )
    }

    /// Leads up to its move, if it has one.
    pub fn hint(&self, game: &Game) -> Option<Hint> {
        Some(Hint::new(
            game.position(),
            *self.line.first()?,
            self.facts(game).first(),
        ))
    }

    /// `game` ends in the position that was assessed.
    pub(super) fn at(&self, game: &Game) -> JudgedPosition<'_> {
        let last = game.moves().last().copied();
        JudgedPosition::new(game.position().clone(), last, self.score, &self.line)
    }
}
