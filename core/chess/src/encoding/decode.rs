//! Planes turned back into a position, for the original project's files that have no FEN.

use shakmaty::{Bitboard, Chess, Color, Rank, Role, Setup, Square, attacks};

use super::index::index_of;
use super::layout::TURN_PLANE;
use super::planes::Planes;
use crate::fault::{Fault, Reason};
use crate::fen::legalise;

impl Planes {
    /// The position that has these planes. Castling and en passant rights come back where the
    /// move is legal now, and the counters start afresh.
    ///
    /// # Errors
    /// When no position has these planes.
    pub fn decode(&self) -> Result<Chess, Fault> {
        let mut setup = Setup::empty();
        let pieces = Role::ALL
            .into_iter()
            .flat_map(|role| [role.of(Color::White), role.of(Color::Black)]);
        for (piece, plane) in pieces.zip(self.0) {
            for square in Bitboard(plane.swap_bytes()) {
                setup.board.set_piece_at(square, piece);
            }
        }
        let turn = Color::from_white(self.0[TURN_PLANE] != 0);
        setup.turn = turn;
        let can_move = |from, to| index_of(from, to).is_some_and(|index| self.is_legal(index));
        let at_home = |square: Square| turn.fold_wb(square, square.flip_vertical());
        let king = at_home(Square::E1);
        for (to, rook) in [(Square::G1, Square::H1), (Square::C1, Square::A1)] {
            if setup.board.king_of(turn) == Some(king) && can_move(king, at_home(to)) {
                setup.castling_rights.add(at_home(rook));
            }
        }
        let capturers = setup.board.by_piece(turn.pawn()) & turn.relative_rank(Rank::Fifth);
        let empty = !setup.board.occupied();
        setup.ep_square = capturers.into_iter().find_map(|from| {
            (attacks::pawn_attacks(turn, from) & empty)
                .into_iter()
                .find(|&to| can_move(from, to))
        });
        let position = legalise(setup, &mut |_| {})?;
        if Planes::of(&position) != *self {
            return Err(Reason::BrokenRow.because("the move planes do not agree with the piece planes"));
        }
        Ok(position)
    }
}
