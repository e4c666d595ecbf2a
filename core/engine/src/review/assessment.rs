//! What a judge makes of a position.

use chessmarro_chess::game::{Game, IllegalMove, uci_line};
use shakmaty::Move;

use super::grade::JudgedPosition;
use crate::analysis::{Line, Score};
use crate::coach::{self, Fact, Hint};

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    /// For the side to move. Being mated is a mate in 0.
    pub score: Score,
    /// The best play; none if the game is over.
    pub line: Vec<Move>,
}

impl From<Line> for Assessment {
    fn from(line: Line) -> Self {
        Assessment::new(line.score, line.moves)
    }
}

impl Assessment {
    pub fn new(score: Score, line: Vec<Move>) -> Self {
        Assessment { score, line }
    }

    /// With its line in UCI, to be stored or sent.
    pub fn written(&self) -> (Score, String) {
        (self.score, uci_line(&self.line))
    }

    /// From one [`written`](Self::written) for each of the game's positions.
    ///
    /// # Errors
    /// When a line is not that game's.
    pub fn read_all(
        game: &Game,
        written: impl IntoIterator<Item = (Score, String)>,
    ) -> Result<Vec<Self>, IllegalMove> {
        let read = |(ply, (score, line)): (usize, (Score, String))| {
            let onward = game.until(ply).with_moves(line.split_whitespace())?;
            Ok(Assessment::new(score, onward.moves()[ply..].to_vec()))
        };
        written.into_iter().enumerate().map(read).collect()
    }

    /// The side to move's chance, from 0 to 1, with a draw as half a win.
    pub fn chance(&self) -> f32 {
        self.score.chance()
    }

    /// The tactics in its line, the most telling first.
    pub fn facts(&self, game: &impl AsRef<Game>) -> Vec<Fact> {
        let game = game.as_ref();
        coach::facts(
            game.position(),
            game.moves().last().copied(),
            &self.line,
            self.score,
        )
    }

    /// Leads up to its move, if it has one.
    pub fn hint(&self, game: &impl AsRef<Game>) -> Option<Hint> {
        Some(Hint::new(
            game.as_ref().position(),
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
