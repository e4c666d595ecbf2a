//! Why a move was bad, where no tactic says: what the lines win, or else a plain fact of the board.

use shakmaty::{Bitboard, Board, Chess, Color, Move, Position, Square};

use super::motifs::{Fact, Motif};
use super::played_line::{PlayedLine, after, best_capture};
use super::spoils::Spoils;

/// Further on, a judge's line is too much of a guess.
const TRUSTED_PLIES: usize = 12;
/// A threat or a check counts among a line's first plies.
const NEAR_PLIES: usize = 3;

/// A position, and the judge's line from it.
pub(crate) struct Outlook<'a> {
    line: PlayedLine<'a>,
    last: Option<Move>,
    /// The line, with its last exchange played out.
    settled: Vec<Move>,
}

impl<'a> Outlook<'a> {
    /// `last` is the move that led to `position`.
    pub fn new(position: &Chess, last: Option<Move>, moves: &'a [Move]) -> Self {
        let line = PlayedLine::new(position, &moves[..moves.len().min(TRUSTED_PLIES)]);
        Outlook {
            settled: line.settled(),
            line,
            last,
        }
    }

    /// The points that the side to move is up by at the line's end, counted from before `last`.
    pub fn points(&self) -> i32 {
        Spoils::of(self.last, &self.settled).points()
    }

    /// Likewise, counted from here.
    pub fn points_from_here(&self) -> i32 {
        Spoils::of(None, &self.settled).points()
    }

    /// What the line wins for good.
    pub fn gain(&self) -> Option<Fact> {
        self.line.winning(Motif::Gain, self.last, 1)
    }

    pub fn recapture(&self) -> Option<Fact> {
        let first = *self.line.moves.first()?;
        let takes_back = self
            .last
            .is_some_and(|last| last.is_capture() && last.to() == first.to());
        (takes_back && self.points_from_here() > 0)
            .then(|| Fact::new(Motif::Recapture, &[first], 0, self.line.men(0, [first.to()])))
    }

    pub fn stalemate(&self) -> Option<Fact> {
        let plies = self.line.moves.len();
        let end = &self.line.positions[plies];
        let king = self.line.men(plies, end.board().king_of(end.turn()));
        end.is_stalemate()
            .then(|| Fact::new(Motif::Stalemate, self.line.moves, plies.saturating_sub(1), king))
    }

    /// What there is to say of a line that wins nothing yet. `elsewhere` is how the other line ends.
    pub fn pressure(&self, elsewhere: &Outlook) -> Option<Fact> {
        let near = || (0..self.line.moves.len().min(NEAR_PLIES)).step_by(2);
        near()
            .find_map(|key| self.threat(key).or_else(|| self.check(key)))
            .or_else(|| self.passed_pawn(elsewhere))
    }

    fn fact(&self, motif: Motif, key: usize, target: Square) -> Fact {
        Fact::new(
            motif,
            &self.line.moves[..=key],
            key,
            self.line.men(key + 1, [target]),
        )
    }

    /// What the mover would do with a second move, and could not have done with the first.
    fn threat(&self, key: usize) -> Option<Fact> {
        let again = self.line.positions[key + 1].clone().swap_turn().ok()?;
        let mates = |&played: &Move| after(&again, played).is_checkmate();
        if again.legal_moves().iter().any(mates) {
            return Some(self.fact(Motif::MateThreat, key, again.board().king_of(!self.line.side)?));
        }
        let (capture, _) = best_capture(&again).filter(|(capture, _)| capture.is_capture())?;
        let is_new = !self.line.positions[key].is_legal(capture);
        // A capture is answered by taking back, whatever else it attacks.
        (is_new && !self.line.moves[key].is_capture()).then(|| self.fact(Motif::Threat, key, capture.to()))
    }

    fn check(&self, key: usize) -> Option<Fact> {
        let checked = Some(&self.line.positions[key + 1]).filter(|position| position.is_check())?;
        Some(self.fact(Motif::Check, key, checked.board().king_of(checked.turn())?))
    }

    fn passed_pawn(&self, elsewhere: &Outlook) -> Option<Fact> {
        let side = self.line.side;
        let passed = |line: &PlayedLine, ply| passed_pawns(line.board(ply), side);
        let plies = self.line.moves.len();
        let usual = passed(&self.line, 0)
            .count()
            .max(passed(&elsewhere.line, elsewhere.line.moves.len()).count());
        let lasts = |&from: &usize| (from..=plies).all(|ply| passed(&self.line, ply).count() > usual);
        let end = (1..=plies).find(lasts)?;
        let new = (passed(&self.line, end) & !passed(&self.line, end - 1)).first()?;
        Some(self.fact(Motif::PassedPawn, end - 1, new))
    }
}

/// For a move that ended the game in a draw other than stalemate.
pub(crate) fn draw() -> Fact {
    Fact::new(Motif::Draw, &[], 0, Vec::new())
}

fn passed_pawns(board: &Board, side: Color) -> Bitboard {
    let others = board.pawns() & board.by_color(!side);
    let stops = |pawn: Square, other: Square| {
        pawn.file().distance(other.file()) <= 1
            && side.relative_rank(other.rank()) > side.relative_rank(pawn.rank())
    };
    let pawns = (board.pawns() & board.by_color(side)).into_iter();
    pawns
        .filter(|&pawn| !others.into_iter().any(|other| stops(pawn, other)))
        .collect()
}
