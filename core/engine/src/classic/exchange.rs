//! What a capture wins.

use shakmaty::{Chess, Move, Position, Role};

#[inline]
pub(crate) fn price(role: Role) -> i32 {
    [100, 320, 330, 500, 950, 20_000][role as usize - 1]
}

/// What a move takes or promotes to.
#[inline]
pub(crate) fn gain(played: Move) -> i32 {
    played.capture().map_or(0, price)
        + played
            .promotion()
            .map_or(0, |role| price(role) - price(Role::Pawn))
}

/// What a move wins once both sides have taken on its square for as long as that pays. Unlike
/// [`loses_exchange`] it plays the moves, and so knows of pins.
pub(crate) fn net_gain(position: &Chess, played: Move) -> i32 {
    let mut after = position.clone();
    after.play_unchecked(played);
    let replies = after
        .capture_moves()
        .into_iter()
        .filter(|reply| reply.to() == played.to());
    let cheapest = replies.min_by_key(|&reply| (price(reply.role()), -gain(reply)));
    gain(played) - cheapest.map_or(0, |reply| net_gain(&after, reply).max(0))
}

/// Whether a move loses material when both sides take on its square for as long as that pays.
#[inline]
pub(super) fn loses_exchange(position: &Chess, played: Move) -> bool {
    loses_more_than(0, position, played)
}

#[inline]
pub(super) fn loses_more_than(centipawns: i32, position: &Chess, played: Move) -> bool {
    let Move::Normal {
        role,
        from,
        to,
        promotion,
        ..
    } = played
    else {
        return false;
    };
    let board = position.board();
    let mut at_stake = price(promotion.unwrap_or(role));
    let mut occupied = board.occupied().without(from);
    let mut side = !position.turn();
    let mut balance = gain(played) + centipawns;
    loop {
        // Whoever is to take stops if the balance is already theirs, or gives up if taking cannot make it so.
        let is_theirs = side != position.turn();
        let after = if is_theirs {
            balance - at_stake
        } else {
            balance + at_stake
        };
        if (balance < 0) == is_theirs || (after < 0) != is_theirs {
            return balance < 0;
        }
        let attackers = board.attacks_to(to, side, occupied) & occupied;
        let cheapest = Role::ALL
            .into_iter()
            .find_map(|role| Some((role, (attackers & board.by_role(role)).first()?)));
        let Some((role, square)) = cheapest else {
            return balance < 0;
        };
        balance = after;
        at_stake = price(role);
        occupied = occupied.without(square);
        side = !side;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_games::game;

    #[test]
    fn exchanges_are_played_out_with_the_men_behind() {
        for (board, played, loses) in [
            ("k3r3/8/8/4p3/8/8/4R3/K7", "e2e5", true),
            ("k3r3/8/8/4p3/8/8/4R3/K3R3", "e2e5", false),
            ("k3r3/4r3/8/4p3/8/8/4R3/K3R3", "e2e5", true),
            ("k7/8/3p4/4r3/8/5N2/8/K7", "f3e5", false),
            ("8/8/3k4/4p3/8/5N2/8/K3R3", "e1e5", false),
            ("8/8/3k4/4p3/8/8/8/K3R3", "e1e5", true),
        ] {
            let game = game(&format!("{board} w - -"), "");
            assert_eq!(
                loses_exchange(game.position(), game.legal(played).unwrap()),
                loses,
                "{board}"
            );
        }
    }
}
