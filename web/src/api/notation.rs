//! Reads what people type, for clients that have no parsers of their own.

use axum::Json;
use chessmarro_chess::{FenText, WrittenGame, sentence};
use chessmarro_engine::requests::{self, TypedMove, is_fen, position_of};
use chessmarro_play::Game;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::extract::Body;
use crate::problem::{Code, Problem, Result};

/// A FEN is a game with no moves.
pub(super) fn game_of(text: &str) -> Result<Game> {
    if is_fen(text) {
        return Ok(Game::new(position_of(text)?));
    }
    match <[_; 1]>::try_from(WrittenGame::all_in(text)) {
        Ok([written]) => {
            let written = written.map_err(|fault| Problem::new(Code::BadPosition, fault))?;
            Ok(Game::of(written.start, &written.moves))
        }
        Err(games) => Err(Problem::new(
            Code::BadPosition,
            sentence!(
                "not_one_game",
                "give a FEN, or the PGN of one game; this has {count} games",
                count = games.len()
            ),
        )),
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Text {
    /// A FEN, or one game in PGN.
    #[schema(example = "1. e4 e5 2. Nf3")]
    text: String,
}

#[derive(Serialize, ToSchema)]
pub struct Moves {
    /// The first position.
    fen: String,
    moves: Vec<String>,
}

/// Read a FEN or a game
#[utoipa::path(post, path = "/read-game", request_body = Text, responses((status = 200, body = Moves)))]
pub async fn read_game(Body(Text { text }): Body<Text>) -> Result<Json<Moves>> {
    let game = game_of(&text)?;
    Ok(Json(Moves {
        fen: FenText::of(game.start()).to_string(),
        moves: game.uci().split_whitespace().map(str::to_owned).collect(),
    }))
}

/// Read a move, and give it in UCI
#[utoipa::path(post, path = "/read-move", request_body = TypedMove, responses((status = 200, body = String, content_type = "application/json")))]
pub async fn read_move(Body(typed): Body<TypedMove>) -> Result<Json<String>> {
    Ok(Json(typed.read()?))
}

/// The 77 planes of a game's last position, each as 64 digits, row by row from rank 8
#[utoipa::path(post, path = "/planes", request_body = Text, responses((status = 200, body = Vec<String>)))]
pub async fn planes(Body(Text { text }): Body<Text>) -> Result<Json<Vec<String>>> {
    Ok(Json(requests::planes(game_of(&text)?.position())))
}
