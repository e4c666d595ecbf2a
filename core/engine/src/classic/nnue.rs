//! What a position is worth beyond its material, from an "efficiently updatable neural network" (NNUE).
//!
//! Each side sees the board its own way up, with its king on the right. It has an input for each man on each
//! square, and one hidden layer. The two sides' units give the score, by weights that depend on how many men are
//! left. `train/examples/fit_classic` makes the weights.

use std::sync::LazyLock;

use arrayvec::ArrayVec;
use chessmarro_kernels::{Accumulate, Kernel, Units};
use shakmaty::{Bitboard, Board, ByColor, Chess, Color, File, Piece, Position, Role, Square};

use super::exchange::{net_gain, price};

pub const HIDDEN: usize = Units::COUNT;
pub const INPUTS: usize = 12 * 64;
pub const STAGES: usize = 4;
/// The weights are rows of [`HIDDEN`] numbers: one for each input, the units' biases, and then for each stage the
/// output's weights for the mover's units and for the other side's.
pub const BIAS_ROW: usize = INPUTS;
pub const ROWS: usize = BIAS_ROW + 1 + 2 * STAGES;
/// What a weight of 1 is stored as, in the hidden layer and in the output.
pub const HIDDEN_SCALE: i32 = Units::ONE as i32;
pub const OUTPUT_SCALE: i32 = 64;
/// The centipawns for an output of 1.
pub const CENTIPAWNS: i32 = 200;

static WEIGHTS: LazyLock<Vec<Units>> = LazyLock::new(|| {
    let bytes: &[u8; 2 * HIDDEN * ROWS] = include_bytes!("nnue.i16");
    let rows = bytes.as_chunks::<2>().0.as_chunks::<HIDDEN>().0;
    rows.iter()
        .map(|row| Units(row.map(i16::from_le_bytes)))
        .collect()
});

/// How one side sees the board.
#[derive(Clone, Copy)]
pub struct View {
    side: Color,
    is_mirrored: bool,
}

impl View {
    #[inline]
    pub fn of(board: &Board, side: Color) -> Self {
        let king = board.king_of(side).expect("a legal position has kings");
        View {
            side,
            is_mirrored: king.file() < File::E,
        }
    }

    #[inline]
    pub fn input(self, piece: Piece, square: Square) -> u16 {
        let kind = 6 * u16::from(piece.color != self.side) + piece.role as u16 - 1;
        64 * kind + (u16::from(square) ^ self.side.fold_wb(0, 56) ^ (7 * u16::from(self.is_mirrored)))
    }
}

/// The first of the two rows of the output's weights for this board.
#[inline]
pub fn output_row(board: &Board) -> usize {
    BIAS_ROW + 1 + 2 * ((board.occupied().count() - 1) / 8).min(STAGES - 1)
}

/// In centipawns, for White.
#[inline]
pub fn material(board: &Board) -> i32 {
    let lead = |role: Role| {
        let men = board.by_role(role);
        price(role) * (2 * (men & board.white()).count() as i32 - men.count() as i32)
    };
    lead(Role::Pawn) + lead(Role::Knight) + lead(Role::Bishop) + lead(Role::Rook) + lead(Role::Queen)
}

/// The search asks only about positions with no check and nothing to win at once, so only those are fitted.
pub fn is_quiet(position: &Chess) -> bool {
    let forcing = position.capture_moves().into_iter();
    let mut forcing = forcing.chain(position.promotion_moves());
    !position.is_check() && forcing.all(|played| net_gain(position, played) < price(Role::Pawn) / 2)
}

/// A board, its material, and each side's sums for it.
#[derive(Clone)]
struct Accumulator {
    board: Board,
    material: i32,
    sums: ByColor<Units>,
}

/// A search's next board differs from its last in a few men, so only their weights are added and taken away.
/// Whole numbers add up the same in any order, so a score never depends on the earlier boards.
pub(super) struct Nnue {
    kernel: Kernel,
    weights: &'static [Units],
    /// One for each way that the two views can be mirrored.
    accumulators: Box<[Accumulator]>,
}

impl Nnue {
    pub fn new() -> Self {
        let empty = Accumulator {
            board: Board::empty(),
            material: 0,
            sums: ByColor::new_with(|_| WEIGHTS[BIAS_ROW]),
        };
        Nnue {
            kernel: Kernel::best(),
            weights: &WEIGHTS,
            accumulators: vec![empty; 4].into(),
        }
    }

    /// The mover's lead in material, and what is to be added to it, in centipawns.
    pub fn evaluate(&mut self, board: &Board, mover: Color) -> (i32, i32) {
        let views = [mover, !mover].map(|side| View::of(board, side));
        let slot = |view: View| usize::from(view.is_mirrored) << view.side as usize;
        let last = &mut self.accumulators[slot(views[0]) | slot(views[1])];
        let differs = |men: fn(&Board) -> Bitboard| men(board) ^ men(&last.board);
        let changed = differs(Board::white)
            | differs(Board::black)
            | differs(Board::pawns)
            | differs(Board::knights)
            | differs(Board::bishops)
            | differs(Board::rooks)
            | differs(Board::queens);
        let mut added = [ArrayVec::<u16, 64>::new(), ArrayVec::new()];
        let mut removed = [ArrayVec::<u16, 64>::new(), ArrayVec::new()];
        last.material += list_inputs(board, changed, views, &mut added);
        last.material -= list_inputs(&last.board, changed, views, &mut removed);
        last.board.clone_from(board);
        let mut totals = [0; 2];
        for (number, total) in totals.iter_mut().enumerate() {
            self.kernel.run(Accumulate {
                sums: last.sums.get_mut(views[number].side),
                weights: self.weights,
                added: &added[number],
                removed: &removed[number],
                output: &self.weights[output_row(board) + number],
                total,
            });
        }
        let output = (totals[0] + totals[1]) / (HIDDEN_SCALE * HIDDEN_SCALE);
        (
            mover.fold_wb(last.material, -last.material),
            output * CENTIPAWNS / OUTPUT_SCALE,
        )
    }
}

/// Lists each view's inputs for the men on these squares. Returns their material, for White.
#[inline(always)]
fn list_inputs(
    board: &Board,
    squares: Bitboard,
    views: [View; 2],
    lists: &mut [ArrayVec<u16, 64>; 2],
) -> i32 {
    let mut material = 0;
    for square in squares & board.occupied() {
        let piece = board.piece_at(square).expect("the square is occupied");
        material += piece.color.fold_wb(1, -1) * price(piece.role);
        lists[0].push(views[0].input(piece, square));
        lists[1].push(views[1].input(piece, square));
    }
    material
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_games::random_games;

    #[test]
    fn a_score_depends_on_neither_earlier_boards_nor_colours() {
        let mut used = Nnue::new();
        for game in random_games(300) {
            let (board, mover) = (game.position().board(), game.position().turn());
            let scores = used.evaluate(board, mover);
            assert_eq!(scores.0, mover.fold_wb(1, -1) * material(board));
            assert_eq!(scores, Nnue::new().evaluate(board, mover));
            assert_eq!(scores, used.evaluate(&board.clone().into_mirrored(), !mover));
        }
    }
}
