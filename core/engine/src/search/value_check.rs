//! Tests whether a network's value head was trained. No file says so, and one that only ever saw moves
//! gives noise.

use chessmarro_chess::{Observation, parse_fen};
use chessmarro_network::Evaluation;
use shakmaty::{Board, Color};

/// By how much, on average, being a queen up must be valued above being a queen down.
const MIN_GAP: f32 = 0.1;
const BOARDS: [&str; 2] = [
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR",
    "3q1rk1/pp3ppp/2n5/8/8/2N5/PP3PPP/3Q1RK1",
];

/// Pairs of positions: the mover is a queen up, and then a queen down.
pub fn observations() -> Vec<Observation> {
    let mut observations = Vec::new();
    for board in BOARDS {
        for loser in [Color::Black, Color::White] {
            let mut board: Board = board.parse().expect("a board");
            for square in board.queens() & board.by_color(loser) {
                board.discard_piece_at(square);
            }
            let position = parse_fen(&format!("{board} w - -")).expect("a position");
            observations.push(Observation::of(&position));
        }
    }
    observations
}

/// Whether these evaluations of [`observations`] show that a queen is worth having.
pub fn passes(evaluations: &[Evaluation]) -> bool {
    let gaps = evaluations
        .chunks_exact(2)
        .map(|pair| pair[0].value - pair[1].value);
    gaps.sum::<f32>() > MIN_GAP * BOARDS.len() as f32
}
