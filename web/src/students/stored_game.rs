//! A student's game, as the classroom keeps it.

use chessmarro_chess::WrittenGame;
use chessmarro_chess::pgn::comments::clock_after;
use chessmarro_play::Game;
use chessmarro_play::profile::{GameIdentity, PlayersGame};
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use super::random_id;
use crate::problem::Result;

/// Only what a profile reads and what tells it from other games, so with nobody's name.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredGame {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub(super) identity: GameIdentity,
    /// That of its findings; empty until its side is known.
    pub(super) key: String,
    pub time: String,
    /// White's: 1, 0 or −1.
    #[serde(default)]
    pub result: Option<i8>,
    /// The student's side. `None` until they say which it was.
    pub is_white: Option<bool>,
    pub fen: Option<String>,
    /// In UCI.
    pub moves: String,
    /// The comment after each move, for the clock time in it.
    clocks: Vec<String>,
    time_control: String,
}

impl StoredGame {
    pub(super) fn of(written: &WrittenGame, side: Option<Color>) -> Result<Self> {
        let played = Game::of(written.start.clone(), &written.moves);
        let clock = |comment: &String| match clock_after(comment) {
            Ok(Some(seconds)) => format!("[%clk {seconds}]"),
            _ => String::new(),
        };
        let mut game = StoredGame {
            id: random_id()?,
            identity: GameIdentity::of(written),
            key: String::new(),
            time: PlayersGame::time_of(written),
            result: written.result(),
            is_white: None,
            fen: played.unusual_start(),
            moves: played.uci(),
            clocks: written.comments.iter().map(clock).collect(),
            time_control: written.tag("TimeControl").to_owned(),
        };
        game.set_side(side.map(Color::is_white));
        Ok(game)
    }

    pub(super) fn is_of_first_format(&self) -> bool {
        self.id.is_empty()
    }

    /// The second release knew a game only by its key and its time.
    pub(super) fn upgrade(&mut self) {
        if !self.is_of_first_format() {
            return;
        }
        self.id.clone_from(&self.key);
        if let Some(PlayersGame { mut written, .. }) = self.to_game() {
            let (day, time) = self.time.split_once(' ').unwrap_or_default();
            let day_tag = if time.is_empty() { "Date" } else { "UTCDate" };
            let tags = [(day_tag, day), ("UTCTime", time)];
            written
                .tags
                .extend(tags.map(|(name, value)| (name.to_owned(), value.to_owned())));
            self.identity = GameIdentity::of(&written);
        }
    }

    pub(super) fn set_side(&mut self, is_white: Option<bool>) {
        self.is_white = is_white;
        self.key = self.to_game().map(|game| game.key()).unwrap_or_default();
    }

    /// Adds what another record of the same game says. Its side counts where none is known, or if it `is_certain`.
    pub(super) fn complete(&mut self, other: StoredGame, is_certain: bool) {
        let side = other
            .is_white
            .filter(|_| is_certain)
            .or(self.is_white)
            .or(other.is_white);
        let gains_clocks = other.identity.has_clocks() && !self.identity.has_clocks();
        if gains_clocks {
            (self.clocks, self.time_control) = (other.clocks, other.time_control);
        }
        if gains_clocks || side != self.is_white {
            self.set_side(side);
        }
        if other.time.len() > self.time.len() {
            self.time = other.time;
        }
        self.result = self.result.or(other.result);
        self.identity.complete(&other.identity);
    }

    /// `None` until its side is known, or if someone has spoilt it in an editor.
    pub(super) fn to_game(&self) -> Option<PlayersGame> {
        let side = Color::from_white(self.is_white?);
        let setup = self.fen.as_ref().map(|fen| format!("[FEN \"{fen}\"]\n"));
        let pgn = format!("[Event \"?\"]\n{}\n{} *", setup.unwrap_or_default(), self.moves);
        let mut written = WrittenGame::all_in(&pgn).pop()?.ok()?;
        written.comments.clone_from(&self.clocks);
        written
            .tags
            .push(("TimeControl".to_owned(), self.time_control.clone()));
        Some(PlayersGame { written, side })
    }
}
