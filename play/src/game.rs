//! `chessmarro_chess`'s game, with this crate's [`Error`](crate::Error) for an illegal move.

use std::ops::{Deref, DerefMut};

use chessmarro_chess::game as rules;
use shakmaty::{Chess, Move};

use crate::error::Result;

/// A first position and the legal moves played from it. It derefs to [`chessmarro_chess::game::Game`].
#[derive(Clone, Debug, Default)]
pub struct Game(rules::Game);

impl Game {
    pub fn new(start: Chess) -> Self {
        Game(rules::Game::new(start))
    }

    /// A game of these moves, which must be legal.
    pub fn of(start: Chess, moves: &[Move]) -> Self {
        Game(rules::Game::of(start, moves))
    }

    /// The game as it was after so many plies, or after all there are.
    pub fn until(&self, plies: usize) -> Game {
        Game(self.0.until(plies))
    }

    /// Plays moves that are written in UCI.
    ///
    /// # Errors
    /// At the first that is not legal.
    pub fn with_moves<'a>(self, moves: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Game(self.0.with_moves(moves)?))
    }

    /// The move that is so written in UCI, in either case.
    ///
    /// # Errors
    /// Unless it is legal now.
    pub fn legal(&self, text: &str) -> Result<Move> {
        Ok(self.0.legal(text)?)
    }
}

impl From<rules::Game> for Game {
    fn from(game: rules::Game) -> Self {
        Game(game)
    }
}

impl AsRef<rules::Game> for Game {
    fn as_ref(&self) -> &rules::Game {
        &self.0
    }
}

impl Deref for Game {
    type Target = rules::Game;

    fn deref(&self) -> &rules::Game {
        &self.0
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut rules::Game {
        &mut self.0
    }
}
