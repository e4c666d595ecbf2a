//! Positions with right answers: making them, marking them, and how hard they are.

mod difficulty;
mod making;
mod marking;
mod mating;
pub(crate) mod move_table;

use chessmarro_chess::parse_fen;
use chessmarro_engine::Line;
use chessmarro_engine::coach::{Fact, facts};
pub use marking::Mark;
use serde::{Deserialize, Serialize};
use shakmaty::{Move, Position};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use chessmarro_chess::game::Game;

/// Its moves are in UCI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = WholeExercise)]
pub struct Exercise {
    /// The same for the same position.
    pub id: String,
    pub fen: String,
    /// The move that led there.
    pub last_move: Option<String>,
    pub title: String,
    pub themes: Vec<String>,
    pub hint: String,
    /// The solver's moves and the replies between them. It may go on past the moves that must be found.
    pub line: Vec<String>,
    /// How many moves the solver must find.
    pub steps: usize,
    /// Every other first move that is accepted.
    pub also_right: Vec<String>,
    /// The mistake that it was made from.
    pub played: Option<String>,
    /// On the scale of Lichess's puzzle ratings.
    pub difficulty: u16,
}

impl Exercise {
    /// The solver's moves in its line, if that ends in mate.
    pub fn mate_in(&self) -> Option<usize> {
        let end = self
            .game()
            .ok()?
            .with_moves(self.line.iter().map(String::as_str))
            .ok()?;
        (end.position().is_checkmate() && self.line.len() % 2 == 1).then(|| self.line.len().div_ceil(2))
    }

    /// Whether its position and all its moves are legal, which in a file that was edited they may not be.
    pub fn is_sound(&self) -> bool {
        let is_legal = |game: Game| {
            self.also_right.iter().all(|other| game.legal(other).is_ok())
                && game.with_moves(self.line.iter().map(String::as_str)).is_ok()
        };
        (1..=self.line.len().div_ceil(2)).contains(&self.steps) && self.game().is_ok_and(is_legal)
    }

    fn game(&self) -> Result<Game> {
        parse_fen(&self.fen)
            .map(Game::new)
            .map_err(|_| Error::ForeignRecord)
    }
}

/// The tactics in a line from the game's end, and its moves as far as they show the first; with none, `plies` of them.
fn facts_and_line(game: &Game, line: &Line, plies: usize) -> (Vec<Fact>, Vec<Move>) {
    let found = facts(
        game.position(),
        game.moves().last().copied(),
        &line.moves,
        line.score,
    );
    let shown = match found.first() {
        Some(fact) => fact.line.clone(),
        None => line.moves.iter().take(plies).copied().collect(),
    };
    (found, shown)
}
