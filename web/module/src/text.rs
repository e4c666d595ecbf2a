//! The routes that read and write chess text, and need no network.

use chessmarro_chess::game::Game;
use chessmarro_chess::tree::GameTree;
use chessmarro_chess::{Fault, FenText, clean_text, parse_fen, parse_move};
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, Result};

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
        let start = self.fen.as_deref().map(parse_fen).transpose();
        Game::new(start.map_err(Refusal::bad_position)?.unwrap_or_default())
            .with_moves(self.moves.iter().map(String::as_str))
            .map_err(Refusal::illegal_move)
    }
}

#[derive(Deserialize)]
pub struct TypedMove {
    fen: String,
    text: String,
    language: String,
}

pub fn read_move(typed: TypedMove) -> Result<String> {
    let position = parse_fen(&typed.fen).map_err(Refusal::bad_position)?;
    let language = typed.language.parse().map_err(Refusal::bad_request)?;
    let played = parse_move(&typed.text, &position, Some(language)).map_err(Refusal::illegal_move)?;
    Ok(played.to_string())
}

#[derive(Deserialize)]
pub struct Text {
    text: String,
}

#[derive(Default, Serialize)]
pub struct Games {
    games: Vec<GameTree>,
    /// What is wrong with each game that could not be read at all.
    faults: Vec<String>,
}

/// A FEN is a game with no moves.
pub fn read_games(Text { text }: Text) -> Result<Games> {
    let text = clean_text(&text);
    let is_fen = text
        .split_whitespace()
        .next()
        .is_none_or(|word| word.matches('/').count() > 2);
    let trees = if is_fen {
        let position = parse_fen(&text).map_err(Refusal::bad_position)?;
        GameTree::all_in(&format!("[FEN \"{}\"]\n*", FenText::of(&position)))
    } else {
        GameTree::all_in(&text)
    };
    let mut read = Games::default();
    for (tree, number) in trees.into_iter().zip(1..) {
        match tree {
            Ok(tree) => read.games.push(tree),
            Err(fault) => read.faults.push(format!("game {number}: {fault}")),
        }
    }
    if read.games.is_empty() {
        let cause = read
            .faults
            .first()
            .map_or("there is no game in it; give PGN or a FEN", String::as_str);
        return Err(Refusal::new("bad_file", cause));
    }
    Ok(read)
}

pub fn write_games(games: Vec<GameTree>) -> Result<String> {
    let written: std::result::Result<String, Fault> = games.iter().map(GameTree::to_pgn).collect();
    written.map_err(Refusal::bad_position)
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
