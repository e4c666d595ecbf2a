//! A position's worth in centipawns: its material, the NNUE's correction, and what is known of bare endings.

use shakmaty::{Board, Chess, Color, Position, Role, Square};

use super::exchange::price;
use super::nnue::{Nnue, material};

/// Engines' scores say little about how large a won position's lead is, so beyond this material decides.
const MAX_CORRECTION: i32 = 900;
/// With no pawns, a smaller lead in material does not win.
const MIN_WINNING_LEAD: i32 = 400;

pub(super) enum Evaluator {
    Full(Nnue),
    Material,
}

impl Evaluator {
    /// For the side to move.
    #[inline]
    pub fn evaluate(&mut self, position: &Chess) -> i32 {
        let (board, mover) = (position.board(), position.turn());
        let Evaluator::Full(nnue) = self else {
            return mover.fold_wb(1, -1) * material(board);
        };
        let (material, correction) = nnue.evaluate(board, mover);
        let score = material + correction.clamp(-MAX_CORRECTION, MAX_CORRECTION);
        let (leader, sign) = if score > 0 { (mover, 1) } else { (!mover, -1) };
        let score = sign * with_few_men(board, leader, sign * material, sign * score);
        // A lead that is getting nowhere fades towards the fifty-move draw.
        score * (200 - position.halfmoves().min(100) as i32) / 200
    }
}

/// With no pawns a small lead does not win, and a bare king must be driven to the edge. Scores are the leader's.
#[inline]
fn with_few_men(board: &Board, leader: Color, material: i32, score: i32) -> i32 {
    let ours = board.by_color(leader);
    let has_pawns = (ours & board.pawns()).any();
    let is_bare = !board.by_color(!leader).more_than_one();
    if has_pawns && (!is_bare || (ours & board.rooks_and_queens()).is_empty()) {
        return score;
    }
    let has_only_knights = ours.is_subset(board.kings() | board.knights());
    if material < MIN_WINNING_LEAD || has_only_knights && material <= 2 * price(Role::Knight) {
        return score / 8;
    }
    let [strong_king, weak_king] =
        [leader, !leader].map(|side| board.king_of(side).expect("a legal position has kings"));
    let base = if is_bare { material + MAX_CORRECTION } else { score };
    base + 10 * outwards(weak_king) + 8 * (14 - steps_between(strong_king, weak_king))
}

/// From 0 in the middle to 6 in a corner.
fn outwards(square: Square) -> i32 {
    let along = |line: i32| (3 - line).max(line - 4);
    along(square.file().into()) + along(square.rank().into())
}

fn steps_between(a: Square, b: Square) -> i32 {
    (a.file().distance(b.file()) + a.rank().distance(b.rank())) as i32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_games::game;

    fn worth(board: &str) -> i32 {
        Evaluator::Full(Nnue::new()).evaluate(game(&format!("{board} w - -"), "").position())
    }

    #[test]
    fn the_start_is_level_and_an_advanced_passed_pawn_counts() {
        assert!((0..60).contains(&worth("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR")));
        assert!(worth("6k1/5ppp/1P6/8/8/8/5PP1/6K1") > worth("6k1/5ppp/8/8/8/8/5PPP/6K1") + 150);
    }

    #[test]
    fn endings_that_cannot_be_won_are_level() {
        for board in ["k7/8/8/8/8/8/8/KNN5", "kb6/8/8/8/8/8/8/K2R4"] {
            assert!(worth(board).abs() < 150, "{board}");
        }
        assert!(worth("k7/8/8/8/8/8/8/K2R4") > worth("8/8/8/4k3/8/8/8/K2R4"));
        assert!(worth("8/8/8/4k3/8/8/8/K2R4") > 1_000);
    }
}
