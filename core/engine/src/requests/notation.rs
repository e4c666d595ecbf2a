//! The positions and moves in requests.

use chessmarro_chess::game::Game;
use chessmarro_chess::{clean_text, parse_fen, parse_move, sentence};
use serde::Deserialize;
use shakmaty::Chess;
use shakmaty::uci::UciMove;

use super::refusal::{Refusal, RefusalKind, Result, at_most};

pub const MAX_PLIES: usize = 2_000;

/// Whether a text that is a FEN, a link or PGN is one of the first two.
pub fn is_fen(text: &str) -> bool {
    let first_word = text.split_whitespace().next();
    is_link(text) || first_word.is_none_or(|word| word.matches('/').count() > 2)
}

fn is_link(text: &str) -> bool {
    let text = text.trim();
    let host = text.split('/').next().unwrap_or_default();
    let is_host = |ending: &str| {
        (2..=4).contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    text.contains('/')
        && !text.contains('\n')
        && !host.contains(' ')
        && (host.starts_with("http") || host.rsplit_once('.').is_some_and(|(_, ending)| is_host(ending)))
}

/// Lichess's and Chess.com's links to a position have its FEN in them.
fn position_in_link(link: &str) -> Option<Chess> {
    let starts = ["fen=", "/analysis/standard/", "/analysis/", "/editor/"];
    let (_, rest) = starts.iter().find_map(|start| link.split_once(start))?;
    let fen = rest
        .split(['?', '&', '#'])
        .next()?
        .replace("%2F", "/")
        .replace("%20", " ");
    parse_fen(&fen.replace(['_', '+'], " ")).ok()
}

pub fn position_of(fen: &str) -> Result<Chess> {
    let fen = clean_text(fen);
    if is_link(&fen) {
        return position_in_link(&fen).ok_or_else(|| {
            RefusalKind::BadPosition.because(sentence!(
                "is_link",
                "that is a link; open it, and copy the game's PGN or the position's FEN from there"
            ))
        });
    }
    parse_fen(&fen).map_err(|fault| RefusalKind::BadPosition.because(fault))
}

pub fn move_of(text: &str, position: &Chess, language: Option<&str>) -> Result<UciMove> {
    let language = language
        .map(str::parse)
        .transpose()
        .map_err(Refusal::bad_request)?;
    parse_move(text, position, language).map_err(|fault| RefusalKind::IllegalMove.because(fault))
}

/// The moves are in UCI. With no FEN they begin from the usual position.
pub fn game_after(fen: Option<&str>, moves: &[String]) -> Result<Game> {
    at_most("moves", moves.len(), MAX_PLIES)?;
    Game::new(fen.map(position_of).transpose()?.unwrap_or_default())
        .with_moves(moves.iter().map(String::as_str))
        .map_err(|error| RefusalKind::IllegalMove.because(error))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct TypedMove {
    #[cfg_attr(feature = "openapi", schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"))]
    fen: String,
    /// SAN, UCI or the FEN after the move.
    #[cfg_attr(feature = "openapi", schema(example = "Ra8#"))]
    text: String,
    /// Of the piece letters; by default English. A letter that it lacks is read in another.
    #[cfg_attr(feature = "openapi", schema(example = "en"))]
    language: Option<String>,
}

impl TypedMove {
    /// In UCI.
    pub fn read(&self) -> Result<String> {
        Ok(move_of(&self.text, &position_of(&self.fen)?, self.language.as_deref())?.to_string())
    }
}
