//! A line with its positions, and the count of what it wins.

use shakmaty::{Board, Chess, Color, Move, Position, Role, Square};

use super::spoils::Spoils;
use crate::classic::exchange::{gain, net_gain, price};

/// More than a pawn, and no more than a rook for a bishop.
pub(super) const MIN_GAIN: i32 = 150;
/// A tactic has paid off within so many plies.
const PAYS_WITHIN: usize = 5;
/// Material that is won later than this depends on too many guesses at the opponent's moves.
const WON_WITHIN: usize = 7;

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

    /// Its moves, and then the best capture for as long as one pays.
    pub fn settled(&self) -> Vec<Move> {
        let mut moves = self.moves.to_vec();
        let mut position = self.positions[moves.len()].clone();
        while let Some((capture, _)) = best_capture(&position) {
            position.play_unchecked(capture);
            moves.push(capture);
        }
        moves
    }

    /// Whether no exchange is under way after so many plies: there is no check, nothing can be taken at a profit,
    /// and the next two moves take nothing. Where the line does not have those, nothing may be threatened either.
    fn is_quiet(&self, plies: usize) -> bool {
        let position = &self.positions[plies];
        let next = &self.moves[plies..self.moves.len().min(plies + 2)];
        let has_no_capture = |position: &Chess| best_capture(position).is_none();
        !position.is_check()
            && has_no_capture(position)
            && next.iter().all(|&played| gain(played) == 0)
            && (next.len() == 2
                || position
                    .clone()
                    .swap_turn()
                    .is_ok_and(|passed| has_no_capture(&passed)))
    }

    /// The first quiet position at which the mover is at least so many points up, and stays so for the rest of the
    /// line: its plies, and what has been won. The count begins before `last`. The opponent must be the one to move:
    /// on club games, Stockfish refuted 7% of the claims made with the winner to move, and 0.5% of the others.
    pub fn won(&self, last: Option<Move>, points: i32) -> Option<(usize, Spoils)> {
        let quiet = (1..=self.moves.len()).filter(|&plies| self.is_quiet(plies));
        let counts: Vec<_> = quiet
            .map(|plies| (plies, Spoils::of(last, &self.moves[..plies])))
            .collect();
        let in_the_end = Spoils::of(last, &self.settled()).points();
        let lasts = |(plies, spoils): &&(usize, Spoils)| {
            let mut later = counts.iter().filter(|(other, _)| other > plies);
            plies % 2 == 1
                && (points..=in_the_end).contains(&spoils.points())
                && later.all(|(_, then)| then.points() >= spoils.points())
        };
        counts
            .iter()
            .find(lasts)
            .filter(|(plies, _)| *plies <= WON_WITHIN)
            .cloned()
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
