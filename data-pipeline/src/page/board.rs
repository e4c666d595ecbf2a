//! Chess diagrams.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Square};

/// The centre of a square, on a board 8 units wide that is drawn from the mover's side.
fn centre(square: Square, position: &Chess) -> (f32, f32) {
    let square = position.turn().fold_wb(square, square.rotate_180());
    (
        square.file().to_u32() as f32 + 0.5,
        7.5 - square.rank().to_u32() as f32,
    )
}

/// The empty board, as the inside of an `<svg viewBox="0 0 8 8">`.
pub(super) fn squares() -> String {
    let dark: String = (0..8)
        .map(|row| format!("M{} {row}.5H8", (row + 1) % 2))
        .collect();
    format!(
        "<path d=\"M0 0H8V8H0z\" fill=\"#f0d9b5\"/><path d=\"{dark}\" stroke=\"#b58863\" stroke-dasharray=\"1\"/>"
    )
}

pub(super) fn men(position: &Chess) -> String {
    let men = position.board().iter().map(|(square, piece)| {
        let (x, y) = centre(square, position);
        let side = piece.color.char();
        // The variation selector keeps the pawn from becoming an emoji.
        let glyph = ['♟', '♞', '♝', '♜', '♛', '♚'][piece.role as usize - 1];
        format!(
            "<text class=\"{side}\" x=\"{}\" y=\"{}\">{glyph}\u{fe0e}</text>",
            10.0 * x,
            10.0 * y + 3.2
        )
    });
    format!("<g transform=\"scale(.1)\">{}</g>", men.collect::<String>())
}

/// A picture of a position from the mover's side, with an arrow for each move that has a share of note.
pub fn board_svg(position: &Chess, moves: &[(UciMove, f32)]) -> String {
    const FAINTEST: f32 = 0.04;
    let shown = moves.iter().filter(|(_, share)| *share >= FAINTEST);
    let arrows: String = shown
        .map(|&(uci, share)| arrow(position, uci, share.min(1.0)))
        .collect();
    let names = (0..8).map(|step| {
        let square = Square::new(9 * step);
        let (x, y) = centre(square, position);
        let x = 10.0 * x;
        let y = 10.0 * y + 1.0;
        let file = square.file();
        let rank = square.rank();
        format!("<text x=\"{x}\" y=\"83.3\">{file}</text><text x=\"-2\" y=\"{y}\">{rank}</text>")
    });
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chessmarro\" viewBox=\"-.4 0 8.4 8.4\" width=\"320\" height=\"320\" text-anchor=\"middle\">\
         <style>.chessmarro :is(.w,.b){{font-size:9px}}.chessmarro .w{{fill:#fff;stroke:#000;stroke-width:.5;paint-order:stroke}}</style>\
         {}{}<g fill=\"#1747a6\">{arrows}</g><g transform=\"scale(.1)\" font-size=\"3\" fill=\"#888\">{}</g></svg>",
        squares(),
        men(position),
        names.collect::<String>()
    )
}

/// Each square, the more opaque the larger the share of the moves that end on it.
pub(super) fn heat(position: &Chess, moves: &[(UciMove, f32)]) -> String {
    const FAINTEST: f32 = 0.005;
    let cells = Square::ALL.into_iter().filter_map(|square| {
        let share: f32 = moves
            .iter()
            .filter(|(uci, _)| uci.to() == Some(square))
            .map(|(_, share)| share)
            .sum();
        let (x, y) = centre(square, position);
        (share >= FAINTEST).then(|| {
            format!(
                "<path d=\"M{} {}h1v1h-1z\" opacity=\"{:.2}\"/>",
                x - 0.5,
                y - 0.5,
                0.85 * share.sqrt()
            )
        })
    });
    cells.collect()
}

/// An arrow that is bolder for a larger share.
pub(super) fn arrow(position: &Chess, uci: UciMove, share: f32) -> String {
    let Some((from, to)) = uci.from().zip(uci.to()) else {
        return String::new();
    };
    let (x, y) = centre(from, position);
    let (to_x, to_y) = centre(to, position);
    let length = (to_x - x).hypot(to_y - y);
    let degrees = (to_y - y).atan2(to_x - x).to_degrees();
    let half = 0.04 + 0.12 * share;
    let neck = length - 0.4;
    format!(
        "<path transform=\"translate({x} {y})rotate({degrees:.1})\" opacity=\"{:.2}\" \
         d=\"M.2 {half:.2}H{neck:.2}v.13L{length:.2} 0 {neck:.2} -{:.2}v.13H.2z\"/>",
        0.35 + 0.6 * share,
        half + 0.13
    )
}
