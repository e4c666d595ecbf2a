//! The routes that read and write chess text, and need no network.

use chessmarro_chess::game::Game;
use chessmarro_chess::tree::GameTree;
use chessmarro_chess::{Fault, FenText, Sentence, clean_text, sentence};
use chessmarro_engine::requests::RefusalKind::{BadFile, BadPosition};
use chessmarro_engine::requests::{game_after, is_fen, position_of};
use serde::{Deserialize, Serialize};

use crate::Result;

/// A game's main line so far.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Moves {
    /// Where it began; by default the usual position.
    pub fen: Option<String>,
    /// In UCI.
    pub moves: Vec<String>,
}

impl Moves {
    pub fn game(&self) -> Result<Game> {
        game_after(self.fen.as_deref(), &self.moves)
    }
}

#[derive(Deserialize)]
pub struct Text {
    text: String,
}

#[derive(Default, Serialize)]
pub struct Games {
    games: Vec<GameTree>,
    /// What is wrong with each game that could not be read at all.
    faults: Vec<Sentence>,
}

/// A FEN is a game with no moves.
pub fn read_games(Text { text }: Text) -> Result<Games> {
    let text = clean_text(&text);
    let trees = if is_fen(&text) {
        let position = position_of(&text)?;
        GameTree::all_in(&format!("[FEN \"{}\"]\n*", FenText::of(&position)))
    } else {
        GameTree::all_in(&text)
    };
    let mut read = Games::default();
    for (tree, number) in trees.into_iter().zip(1..) {
        match tree {
            Ok(tree) => read.games.push(tree),
            Err(fault) => read.faults.push(fault.in_game(number)),
        }
    }
    if read.games.is_empty() {
        let no_game = sentence!("no_game_or_fen", "there is no game in it; give PGN or a FEN");
        return Err(BadFile.because(read.faults.into_iter().next().unwrap_or(no_game)));
    }
    Ok(read)
}

pub fn write_games(games: Vec<GameTree>) -> Result<String> {
    let written: std::result::Result<String, Fault> = games.iter().map(GameTree::to_pgn).collect();
    written.map_err(|fault| BadPosition.because(fault))
}

#[derive(Deserialize)]
pub struct OpeningRequest {
    #[serde(flatten)]
    game: Moves,
    language: String,
}

pub fn opening(asked: OpeningRequest) -> Result<Option<String>> {
    let game = asked.game.game()?;
    let named = game.coded_opening().map(|(code, name)| format!("{code} {name}"));
    Ok(match (game.translated_opening(&asked.language), named) {
        (Some(translated), Some(named)) => Some(format!("{translated} ({named})")),
        (_, named) => named,
    })
}
