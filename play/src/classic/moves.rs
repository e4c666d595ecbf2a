//! The moves of a node, in the order to try them, and what a capture wins.

use arrayvec::ArrayVec;
use shakmaty::{Bitboard, Chess, Move, Position, Rank, Role, attacks};

/// Above the most legal moves that sixteen men can have.
const MOST_MOVES: usize = 320;

pub(super) fn price(role: Role) -> i32 {
    [100, 320, 330, 500, 950, 20_000][role as usize - 1]
}

/// What a move takes or promotes to.
pub(super) fn gain(played: Move) -> i32 {
    played.capture().map_or(0, price) + played.promotion().map_or(0, |role| price(role) - price(Role::Pawn))
}

/// The most valuable victim first, by the least valuable attacker.
pub(super) fn urgency(played: Move) -> i32 {
    8 * gain(played) - played.role() as i32
}

/// Whether a move loses material when both sides take on its square for as long as that pays.
pub(super) fn loses_exchange(position: &Chess, played: Move) -> bool {
    let Move::Normal { role, from, to, promotion, .. } = played else { return false };
    let (board, mut at_stake) = (position.board(), price(promotion.unwrap_or(role)));
    let (mut occupied, mut side, mut balance) =
        (board.occupied().without(from), !position.turn(), gain(played));
    loop {
        // Whoever is to take stops if the balance is already theirs, or gives up if taking cannot make it so.
        let is_theirs = side != position.turn();
        let after = if is_theirs { balance - at_stake } else { balance + at_stake };
        if (balance < 0) == is_theirs || (after < 0) != is_theirs {
            return balance < 0;
        }
        let attackers = board.attacks_to(to, side, occupied) & occupied;
        let cheapest =
            Role::ALL.into_iter().find_map(|role| Some((role, (attackers & board.by_role(role)).first()?)));
        let Some((role, square)) = cheapest else { return balance < 0 };
        (balance, at_stake, occupied, side) = (after, price(role), occupied.without(square), !side);
    }
}

/// Hands out the highest first. Most nodes end after a move or two, so it does not sort.
#[derive(Default)]
pub(super) struct Ordered(ArrayVec<(i32, Move), MOST_MOVES>);

impl Ordered {
    pub fn push(&mut self, rank: i32, played: Move) {
        self.0.push((rank, played));
    }

    /// Adds captures and promotions to a queen, some of which may leave the king in check.
    pub fn push_forcing(&mut self, position: &Chess) {
        let (board, mover, them) = (position.board(), position.turn(), position.them());
        let last_rank = Bitboard::from_rank(mover.relative_rank(Rank::Eighth));
        for role in Role::ALL {
            for from in position.our(role) {
                let mut targets = attacks::attacks(from, role.of(mover), board.occupied()) & them;
                if role == Role::Pawn {
                    targets |=
                        Bitboard::from(from).shift(mover.fold_wb(8, -8)) & last_rank & !board.occupied();
                }
                for to in targets {
                    let promotion = (role == Role::Pawn && last_rank.contains(to)).then_some(Role::Queen);
                    let played = Move::Normal { role, from, capture: board.role_at(to), to, promotion };
                    self.push(urgency(played), played);
                }
            }
        }
    }
}

impl Iterator for Ordered {
    type Item = Move;

    fn next(&mut self) -> Option<Move> {
        let (place, _) = self.0.iter().enumerate().max_by_key(|(_, (rank, _))| *rank)?;
        Some(self.0.swap_remove(place).1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::tests::{game, random_games};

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
            assert_eq!(loses_exchange(game.position(), game.legal(played).unwrap()), loses, "{board}");
        }
    }

    #[test]
    fn every_legal_capture_is_among_the_forcing_moves() {
        for game in random_games(500) {
            let mut forcing = Ordered::default();
            forcing.push_forcing(game.position());
            let (forcing, mut legal): (Vec<_>, _) = (forcing.collect(), game.position().legal_moves());
            legal.retain(|own| {
                gain(*own) > 0
                    && !own.is_en_passant()
                    && own.promotion().is_none_or(|role| role == Role::Queen)
            });
            assert!(legal.iter().all(|own| forcing.contains(own)));
        }
    }
}
