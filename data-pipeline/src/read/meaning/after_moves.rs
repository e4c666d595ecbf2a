//! Whether a table's scores are those of its positions, or of the positions after its moves. Only mistakes tell.

use chessmarro_chess::value::Eval;
use chessmarro_engine::nnue;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::board::{Board, MAX_SEARCHED, spread};
use super::weigh::CLEAR;

/// In centipawns: what a blunder loses, and the lead beyond which nothing more counts as lost.
const BLUNDER: f32 = 250.0;
const WON: f32 = 700.0;
/// The blunders by which one answer has to lead to end the search, and to win at its end.
const CLEAR_LEAD: i32 = 5;
const LEAST_LEAD: i32 = 3;
const MAX_ROWS: usize = 1_000;
/// In centipawns: the least change between two rows that counts as a swing.
const SWING: f32 = 100.0;
/// The share of swings that favour the first row's mover, if the scores follow the moves. If they do not, it is
/// under 1% for a strong engine, and about half for one that sees nothing coming.
const RISES_AFTER_MOVES: f32 = 0.97;
const RISES_BY_CHANCE: f32 = 0.5;

struct Ply {
    position: Chess,
    played: Move,
    next: Chess,
    /// In centipawns, for the side that moves.
    score: f32,
}

fn capped(score: Eval) -> f32 {
    score.centipawns().clamp(-WON, WON)
}

/// `read` gives a row's position, its move, and its score for the side that moves.
pub(in crate::read) fn scores_follow_moves<R: Copy>(
    rows: &[R],
    read: impl Fn(R) -> Option<(Chess, UciMove, Eval)>,
) -> bool {
    let ply = |row| {
        let (position, played, score) = read(row)?;
        let played = played.to_move(&position).ok()?;
        Some(Ply {
            next: position.clone().play(played).ok()?,
            position,
            played,
            score: capped(score),
        })
    };
    let first: Vec<_> = rows.iter().copied().take(MAX_ROWS).filter_map(ply).collect();
    swings_come_early(&first) || blunders_are_foreseen(spread(rows, MAX_ROWS).filter_map(ply))
}

/// For rows in the order of their games. A move can only lower its player's true score, so a rise from one row to
/// the next is the next row's mistake, shown before it is made.
fn swings_come_early(plies: &[Ply]) -> bool {
    let (mut falls, mut quiet_rises, mut material_rises) = (0.0, 0.0, 0.0);
    for (ply, reply) in plies.iter().zip(plies.iter().skip(1)) {
        if ply.next.board() != reply.position.board() || ply.next.turn() != reply.position.turn() {
            continue;
        }
        let change = -reply.score - ply.score;
        if change <= -SWING {
            falls += 1.0;
        } else if change >= SWING && (ply.played.is_capture() || ply.played.is_promotion()) {
            material_rises += 1.0;
        } else if change >= SWING {
            quiet_rises += 1.0;
        }
    }
    let log_odds = quiet_rises * (RISES_AFTER_MOVES / RISES_BY_CHANCE).ln()
        + falls * ((1.0 - RISES_AFTER_MOVES) / (1.0 - RISES_BY_CHANCE)).ln();
    // The score of an engine that does not search rises too, but mostly with captures.
    log_odds > CLEAR && quiet_rises > material_rises
}

/// For rows in any order: whether the scores already show what a search finds the moves to lose.
fn blunders_are_foreseen(plies: impl Iterator<Item = Ply>) -> bool {
    let (mut quick, mut careful) = (Board::new(MAX_SEARCHED), Board::new(1));
    let mut lead = 0_i32;
    for Ply {
        position,
        next,
        score,
        ..
    } in plies
    {
        let (before, after) = (capped(quick.score(&position)), -capped(quick.score(&next)));
        if before - after < BLUNDER {
            continue;
        }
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
