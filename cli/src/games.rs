//! The arguments that choose whole games, which `review` and `profile` share.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use chessmarro_chess::{Language, WrittenGame};
use chessmarro_data::Input;
use chessmarro_data::prepare::{self, Selection};
use chessmarro_html::count;
use chessmarro_play::review::MAX_GAMES;
use clap::Args;

use crate::console::Console;
use crate::data::tell_findings;

#[derive(Args)]
pub struct Games {
    /// PGN or a table of games, compressed or not; lichess:@USER or chesscom:@USER
    #[arg(value_name = "GAMES", required = true)]
    pub games: Vec<OsString>,
    /// Only this player's games, by whole name or surname; may be repeated
    #[arg(long, value_name = "NAME")]
    pub player: Vec<String>,
    /// Only the first N games; for an online account, the newest N
    #[arg(long = "games", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_GAMES as i64))]
    pub first: Option<u16>,
    /// The language of the piece letters, such as es, fr or de [default: detected]
    #[arg(long, value_name = "CODE")]
    language: Option<Language>,
}

impl Games {
    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection.players.clone_from(&self.player);
        selection
    }

    /// The games, and how many were rejected. A review also takes a game that is broken, as far as it goes.
    pub fn read(&self, keeps_broken_games: bool, console: &Console) -> Result<(Vec<WrittenGame>, u64)> {
        let inputs = self
            .games
            .iter()
            .map(|argument| Input::parse(argument))
            .collect::<Result<Vec<_>, _>>()?;
        let mut options = prepare::PrepareOptions::default();
        let bar = console.bar("reading");
        options.keeps_broken_games = keeps_broken_games;
        options.language = self.language;
        options.selection = self.selection();
        let most = self.first.map_or(MAX_GAMES + 1, usize::from);
        let (games, report) =
            prepare::read_games(&inputs, &options, most, &mut |done| bar.follow_share(done))?;
        drop(bar);
        tell_findings(&report, console);

        ensure!(
            games.len() <= MAX_GAMES,
            "there are more than {} games; choose some with --player or --games",
            count(MAX_GAMES as u64)
        );
        ensure!(
            !games.is_empty(),
            "there is no game to review; give PGN, or a table with each game's moves"
        );
        Ok((games, report.rejected))
    }
}
