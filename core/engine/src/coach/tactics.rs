//! A detector for each tactic. `key` is the ply of the move that may make it.

use shakmaty::{Bitboard, Move, Position, Role, Square, attacks};

use super::played_line::{MIN_GAIN, PlayedLine, after, won_on};
use crate::classic::exchange::{gain, net_gain, price};

/// The squares of a tactic's targets, and the ply by which it has been carried out.
pub(super) type Found = Option<(Vec<Square>, usize)>;

impl PlayedLine<'_> {
    /// The first move takes a piece that nothing defends.
    pub fn hanging(&self, owed: i32) -> Option<Square> {
        let played = *self
            .moves
            .first()
            .filter(|played| played.capture().is_some_and(|role| role != Role::Pawn))?;
        let square = played.to();
        let is_free = !self.is_defended(1, square) && net_gain(&self.positions[0], played) == gain(played);
        // If the reply takes as much elsewhere, it is one step of a trade.
        let answer = self.moves.get(1).map_or(0, |&reply| gain(reply));
        let follow_up = self.moves.get(2).map_or(0, |&next| gain(next));
        (is_free && answer <= follow_up && gain(played) - owed >= MIN_GAIN).then_some(square)
    }

    pub fn fork(&self, key: usize) -> Found {
        let from = self.moves[key].to();
        let after = key + 1;
        let board = self.board(after);
        let attacker_worth = self.worth(after, from);
        let taken = self
            .follow_up(key, from)
            .filter(|_| !board.kings().contains(from))?;
        let attackers = board.attacks_to(from, !self.side, board.occupied());
        let is_safe = attackers.is_empty()
            || board.attacks_to(from, self.side, board.occupied()).any()
                && attackers
                    .into_iter()
                    .all(|square| self.worth(after, square) >= attacker_worth);
        let attacked = board.attacks_from(from) & board.by_color(!self.side) & !board.pawns();
        let is_target = |&square: &Square| {
            self.worth(after, square) > attacker_worth
                || !self.is_defended(after, square) && !attackers.contains(square)
        };
        let mut targets: Vec<_> = attacked.into_iter().filter(is_target).collect();
        targets.sort_by_key(|&square| (square != taken, -self.worth(after, square)));
        targets.truncate(2);
        let is_cashed = targets.len() == 2 && targets[0] == taken;
        targets.sort_by_key(|&square| -self.worth(after, square));
        (is_safe && is_cashed).then_some((targets, key + 3))
    }

    pub fn skewer(&self, key: usize) -> Found {
        let from = self.moves[key].to();
        let after = key + 1;
        let behind = self.follow_up(key, from)?;
        let reply = self.moves[after];
        let front = reply
            .from()
            .filter(|&front| attacks::between(from, behind).contains(front))?;
        let is_won =
            self.worth(after, behind) > self.worth(after, from) || !self.is_defended(key + 3, behind);
        let is_lesser_piece =
            (price(Role::Knight)..self.worth(after, front)).contains(&self.worth(after, behind));
        (reply.to() != behind && is_lesser_piece && is_won).then_some((vec![front, behind], key + 3))
    }

    pub fn discovered_attack(&self, key: usize) -> Found {
        let played = self.moves[key];
        let after = &self.positions[key + 1];
        let left = played.from().filter(|_| !played.is_castle())?;
        if after.checkers().without(played.to()).any() {
            return Some((vec![after.board().king_of(!self.side)?], key + 1));
        }
        let from = self
            .moves
            .get(key + 2)?
            .from()
            .filter(|&from| from != played.to())?;
        let target = self.follow_up(key, from)?;
        let is_opened = attacks::between(from, target).contains(left)
            && after.board().attacks_from(from).contains(target);
        (is_opened && target != played.to() && self.moves[key + 1].to() != target)
            .then_some((vec![target], key + 3))
    }

    /// A man that is pinned to its king is won, or cannot take what it attacks.
    pub fn pin(&self, key: usize) -> Found {
        let after = key + 1;
        let board = self.board(after);
        let king = board.king_of(!self.side)?;
        let sliders = attacks::rook_attacks(king, Bitboard::EMPTY) & board.rooks_and_queens()
            | attacks::bishop_attacks(king, Bitboard::EMPTY) & (board.bishops() | board.queens());
        (sliders & board.by_color(self.side))
            .into_iter()
            .find_map(|pinner| {
                let blocker = (attacks::between(king, pinner) & board.occupied()).single_square();
                let pinned = blocker.filter(|&square| board.by_color(!self.side).contains(square))?;
                let is_dearer = |behind, than| self.worth(after, behind) > self.worth(after, than);
                let is_unguarded = |behind| board.attacks_to(behind, self.side, board.occupied()).is_empty();
                let spared =
                    board.attacks_from(pinned) & board.by_color(self.side) & !attacks::ray(king, pinner);
                if spared
                    .into_iter()
                    .any(|behind| is_dearer(behind, pinned) || is_unguarded(behind))
                {
                    return Some((vec![pinned], after));
                }
                let takes_pinner = |reply: &Move| reply.from() == Some(pinned) && reply.to() == pinner;
                let takes_pinned = |next: &Move| next.to() == pinned && next.is_capture();
                let is_taken = self.moves.get(after).is_some_and(takes_pinner)
                    || self.moves.get(key + 2).is_some_and(takes_pinned);
                let is_won = is_dearer(pinned, pinner) || !self.is_defended(after, pinned);
                (is_taken && is_won).then(|| (vec![pinned], key + 3))
            })
    }

    /// A piece is attacked, has no safe square, and is taken.
    pub fn trapped_piece(&self, key: usize) -> Found {
        let position = &self.positions[key + 1];
        let taking = self.moves.get(key + 2)?;
        let role = taking.capture().filter(|&role| role != Role::Pawn)?;
        let reply = self.moves[key + 1];
        let square = if reply.to() == taking.to() {
            reply.from()?
        } else {
            taking.to()
        };
        // One that takes something on its way out is traded, not trapped.
        if reply.to() == taking.to() && gain(reply) >= price(role) - MIN_GAIN {
            return None;
        }
        let board = position.board();
        let king = board.king_of(!self.side)?;
        let behind = board.attacks_to(king, self.side, board.occupied().without(square));
        if behind.any() || won_on(&position.clone().swap_turn().ok()?, square) < MIN_GAIN {
            return None;
        }
        let is_lost = |flight: &Move| {
            gain(*flight) < price(role) && won_on(&after(position, *flight), flight.to()) - gain(*flight) > 0
        };
        let moves = position.legal_moves();
        let mut flights = moves.iter().filter(|flight| flight.from() == Some(square));
        flights.all(is_lost).then(|| (vec![square], key + 3))
    }

    /// A defender is taken, and then the man that it defended.
    pub fn capturing_defender(&self, key: usize) -> Found {
        let first = Some(self.moves[key]).filter(|played| played.is_capture())?;
        let second = self.moves.get(key + 2).filter(|next| next.is_capture())?;
        let target = second.to();
        let is_same_man = self.board(key).piece_at(target) == self.board(key + 2).piece_at(target);
        let was_defended = self.board(key).attacks_from(first.to()).contains(target);
        let is_other_taker = second.from() != Some(first.to()) && second.role() != Role::King;
        let is_forced = self.positions[key].is_check() || self.positions[key + 1].is_check();
        let was_safe = self.worth(key + 2, target) <= price(second.role());
        let is_won = was_safe && !self.is_defended(key + 3, target) && self.moves[key + 1].to() != target;
        (is_same_man && was_defended && is_other_taker && !is_forced && is_won)
            .then(|| (vec![first.to(), target], key + 3))
    }

    pub fn promotion(&self, key: usize) -> Found {
        let played = Some(self.moves[key]).filter(|played| played.is_promotion())?;
        Some((vec![played.from()?], key + 1))
    }
}
