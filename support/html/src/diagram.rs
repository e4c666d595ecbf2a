//! A board with what one or more players would do on it.

use maud::html;
use shakmaty::Chess;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;

use crate::board;
use crate::page::Page;

const MAX_ARROWS: usize = 3;
/// Above any share, so that it still shows around an arrow for the same move.
const RIGHT_BOLDNESS: f32 = 1.5;

/// A board, and the moves to draw on it.
#[derive(Clone, Debug)]
pub struct Diagram<'a> {
    pub position: &'a Chess,
    /// For each of the page's frames, moves and their shares, the likeliest first. The first few
    /// get arrows, and all of them colour their to-squares.
    pub frames: &'a [Vec<(UciMove, f32)>],
    /// The right moves, drawn in green.
    pub right: &'a [UciMove],
    /// Lines of text under the board.
    pub notes: Vec<String>,
    /// The one frame that it shows in, if not all.
    pub only_in: Option<usize>,
}

impl<'a> Diagram<'a> {
    /// A board that shows in every frame, with no right moves and no notes.
    pub fn new(position: &'a Chess, frames: &'a [Vec<(UciMove, f32)>]) -> Self {
        Diagram {
            position,
            frames,
            right: &[],
            notes: Vec::new(),
            only_in: None,
        }
    }
}

/// A move in SAN, or in UCI if it is not legal.
pub fn move_name(position: &Chess, uci: UciMove) -> String {
    uci.to_move(position).map_or(uci.to_string(), |legal| {
        SanPlus::from_move(position.clone(), legal).to_string()
    })
}

fn likeliest(moves: &[(UciMove, f32)]) -> &[(UciMove, f32)] {
    &moves[..moves.len().min(MAX_ARROWS)]
}

fn caption(position: &Chess, moves: &[(UciMove, f32)]) -> String {
    let names: Vec<_> = likeliest(moves)
        .iter()
        .map(|&(uci, share)| format!("{} {:.0}%", move_name(position, uci), 100.0 * share))
        .collect();
    names.join(", ")
}

impl Page {
    /// Adds a board.
    pub fn diagram(&mut self, title: &str, diagram: &Diagram) {
        let position = diagram.position;
        let frames: Vec<_> = diagram
            .frames
            .iter()
            .enumerate()
            .filter(|(frame, _)| diagram.only_in.is_none_or(|only| only == *frame))
            .collect();
        self.add(html! {
            section data-frame=[diagram.only_in] {
                h2 { (title) }
                svg viewBox=(board::VIEW_BOX) role="img" {
                    (board::squares())
                    (board::coordinates(position))
                    @for (frame, moves) in &frames {
                        g data-frame=(frame) class="heat" { (board::heat(position, moves)) }
                    }
                    (board::pieces(position))
                    g class="right" {
                        @for &uci in diagram.right { (board::arrow(position, uci, RIGHT_BOLDNESS)) }
                    }
                    @for (frame, moves) in &frames {
                        g data-frame=(frame) class="own" {
                            @for &(uci, share) in likeliest(moves) { (board::arrow(position, uci, share)) }
                        }
                    }
                }
                @for (frame, moves) in &frames {
                    span data-frame=(frame) { (caption(position, moves)) }
                }
                @for note in &diagram.notes { small { (note) } }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagram_for_one_frame_draws_only_that_frame() {
        let frames = ["e2e4", "g1f3"].map(|uci| vec![(uci.parse().unwrap(), 0.5)]);
        let position = Chess::default();
        let mut diagram = Diagram::new(&position, &frames);
        diagram.only_in = Some(1);
        let mut page = Page::new("");
        page.diagram("", &diagram);
        let html = page.finish();
        assert!(html.contains(r#"<section data-frame="1">"#));
        assert!(html.contains("Nf3 50%"));
        assert!(!html.contains("e4 50%"));
    }
}
