//! Where Lc0's two policy heads keep the logits that ours has in [`LOGIT_PLANES`] boards.

use chessmarro_chess::encoding::policy_index;
use chessmarro_network::features::lc0::{LOGIT_PLANES, PROMOTION_CODES};
use shakmaty::uci::UciMove;
use shakmaty::{Rank, Square};

pub const CONVOLUTIONAL_CHANNELS: usize = 80;
pub const CLASSICAL_LOGITS: usize = 1_858;

/// The convolutional head's channel for one of our boards. It goes by direction and then by distance, and
/// ends with each direction's promotions to a rook, a bishop and a queen.
pub fn channel_of(plane: usize) -> usize {
    match plane {
        ..56 => plane % 8 * 7 + plane / 8,
        56..64 => plane,
        _ => 64 + 3 * (plane - 64) + 2,
    }
}

/// The classical head's logit for each of ours that is a move. It goes by from-square and then by
/// to-square, and ends with each pawn's promotions to a queen, a rook and a bishop.
pub fn classical_logits() -> Vec<Option<usize>> {
    let moves = Square::ALL.into_iter().flat_map(|from| {
        Square::ALL.into_iter().filter_map(move |to| {
            let promotion = None;
            let index = policy_index(UciMove::Normal { from, to, promotion })?;
            Some((from, usize::from(index)))
        })
    });
    let mut logits = vec![None; 64 * LOGIT_PLANES];
    let mut next = 0;
    for (_, index) in moves.clone() {
        logits[index] = Some(next);
        next += 1;
    }
    for (_, index) in moves.filter(|(from, _)| from.rank() == Rank::Seventh) {
        if let Some(direction) = PROMOTION_CODES.iter().position(|&code| code == index / 64) {
            logits[64 * (64 + direction) + index % 64] = Some(next);
            next += 3;
        }
    }
    debug_assert_eq!(next, CLASSICAL_LOGITS);
    logits
}
