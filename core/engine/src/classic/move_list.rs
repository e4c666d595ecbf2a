//! Moves that wait to be searched, and the fast generation of captures.

use arrayvec::ArrayVec;
use shakmaty::{Bitboard, Chess, Move, Position, Rank, Role, Square, attacks};

use super::exchange::gain;
use super::table::packed;

/// Above the most legal moves that sixteen men can have.
const MAX_MOVES: usize = 320;

/// Moves by rank. Each is one number, with its rank above its code, so that finding the best is cheap.
pub(super) struct MoveList(ArrayVec<i32, MAX_MOVES>);

impl MoveList {
    #[inline]
    pub fn new() -> Self {
        MoveList(ArrayVec::new())
    }

    #[inline]
    pub fn push(&mut self, rank: i32, code: u16) {
        self.0.push(rank << 15 | i32::from(code));
    }

    /// Captures but en passant, and promotions to a queen: the most valuable victim first, by the least
    /// valuable attacker.
    pub fn push_forcing(&mut self, position: &Chess) {
        let board = position.board();
        let mover = position.turn();
        let them = position.them();
        let occupied = board.occupied();
        let last_rank = Bitboard::from_rank(mover.relative_rank(Rank::Eighth));
        let mut add = |role, from, targets: Bitboard| {
            if targets.any() {
                self.push_each(position, role, from, targets);
            }
        };
        let pawns = position.our(Role::Pawn);
        let forward = mover.fold_wb(8, -8);
        let promotions = last_rank & !occupied;
        // Pawns with nothing on the rank ahead, beside them or before them, need no look.
        let behind = (them | promotions).shift(-forward);
        for from in pawns & (behind.shift(1) | behind.shift(-1) | promotions.shift(-forward)) {
            add(
                Role::Pawn,
                from,
                attacks::pawn_attacks(mover, from) & them | Bitboard::from(from).shift(forward) & promotions,
            );
        }
        for from in position.our(Role::Knight) {
            add(Role::Knight, from, attacks::knight_attacks(from) & them);
        }
        for from in position.our(Role::Bishop) {
            add(Role::Bishop, from, attacks::bishop_attacks(from, occupied) & them);
        }
        for from in position.our(Role::Rook) {
            add(Role::Rook, from, attacks::rook_attacks(from, occupied) & them);
        }
        for from in position.our(Role::Queen) {
            add(Role::Queen, from, attacks::queen_attacks(from, occupied) & them);
        }
        for from in position.our(Role::King) {
            add(Role::King, from, attacks::king_attacks(from) & them);
        }
    }

    /// Out of line, so that the many men with nothing to take cost no call.
    #[inline(never)]
    fn push_each(&mut self, position: &Chess, role: Role, from: Square, targets: Bitboard) {
        for to in targets {
            let promotion = (role == Role::Pawn && Bitboard::BACKRANKS.contains(to)).then_some(Role::Queen);
            let played = Move::Normal {
                role,
                from,
                capture: position.board().role_at(to),
                to,
                promotion,
            };
            self.push(capture_rank(played), packed(played));
        }
    }

    pub fn push_evasions(&mut self, position: &Chess) {
        for &played in &position.legal_moves() {
            self.push(capture_rank(played), packed(played));
        }
    }

    pub fn retain(&mut self, position: &Chess, keeps: impl Fn(Move) -> bool) {
        self.0
            .retain(|entry| unpacked(position, *entry as u16 & 0x7fff).is_some_and(&keeps));
    }

    #[inline(always)]
    pub fn take(&mut self, position: &Chess) -> Option<Move> {
        let mut place = 0;
        let mut highest = *self.0.first()?;
        for (index, &entry) in self.0.iter().enumerate().skip(1) {
            (place, highest) = if entry > highest {
                (index, entry)
            } else {
                (place, highest)
            };
        }
        unpacked(position, self.0.swap_remove(place) as u16 & 0x7fff)
    }
}

#[inline]
fn capture_rank(played: Move) -> i32 {
    8 * gain(played) - played.role() as i32
}

/// The move with this code, if the mover has a man to make it with.
#[inline(always)]
pub(super) fn unpacked(position: &Chess, code: u16) -> Option<Move> {
    let [from, to] = [code, code >> 6].map(|bits| Square::new(u32::from(bits & 63)));
    let role = position
        .board()
        .role_at(from)
        .filter(|_| position.us().contains(from))?;
    let capture = position.board().role_at(to);
    Some(match role {
        Role::King if position.us().contains(to) => Move::Castle { king: from, rook: to },
        Role::Pawn if capture.is_none() && from.file() != to.file() => Move::EnPassant { from, to },
        _ => Move::Normal {
            role,
            from,
            capture,
            to,
            promotion: Role::try_from(code >> 12).ok(),
        },
    })
}
