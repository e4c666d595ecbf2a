//! The layers of a chess diagram, for the inside of an `<svg>` in which a square is one unit wide.

use maud::{Markup, PreEscaped, html};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Square};

/// Moves with a smaller share get no arrow in [`board_svg`].
const MIN_ARROW_SHARE: f32 = 0.04;
/// Squares with a smaller share are not coloured.
const MIN_HEAT_SHARE: f32 = 0.005;
/// A board, and its coordinates.
pub(crate) const VIEW_BOX: &str = "-.4 0 8.4 8.4";
const GLYPHS: [char; 6] = ['♟', '♞', '♝', '♜', '♛', '♚'];
/// Keeps the pawn from becoming an emoji.
const TEXT_PRESENTATION: char = '\u{fe0e}';
const PIECE_STYLE: &str = "\
.chessmarro :is(.w,.b){font-size:9px}\
.chessmarro .w{fill:#fff;stroke:#000;stroke-width:.5;paint-order:stroke}";

/// A picture of a position from the mover's side, with an arrow for each move that has a share of note.
pub fn board_svg(position: &Chess, moves: &[(UciMove, f32)]) -> String {
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" class="chessmarro" viewBox=(VIEW_BOX)
            width="320" height="320" text-anchor="middle"
        {
            style { (PreEscaped(PIECE_STYLE)) }
            (squares())
            (pieces(position))
            g fill="#1747a6" {
                @for &(uci, share) in moves {
                    @if share >= MIN_ARROW_SHARE { (arrow(position, uci, share.min(1.0))) }
                }
            }
            (coordinates(position))
        }
    };
    picture.into_string()
}

/// The centre of a square, on a board 8 units wide that is drawn from the mover's side.
fn centre(square: Square, position: &Chess) -> (f32, f32) {
    let square = position.turn().fold_wb(square, square.rotate_180());
    (
        square.file().to_u32() as f32 + 0.5,
        7.5 - square.rank().to_u32() as f32,
    )
}

pub(crate) fn squares() -> Markup {
    let dark: String = (0..8)
        .map(|row| format!("M{} {row}.5H8", (row + 1) % 2))
        .collect();
    html! {
        path d="M0 0H8V8H0z" fill="#f0d9b5" {}
        path d=(dark) stroke="#b58863" stroke-dasharray="1" {}
    }
}

pub(crate) fn pieces(position: &Chess) -> Markup {
    html! {
        g transform="scale(.1)" {
            @for (square, piece) in position.board().iter() {
                @let (x, y) = centre(square, position);
                text class=(piece.color.char()) x=(10.0 * x) y=(10.0 * y + 3.2) {
                    (GLYPHS[piece.role as usize - 1]) (TEXT_PRESENTATION)
                }
            }
        }
    }
}

/// The files' letters and the ranks' numbers, outside the board.
pub(crate) fn coordinates(position: &Chess) -> Markup {
    let diagonal = (0..8).map(|step| Square::new(9 * step));
    html! {
        g transform="scale(.1)" font-size="3" fill="#888" text-anchor="middle" {
            @for square in diagonal {
                @let (x, y) = centre(square, position);
                text x=(10.0 * x) y="83.3" { (square.file().char()) }
                text x="-2" y=(10.0 * y + 1.0) { (square.rank().char()) }
            }
        }
    }
}

/// Each square, the more opaque the larger the share of the moves that end on it.
pub(crate) fn heat(position: &Chess, moves: &[(UciMove, f32)]) -> Markup {
    let share_of = |square: Square| -> f32 {
        moves
            .iter()
            .filter(|(uci, _)| uci.to() == Some(square))
            .map(|(_, share)| share)
            .sum()
    };
    html! {
        @for square in Square::ALL {
            @let share = share_of(square);
            @if share >= MIN_HEAT_SHARE {
                @let (x, y) = centre(square, position);
                path d={ "M" (x - 0.5) " " (y - 0.5) "h1v1h-1z" }
                    opacity=(format!("{:.2}", 0.85 * share.sqrt())) {}
            }
        }
    }
}

/// An arrow that is bolder for a larger share.
pub(crate) fn arrow(position: &Chess, uci: UciMove, share: f32) -> Markup {
    let Some((from, to)) = uci.from().zip(uci.to()) else {
        return html! {};
    };
    let (x, y) = centre(from, position);
    let (to_x, to_y) = centre(to, position);
    let length = (to_x - x).hypot(to_y - y);
    let degrees = (to_y - y).atan2(to_x - x).to_degrees();
    let half_shaft = 0.04 + 0.12 * share;
    let half_head = half_shaft + 0.13;
    let neck = length - 0.4;
    let placing = format!("translate({x} {y})rotate({degrees:.1})");
    let opacity = format!("{:.2}", 0.35 + 0.6 * share);
    let outline =
        format!("M.2 {half_shaft:.2}H{neck:.2}v.13L{length:.2} 0 {neck:.2} -{half_head:.2}v.13H.2z");
    html! { path transform=(placing) opacity=(opacity) d=(outline) {} }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_likely_moves_get_an_arrow() {
        let moves = [("e2e4", 0.9), ("a2a3", 0.01)].map(|(uci, share)| (uci.parse().unwrap(), share));
        let svg = board_svg(&Chess::default(), &moves);
        assert_eq!(svg.matches("rotate(").count(), 1);
        assert!(svg.contains("translate(4.5 6.5)rotate(-90.0)"));
        assert_eq!(svg.matches("<path").count(), svg.matches("</path>").count());
    }
}
