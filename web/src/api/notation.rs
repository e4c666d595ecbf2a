//! Reads what people type, for clients that have no parsers of their own.

use axum::Json;
use chessmarro_browser::answers;
use chessmarro_chess::{FenText, WrittenGame, parse_fen, parse_move};
use chessmarro_play::Game;
use serde::{Deserialize, Serialize};
use shakmaty::Chess;
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use crate::extract::Body;
use crate::problem::{Code, Problem, Result};

pub(super) fn position_of(fen: &str) -> Result<Chess> {
    parse_fen(&chessmarro_chess::clean_text(fen)).map_err(|fault| Problem::new(Code::BadPosition, fault))
}

pub(super) fn move_of(text: &str, position: &Chess, language: Option<&str>) -> Result<UciMove> {
    let language = language
        .map(str::parse)
        .transpose()
        .map_err(Problem::bad_request)?;
    parse_move(text, position, language).map_err(|fault| Problem::new(Code::IllegalMove, fault))
}

/// A FEN is a game with no moves.
pub(super) fn game_of(text: &str) -> Result<Game> {
    let first_word = text.split_whitespace().next();
    let is_fen = first_word.is_none_or(|word| word.matches('/').count() > 2);
    if is_fen {
        return position_of(text).map(Game::new);
    }
    match <[_; 1]>::try_from(WrittenGame::all_in(text)) {
        Ok([written]) => {
            let written = written.map_err(|fault| Problem::new(Code::BadPosition, fault))?;
            Ok(Game::of(written.start, &written.moves))
        }
        Err(games) => Err(Problem::new(
            Code::BadPosition,
            format!(
                "give a FEN, or the PGN of one game; this has {} games",
                games.len()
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TypedMove {
    #[schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1")]
    fen: String,
    /// SAN, UCI or the FEN after the move.
    #[schema(example = "Ra8#")]
    text: String,
    /// Of the piece letters; by default English. A letter that it lacks is read in another.
    #[schema(example = "en")]
    language: Option<String>,
}

/// Read a move, and give it in UCI
#[utoipa::path(post, path = "/read-move", request_body = TypedMove, responses((status = 200, body = String, content_type = "application/json")))]
pub async fn read_move(Body(typed): Body<TypedMove>) -> Result<Json<String>> {
    let played = move_of(&typed.text, &position_of(&typed.fen)?, typed.language.as_deref())?;
    Ok(Json(played.to_string()))
}

/// The 77 planes of a game's last position, each as 64 digits, row by row from rank 8
#[utoipa::path(post, path = "/planes", request_body = Text, responses((status = 200, body = Vec<String>)))]
pub async fn planes(Body(Text { text }): Body<Text>) -> Result<Json<Vec<String>>> {
    Ok(Json(answers::planes(game_of(&text)?.position())))
}
