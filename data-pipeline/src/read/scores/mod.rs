//! Works out whose side scores are from and what they are measured in, by holding them against the chess.
//! Every kind of file has writers that do it each way.

mod of_games;
mod of_positions;

use chessmarro_chess::FenText;
pub(super) use of_games::{GameScores, Neighbours};
pub(super) use of_positions::{SideVotes, side_of_engine_scores};

/// Whole numbers no larger than this are as likely pawns as centipawns.
pub(super) const SMALL: f32 = 15.0;

/// In pawns.
fn material_for_white(fen: &FenText) -> i32 {
    let worth = |letter: &u8| {
        let size = match letter.to_ascii_lowercase() {
            b'p' => 1,
            b'n' | b'b' => 3,
            b'r' => 5,
            b'q' => 9,
            _ => 0,
        };
        if letter.is_ascii_uppercase() { size } else { -size }
    };
    fen.as_bytes()
        .iter()
        .take_while(|&&byte| byte != b' ')
        .map(worth)
        .sum()
}
