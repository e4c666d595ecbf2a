//! What the searches need to know of a move, quickly.

use chessmarro_chess::game::key_of;
use shakmaty::zobrist::{Zobrist64, ZobristValue};
use shakmaty::{Chess, Move, Position, Role};

/// The key of the position after a move. shakmaty's own update gives up on a pawn's double step and on
/// lost castling rights, which are too common for that.
#[inline]
pub(crate) fn key_after(before: &Chess, key: u64, played: Move, after: &Chess) -> u64 {
    let Move::Normal {
        role,
        from,
        capture,
        to,
        promotion,
    } = played
    else {
        return key_of(after);
    };
    if before.castles().castling_rights() != after.castles().castling_rights() {
        return key_of(after);
    }
    let man = |square, role: Role, side| Zobrist64::zobrist_for_piece(square, role.of(side)).0;
    let en_passant = |position: &Chess| {
        let square = position
            .maybe_ep_square()
            .and_then(|_| position.legal_ep_square());
        square.map_or(0, |square| {
            Zobrist64::zobrist_for_en_passant_file(square.file()).0
        })
    };
    let moved = man(from, role, before.turn()) ^ man(to, promotion.unwrap_or(role), before.turn());
    let taken = capture.map_or(0, |victim| man(to, victim, after.turn()));
    key ^ moved ^ taken ^ en_passant(before) ^ en_passant(after) ^ Zobrist64::zobrist_for_white_turn().0
}

/// The moves that mate at once.
pub(crate) fn mates_in_one<'a>(position: &'a Chess, legal: &'a [Move]) -> impl Iterator<Item = Move> + 'a {
    legal.iter().copied().filter(|&played| {
        let mut after = position.clone();
        after.play_unchecked(played);
        after.is_checkmate()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_games::random_games;

    #[test]
    fn updated_keys_are_the_computed_ones() {
        for game in random_games(2_000) {
            let mut position = game.start().clone();
            for (&played, keys) in game.moves().iter().zip(game.keys().windows(2)) {
                let before = position.clone();
                position.play_unchecked(played);
                assert_eq!(key_after(&before, keys[0], played, &position), keys[1]);
            }
        }
    }
}
