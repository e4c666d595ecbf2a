//! Proves forced mates by trying every defence. As in chess problems, the fifty-move rule and
//! repetition do not count.
//!
//! ```
//! let position = chessmarro_chess::parse_fen("k7/8/2K5/8/8/8/8/7R w - -")?;
//! let mate = chessmarro_engine::mate::fastest(&position, 3).unwrap();
//! assert_eq!((mate.moves, mate.keys.len()), (2, 2));
//! # Ok::<(), chessmarro_chess::Fault>(())
//! ```

use std::collections::HashMap;

use shakmaty::uci::UciMove;
use shakmaty::zobrist::Zobrist128;
use shakmaty::{Bitboard, ByRole, Chess, EnPassantMode, Move, Position, attacks};

/// Each further move takes some thirty times as long, so a longer search could run for hours.
pub const LONGEST: u8 = 6;
/// The most positions that one search remembers.
const MAX_KNOWN: usize = 1 << 21;

/// The fastest forced mate in a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mate {
    /// The mover's moves, the mating one included.
    pub moves: u8,
    /// Every first move that mates so soon.
    pub keys: Vec<UciMove>,
}

/// The fastest mate that the mover can force within so many moves, at most [`LONGEST`].
pub fn fastest(position: &Chess, within: u8) -> Option<Mate> {
    let mut solver = Solver::default();
    let legal = position.legal_moves();
    (1..=within.min(LONGEST)).find_map(|moves| {
        let keys = legal
            .iter()
            .filter(|&&key| solver.is_lost(&after(position, key), moves - 1));
        let keys: Vec<_> = keys.copied().map(UciMove::from_standard).collect();
        (!keys.is_empty()).then_some(Mate { moves, keys })
    })
}

/// Whether this move forces mate within so many moves, itself included.
pub fn is_forced_by(position: &Chess, key: UciMove, within: u8) -> bool {
    let is_key = |key| Solver::default().is_lost(&after(position, key), within.min(LONGEST) - 1);
    within > 0 && key.to_move(position).is_ok_and(is_key)
}

fn after(position: &Chess, played: Move) -> Chess {
    let mut position = position.clone();
    position.play_unchecked(played);
    position
}

/// Tells most quiet moves from checks without playing them. Only a check can mate.
struct Checks {
    /// Where each kind of man would check from.
    direct: ByRole<Bitboard>,
    /// The first men on the lines from the king, where one of the mover's could be looking along it.
    blockers: Bitboard,
}

impl Checks {
    fn of(position: &Chess) -> Self {
        let board = position.board();
        let defender = !position.turn();
        let king = board.king_of(defender).expect("a legal position has kings");
        let sliders = attacks::rook_attacks(king, Bitboard::EMPTY) & board.rooks_and_queens()
            | attacks::bishop_attacks(king, Bitboard::EMPTY) & board.bishops_and_queens();
        let lines = (sliders & position.us())
            .into_iter()
            .fold(Bitboard::EMPTY, |lines, slider| {
                lines | attacks::between(king, slider)
            });
        let direct = ByRole::new_with(|role| attacks::attacks(king, role.of(defender), board.occupied()));
        Checks {
            blockers: lines & direct.queen,
            direct,
        }
    }

    fn could_be(&self, candidate: Move) -> bool {
        let Move::Normal {
            role,
            from,
            to,
            promotion: None,
            ..
        } = candidate
        else {
            return true;
        };
        self.direct.get(role).contains(to) || self.blockers.contains(from)
    }
}

#[derive(Default)]
struct Solver {
    /// By moves left, the attack and the defence that last worked. They mostly work again.
    attacks: [Option<Move>; LONGEST as usize],
    defences: [Option<Move>; LONGEST as usize],
    known: HashMap<(Zobrist128, u8), bool>,
}

impl Solver {
    /// Whether the mover is mated, or will be within so many of the opponent's moves.
    fn is_lost(&mut self, position: &Chess, moves: u8) -> bool {
        if moves == 0 {
            return position.is_checkmate();
        }
        let mut legal = position.legal_moves();
        let depth = usize::from(moves);
        if legal.is_empty() {
            return position.is_check();
        }
        let last = self.defences[depth];
        legal.sort_unstable_by_key(|&candidate| {
            (
                Some(candidate) != last,
                !candidate.is_capture(),
                std::cmp::Reverse(candidate.role()),
            )
        });
        let defence = legal
            .into_iter()
            .find(|&defence| !self.can_mate(&after(position, defence), moves));
        self.defences[depth] = defence.or(last);
        defence.is_none()
    }

    fn can_mate(&mut self, position: &Chess, moves: u8) -> bool {
        let key = (moves > 1).then(|| (position.zobrist_hash(EnPassantMode::Legal), moves));
        if let Some(&known) = key.and_then(|key| self.known.get(&key)) {
            return known;
        }
        let mut legal = position.legal_moves();
        let depth = usize::from(moves);
        if moves == 1 {
            let checks = Checks::of(position);
            legal.retain(|candidate| checks.could_be(*candidate));
        }
        if let Some(place) = legal
            .iter()
            .position(|&candidate| Some(candidate) == self.attacks[depth])
        {
            legal.swap(0, place);
        }
        let attack = legal
            .into_iter()
            .find(|&attack| self.is_lost(&after(position, attack), moves - 1));
        self.attacks[depth] = attack.or(self.attacks[depth]);
        if let Some(key) = key.filter(|_| self.known.len() < MAX_KNOWN) {
            self.known.insert(key, attack.is_some());
        }
        attack.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn solved(fen: &str) -> Option<(u8, String)> {
        let Mate { moves, keys } = fastest(&chessmarro_chess::parse_fen(fen).unwrap(), 3)?;
        Some((moves, keys.iter().map(|key| format!("{key} ")).collect()))
    }

    #[test]
    fn stalemate_is_no_mate_and_underpromotion_is_tried() {
        assert_eq!(
            solved("8/k1P5/2K5/8/8/8/8/8 w - -"),
            Some((2, "c7c8r ".to_owned()))
        );
    }

    #[test]
    fn castling_can_mate() {
        assert_eq!(
            solved("4rkr1/4p1p1/8/8/8/8/8/4K2R w K -").map(|(moves, keys)| (moves, keys.contains("e1g1"))),
            Some((1, true))
        );
    }
}
