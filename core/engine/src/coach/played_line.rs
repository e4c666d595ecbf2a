//! A line with its positions, and the count of what it wins.

use shakmaty::{Board, Chess, Color, Move, Position, Role, Square};

use crate::classic::exchange::{gain, net_gain, price};

/// More than a pawn, and no more than a rook for a bishop.
pub(super) const MIN_GAIN: i32 = 150;
/// A tactic has paid off within so many plies.
const PAYS_WITHIN: usize = 5;

pub(super) struct PlayedLine<'a> {
    pub moves: &'a [Move],
    /// Before each move, and after the last.
    pub positions: Vec<Chess>,
    /// Who makes the first move.
    pub side: Color,
}

impl<'a> PlayedLine<'a> {
    pub fn new(position: &Chess, moves: &'a [Move]) -> Self {
        let mut positions = vec![position.clone()];
        for &played in moves {
            positions.push(after(&positions[positions.len() - 1], played));
        }
        PlayedLine {
            moves,
            positions,
            side: position.turn(),
        }
    }

    /// Its first moves, and then the best capture and the captures on that square, for as long as they pay.
    pub fn settled(&self, plies: usize) -> Vec<Move> {
        let mut moves = self.moves[..plies].to_vec();
        let mut position = self.positions[plies].clone();
        let mut next = best_capture(&position);
        while let Some((capture, _)) = next {
            position.play_unchecked(capture);
            moves.push(capture);
            next = best_capture_on(&position, capture.to());
        }
        moves
    }

    /// What stands on these squares before a ply.
    pub fn men(&self, ply: usize, squares: impl IntoIterator<Item = Square>) -> Vec<(Role, Square)> {
        let man = |square| Some((self.board(ply).role_at(square)?, square));
        squares.into_iter().filter_map(man).collect()
    }

    pub fn board(&self, ply: usize) -> &Board {
        self.positions[ply].board()
    }

    pub fn worth(&self, ply: usize, square: Square) -> i32 {
        self.board(ply).role_at(square).map_or(0, price)
    }

    /// Whether the mover's earlier moves were checks or captures, so that the line was not merely likely.
    pub fn is_forcing(&self, key: usize) -> bool {
        (0..key)
            .step_by(2)
            .all(|ply| self.moves[ply].is_capture() || self.positions[ply + 1].is_check())
    }

    /// The first length from `from` on at which the mover is well over `owed` up, whatever is taken next.
    pub fn paid(&self, from: usize, owed: i32) -> Option<usize> {
        (from..=self.moves.len().min(from + PAYS_WITHIN))
            .filter(|end| end % 2 == 1)
            .find(|&end| {
                let signs = [1, -1].into_iter().cycle();
                let won: i32 = self.moves[..end]
                    .iter()
                    .zip(signs)
                    .map(|(&played, sign)| sign * gain(played))
                    .sum();
                let lost = best_capture(&self.positions[end]).map_or(0, |(_, won)| won);
                won - lost - owed >= MIN_GAIN
            })
    }

    /// The square that the man on `from` takes on, two plies after `key`.
    pub fn follow_up(&self, key: usize, from: Square) -> Option<Square> {
        self.moves
            .get(key + 2)
            .filter(|next| next.is_capture() && next.from() == Some(from))
            .map(|next| next.to())
    }

    pub fn is_defended(&self, ply: usize, square: Square) -> bool {
        self.board(ply)
            .attacks_to(square, !self.side, self.board(ply).occupied())
            .any()
    }
}

pub(super) fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

/// The capture or promotion that wins the most, and what it wins, if any wins something.
pub(super) fn best_capture(position: &Chess) -> Option<(Move, i32)> {
    best_of(position, |played| gain(played) > 0)
}

fn best_capture_on(position: &Chess, square: Square) -> Option<(Move, i32)> {
    best_of(position, |played| played.is_capture() && played.to() == square)
}

fn best_of(position: &Chess, is_wanted: impl Fn(Move) -> bool) -> Option<(Move, i32)> {
    let wanted = position
        .legal_moves()
        .into_iter()
        .filter(|&played| is_wanted(played));
    wanted
        .map(|played| (played, net_gain(position, played)))
        .filter(|&(_, won)| won > 0)
        .max_by_key(|&(_, won)| won)
}

/// What the side to move wins by taking on a square; 0 if that does not pay.
pub(super) fn won_on(position: &Chess, square: Square) -> i32 {
    best_capture_on(position, square).map_or(0, |(_, won)| won)
}
