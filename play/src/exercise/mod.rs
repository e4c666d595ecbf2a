//! Positions with right answers: making them, marking them, and how hard they are.

mod difficulty;
mod making;
mod marking;
pub(crate) mod move_table;

use chessmarro_chess::parse_fen;
use chessmarro_engine::Line;
use chessmarro_engine::coach::{Fact, facts};
pub use marking::Mark;
use serde::{Deserialize, Serialize};
use shakmaty::Move;

use crate::error::{Error, Result};
use chessmarro_chess::game::Game;

/// Its moves are in UCI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// First moves that are as good as the line's.
    pub also_right: Vec<String>,
    /// The mistake that it was made from.
    pub played: Option<String>,
    /// On the scale of Lichess's puzzle ratings.
    pub difficulty: u16,
}

impl Exercise {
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
