//! A finished game of a tournament.

use chessmarro_chess::game::Ending;
use chessmarro_chess::game::Game;
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Chess};

use crate::error::{Error, Result};

/// Who plays a game, by their places among the entrants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pairing {
    /// From 0, counted for these two players. Games `2n` and `2n + 1` are a colour-swapped pair.
    pub round: usize,
    pub white: usize,
    pub black: usize,
}

impl Pairing {
    pub(super) fn players(self) -> ByColor<usize> {
        ByColor {
            white: self.white,
            black: self.black,
        }
    }
}

/// How a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The referee found it decided.
    Adjudication,
    /// It reached the most plies.
    Length,
    /// A flag fell.
    Time,
    /// The loser played an illegal move.
    IllegalMove,
    /// The loser crashed or hung.
    Crash,
    /// On the board.
    #[serde(untagged)]
    Rules(Ending),
}

impl Reason {
    /// Whether it was no fault of the play.
    pub fn is_forfeit(self) -> bool {
        matches!(self, Reason::Time | Reason::IllegalMove | Reason::Crash)
    }

    /// PGN's `Termination`.
    pub(super) fn termination(self) -> &'static str {
        match self {
            Reason::Rules(_) => "normal",
            Reason::Adjudication | Reason::Length => "adjudication",
            Reason::Time => "time forfeit",
            Reason::IllegalMove => "rules infraction",
            Reason::Crash => "abandoned",
        }
    }

    fn words(self) -> &'static str {
        match self {
            Reason::Rules(Ending::Checkmate) => "checkmate",
            Reason::Rules(Ending::Stalemate) => "stalemate",
            Reason::Rules(Ending::Repetition) => "repetition",
            Reason::Rules(Ending::FiftyMoves) => "the fifty-move rule",
            Reason::Rules(Ending::InsufficientMaterial) => "insufficient material",
            Reason::Adjudication => "adjudication",
            Reason::Length => "the limit on a game's length",
            Reason::Time => "a fallen flag",
            Reason::IllegalMove => "an illegal move",
            Reason::Crash => "an engine's failure",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub pairing: Pairing,
    /// White's result: 1, 0 or −1.
    pub result: i8,
    pub reason: Reason,
    /// More on a forfeit.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// In UTC, as PGN writes it.
    pub date: String,
    /// The first position, unless it is the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fen: Option<String>,
    /// In UCI, the opening's included.
    pub moves: String,
}

impl Record {
    /// Plays it through.
    ///
    /// # Errors
    /// When it was edited into something illegal.
    pub fn game(&self) -> Result<Game> {
        let start = self
            .fen
            .as_deref()
            .map_or(Ok(Chess::new()), chessmarro_chess::parse_fen);
        Ok(Game::new(start.map_err(Error::RecordedFen)?).with_moves(self.moves.split_whitespace())?)
    }

    /// As "White wins by checkmate".
    pub fn verdict(&self) -> String {
        let result = ["Black wins", "Draw", "White wins"][(self.result.signum() + 1) as usize];
        let detail = if self.detail.is_empty() {
            String::new()
        } else {
            format!(": {}", self.detail)
        };
        format!("{result} by {}{detail}", self.reason.words())
    }

    /// One of its players' points.
    pub(super) fn points_of(&self, player: usize) -> f64 {
        0.5 + 0.5
            * f64::from(if player == self.pairing.white {
                self.result
            } else {
                -self.result
            })
    }
}
