//! A board with what one or more players would do on it.

use html_escape::encode_text as escape;
use shakmaty::Chess;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;

use super::{Page, board};

const ARROWS: usize = 3;
/// Above any share, so that it still shows around an arrow for the same move.
const RIGHT_BOLDNESS: f32 = 1.5;

/// A board, and the moves to draw on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagram<'a> {
    /// The position.
    pub position: &'a Chess,
    /// For each of the page's frames, moves and their shares, the likeliest first. The first few
    /// get arrows, and all of them warm their to-squares.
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

impl Page {
    /// Adds a board.
    pub fn diagram(&mut self, title: &str, diagram: &Diagram) {
        let position = diagram.position;
        let mut heat = String::new();
        let mut arrows = String::new();
        let mut captions = String::new();
        let shown = diagram
            .frames
            .iter()
            .enumerate()
            .filter(|(frame, _)| diagram.only_in.is_none_or(|only| only == *frame));
        for (frame, moves) in shown {
            let likeliest = moves.iter().take(ARROWS);
            let drawn: String = likeliest
                .clone()
                .map(|&(uci, share)| board::arrow(position, uci, share))
                .collect();
            let names: Vec<_> = likeliest
                .map(|&(uci, share)| format!("{} {:.0}%", move_name(position, uci), 100.0 * share))
                .collect();
            heat += &format!(
                "<g data-frame=\"{frame}\" class=\"heat\">{}</g>",
                board::heat(position, moves)
            );
            arrows += &format!("<g data-frame=\"{frame}\" class=\"own\">{drawn}</g>");
            captions += &format!("<span data-frame=\"{frame}\">{}</span>", names.join(", "));
        }
        let right: String = diagram
            .right
            .iter()
            .map(|&uci| board::arrow(position, uci, RIGHT_BOLDNESS))
            .collect();
        captions.extend(
            diagram
                .notes
                .iter()
                .map(|note| format!("<small>{}</small>", escape(note))),
        );
        self.0 += &format!(
            "<section{}><h2>{}</h2><svg viewBox=\"0 0 8 8\" role=\"img\">{}{heat}{}<g class=\"right\">{right}</g>{arrows}</svg>{captions}</section>\n",
            diagram
                .only_in
                .map(|frame| format!(" data-frame=\"{frame}\""))
                .unwrap_or_default(),
            escape(title),
            board::squares(),
            board::men(position),
        );
    }
}
