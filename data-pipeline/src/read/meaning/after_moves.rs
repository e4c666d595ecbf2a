//! Whether a table's scores are those of its positions, or of the positions after its moves. Only blunders tell.

use chessmarro_chess::value::Eval;
use chessmarro_engine::nnue;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::board::{Board, MAX_SEARCHED, spread};

/// In centipawns: what a blunder loses, and the lead beyond which nothing more counts as lost.
const BLUNDER: f32 = 250.0;
const WON: f32 = 700.0;
/// The blunders by which one answer has to lead to end the search, and to win at its end.
const CLEAR_LEAD: i32 = 5;
const LEAST_LEAD: i32 = 3;
const MAX_ROWS: usize = 1_000;

/// `read` gives a row's position, its move, and its score for the side that moves.
pub(in crate::read) fn scores_follow_moves<R: Copy>(
    rows: &[R],
    read: impl Fn(R) -> Option<(Chess, UciMove, Eval)>,
) -> bool {
    let capped = |score: Eval| score.centipawns().clamp(-WON, WON);
    let (mut quick, mut careful) = (Board::new(MAX_SEARCHED), Board::new(1));
    let mut lead = 0_i32;
    for (position, played, score) in spread(rows, MAX_ROWS).filter_map(read) {
        let Some(next) = played
            .to_move(&position)
            .ok()
            .and_then(|played| position.clone().play(played).ok())
        else {
            continue;
        };
        let (before, after) = (capped(quick.score(&position)), -capped(quick.score(&next)));
        if before - after < BLUNDER {
            continue;
        }
        let score = capped(score);
        if score > (before + after) / 2.0 {
            lead -= 1;
        } else {
            // A weak engine may score the material alone. And the second search sees a ply further, so it may
            // only have found what was already lost.
            let men = nnue::material(position.board()) * position.turn().fold_wb(1, -1);
            let is_below = |fair: Eval| capped(fair) - score >= BLUNDER;
            lead += i32::from(is_below(Eval::Centipawns(men as f32)) && is_below(careful.score(&position)));
        }
        if lead.abs() == CLEAR_LEAD {
            break;
        }
    }
    lead >= LEAST_LEAD
}
