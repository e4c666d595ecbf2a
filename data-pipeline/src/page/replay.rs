//! Games to step through on a page.

use html_escape::{encode_double_quoted_attribute as attribute, encode_text as escape};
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
}

impl Replay {
    /// `title` names it in the list of games, and `note` goes under its moves.
    pub fn new(title: String, note: String, start: Chess, moves: Vec<UciMove>) -> Self {
        Replay { title, note, start, moves }
    }

    /// Each ply as `name,changes`, where a change is a square's number and its new man. So the script
    /// needs no rules.
    fn plies(&self) -> String {
        let (mut position, mut plies) =
            (self.start.clone(), vec![format!(",{}", changes(None, &self.start))]);
        for uci in &self.moves {
            let Ok(played) = uci.to_move(&position) else { break };
            let before = position.clone();
            let number =
                if before.turn().is_white() { format!("{}.", before.fullmoves()) } else { String::new() };
            let san = SanPlus::from_move_and_play_unchecked(&mut position, played);
            plies.push(format!("{number}{san},{}", changes(Some(&before), &position)));
        }
        plies.join(" ")
    }
}

fn changes(before: Option<&Chess>, after: &Chess) -> String {
    let changed = Square::ALL.into_iter().filter_map(|square| {
        let (old, new) =
            (before.and_then(|before| before.board().piece_at(square)), after.board().piece_at(square));
        (old != new).then(|| format!("{}{}", u8::from(square), new.map_or('-', |piece| piece.char())))
    });
    changed.collect()
}

impl Page {
    /// Adds a list of games and a board to replay them on, once, to a page made by [`Page::with_replay`].
    pub fn games(&mut self, games: &[Replay]) {
        let option = |game: &Replay| {
            format!(
                "<option data-plies=\"{}\" data-note=\"{}\">{}</option>\n",
                game.plies(),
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
        self.0 += &format!(
            "<section><select id=\"games\" size=\"16\" aria-label=\"Games\">{}</select></section>\
             <section><svg viewBox=\"0 0 8 8\" role=\"img\">{}<g id=\"men\" transform=\"scale(.1)\"></g></svg><nav>{}</nav></section>\
             <section><div id=\"moves\"></div><small id=\"note\"></small></section>\n<script type=\"module\">{SCRIPT}</script>\n",
            games.iter().map(option).collect::<String>(),
            board::squares(),
            buttons.concat()
        );
    }
}
