//! Games to step through on a page.

use maud::{PreEscaped, html};
use serde::Serialize;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Square};

use crate::board;
use crate::page::Page;

const SCRIPT: &str = include_str!("replay.js");
/// Each button's key, sign and name.
const BUTTONS: [(&str, &str, &str); 4] = [
    ("Home", "«", "first"),
    ("ArrowLeft", "‹", "back"),
    ("ArrowRight", "›", "forward"),
    ("End", "»", "last"),
];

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
            plies: plies(position, moves),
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

    /// The first position as a ply with no name, and then the moves.
    fn plies(&self) -> String {
        format!(
            ",{} {}",
            changes(None, &self.start),
            plies(&self.start, &self.moves)
        )
    }
}

/// Each ply as `name,changes`, where a change is a square's number and its new piece. So the script needs
/// no rules.
fn plies(start: &Chess, moves: &[UciMove]) -> String {
    let mut position = start.clone();
    let mut plies = Vec::new();
    for uci in moves {
        let Ok(played) = uci.to_move(&position) else {
            break;
        };
        let before = position.clone();
        let number = if before.turn().is_white() {
            format!("{}.", before.fullmoves())
        } else {
            String::new()
        };
        let san = SanPlus::from_move_and_play_unchecked(&mut position, played);
        plies.push(format!("{number}{san},{}", changes(Some(&before), &position)));
    }
    plies.join(" ")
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
        // The graphs of a game's steps take most of the list's room.
        let has_graphs = games.iter().any(|game| !game.steps.is_empty());
        let rows = if has_graphs { games.len().min(4) } else { 16 };
        self.add(html! {
            section {
                select id="games" size=(rows) aria-label="Games" {
                    @for game in games {
                        @let steps = serde_json::to_string(&game.steps).expect("plain data");
                        option data-plies=(game.plies()) data-steps=(steps) data-note=(game.note) {
                            (game.title)
                        }
                        "\n"
                    }
                }
                div id="graphs" {}
            }
            section {
                svg viewBox=(board::VIEW_BOX) role="img" {
                    (board::squares())
                    (board::coordinates(&Chess::new()))
                    g id="men" transform="scale(.1)" {}
                }
                nav {
                    @for (key, sign, name) in BUTTONS {
                        button data-key=(key) aria-label=(name) { (sign) }
                    }
                }
            }
            section {
                div id="moves" {}
                div id="said" aria-live="polite" {}
                small id="note" {}
            }
            script type="module" { (PreEscaped(SCRIPT)) }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plies_list_the_changed_squares_up_to_an_illegal_move() {
        let moves = ["e2e4", "e7e5", "e4e5", "g1f3"].map(|uci| uci.parse().unwrap());
        assert_eq!(plies(&Chess::default(), &moves), "1.e4,12-28P e5,36p52-");
    }

    #[test]
    fn a_note_cannot_leave_its_attribute() {
        let game = Replay::new(String::new(), "\"><img>".to_owned(), Chess::default(), Vec::new());
        let mut page = Page::with_replay("");
        page.games(&[game]);
        assert!(page.finish().contains("data-note=\"&quot;&gt;&lt;img&gt;\""));
    }
}
