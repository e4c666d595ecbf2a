//! A student's game, as the classroom keeps it.

use chessmarro_chess::WrittenGame;
use chessmarro_chess::pgn::comments::clock_after;
use chessmarro_play::Game;
use chessmarro_play::profile::PlayersGame;
use serde::{Deserialize, Serialize};
use shakmaty::Color;

/// Only what a profile reads, so with nobody's name.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredGame {
    pub key: String,
    pub time: String,
    is_white: bool,
    fen: Option<String>,
    /// In UCI.
    moves: String,
    /// The comment after each move, for the clock time in it.
    clocks: Vec<String>,
    time_control: String,
}

impl StoredGame {
    pub fn of(game: &PlayersGame) -> Self {
        let written = &game.written;
        let played = Game::of(written.start.clone(), &written.moves);
        let clock = |comment: &String| match clock_after(comment) {
            Ok(Some(seconds)) => format!("[%clk {seconds}]"),
            _ => String::new(),
        };
        StoredGame {
            key: game.key(),
            time: game.time(),
            is_white: game.side.is_white(),
            fen: played.unusual_start(),
            moves: played.uci(),
            clocks: written.comments.iter().map(clock).collect(),
            time_control: written.tag("TimeControl").to_owned(),
        }
    }

    /// `None` if someone has spoilt it in an editor.
    pub fn to_game(&self) -> Option<PlayersGame> {
        let setup = self.fen.as_ref().map(|fen| format!("[FEN \"{fen}\"]\n"));
        let pgn = format!("[Event \"?\"]\n{}\n{} *", setup.unwrap_or_default(), self.moves);
        let mut written = WrittenGame::all_in(&pgn).pop()?.ok()?;
        written.comments.clone_from(&self.clocks);
        written
            .tags
            .push(("TimeControl".to_owned(), self.time_control.clone()));
        Some(PlayersGame {
            written,
            side: Color::from_white(self.is_white),
        })
    }
}
