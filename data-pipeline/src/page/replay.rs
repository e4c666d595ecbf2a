//! Games to step through on a page.

use html_escape::{
    encode_double_quoted_attribute as attribute, encode_single_quoted_attribute, encode_text as escape,
};
use serde::Serialize;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Square};

use super::{Page, board};

const SCRIPT: &str = include_str!("replay.js");

/// A game, and what to say of it.
#[derive(Clone, Debug)]
pub struct Replay {
    title: String,
    note: String,
    start: Chess,
    moves: Vec<UciMove>,
    steps: Vec<Step>,
}

/// What to say of a position, and of the move that led to it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Such as `??`, to go after the move.
    pub mark: &'static str,
    /// `inaccuracy`, `mistake` and `blunder` each get a colour.
    pub label: &'static str,
    /// Shown while the position is.
    pub text: String,
    /// White's chance, from 0 to 1, for the curve.
    pub chance: f32,
    /// White's expected score in rollouts, then the low and the high end of its band.
    pub expected: Option<[f64; 3]>,
    /// What the move did to the mover's expected score, and whether that is within the noise.
    pub impact: Option<(f64, bool)>,
    /// Lines to step into.
    pub asides: Vec<Aside>,
}

/// A line that leaves a game.
#[derive(Clone, Debug, Serialize)]
pub struct Aside {
    title: String,
    from: usize,
    plies: String,
}

impl Aside {
    /// `moves` start at `position`, which is `from` plies into the game.
    pub fn new(title: String, from: usize, position: &Chess, moves: &[UciMove]) -> Self {
        Aside {
            title,
            from,
            plies: plies(position, moves).join(" "),
        }
    }
}

impl Replay {
    /// `title` names it in the list of games, and `note` goes under its moves.
    pub fn new(title: String, note: String, start: Chess, moves: Vec<UciMove>) -> Self {
        Replay {
            title,
            note,
            start,
            moves,
            steps: Vec::new(),
        }
    }

    /// Adds a step for the first position, and one for each move.
    pub fn with_steps(self, steps: Vec<Step>) -> Self {
        Replay { steps, ..self }
    }
}

/// Each ply as `name,changes`, where a change is a square's number and its new man. So the script needs
/// no rules.
fn plies(start: &Chess, moves: &[UciMove]) -> Vec<String> {
    let mut position = start.clone();
    let ply = |uci: &UciMove| {
        let played = uci.to_move(&position).ok()?;
        let before = position.clone();
        let number = if before.turn().is_white() {
            format!("{}.", before.fullmoves())
        } else {
            String::new()
        };
        let san = SanPlus::from_move_and_play_unchecked(&mut position, played);
        Some(format!("{number}{san},{}", changes(Some(&before), &position)))
    };
    moves.iter().map_while(ply).collect()
}

fn changes(before: Option<&Chess>, after: &Chess) -> String {
    let changed = Square::ALL.into_iter().filter_map(|square| {
        let old = before.and_then(|before| before.board().piece_at(square));
        let new = after.board().piece_at(square);
        (old != new).then(|| format!("{}{}", u8::from(square), new.map_or('-', |piece| piece.char())))
    });
    changed.collect()
}

impl Page {
    /// Adds a list of games and a board to replay them on, once, to a page made by [`Page::with_replay`].
    pub fn games(&mut self, games: &[Replay]) {
        let option = |game: &Replay| {
            format!(
                "<option data-plies=\",{} {}\" data-steps='{}' data-note=\"{}\">{}</option>\n",
                changes(None, &game.start),
                plies(&game.start, &game.moves).join(" "),
                encode_single_quoted_attribute(&serde_json::to_string(&game.steps).expect("plain data")),
                attribute(&game.note),
                escape(&game.title)
            )
        };
        let buttons = [
            ("Home", "«", "first"),
            ("ArrowLeft", "‹", "back"),
            ("ArrowRight", "›", "forward"),
            ("End", "»", "last"),
        ]
        .map(|(key, sign, name)| format!("<button data-key=\"{key}\" aria-label=\"{name}\">{sign}</button>"));
        let rows = if games.iter().all(|game| game.steps.is_empty()) {
            16
        } else {
            games.len().min(4)
        };
        self.0 += &format!(
            "<section><select id=\"games\" size=\"{rows}\" aria-label=\"Games\">{}</select><div id=\"graphs\"></div></section>\
             <section><svg viewBox=\"0 0 8 8\" role=\"img\">{}<g id=\"men\" transform=\"scale(.1)\"></g></svg><nav>{}</nav></section>\
             <section><div id=\"moves\"></div><div id=\"said\" aria-live=\"polite\"></div><small id=\"note\"></small></section>\n<script type=\"module\">{SCRIPT}</script>\n",
            games.iter().map(option).collect::<String>(),
            board::squares(),
            buttons.concat()
        );
    }
}
