//! Squares and steps. A square is `row × 8 + column`, with row 0 on the far side.

use chessmarro_chess::encoding::Planes;
pub(super) use chessmarro_chess::encoding::{FIRST_MOVE_PLANE, KNIGHT_STEPS, LINE_STEPS, TURN_PLANE};
use shakmaty::Square;

/// (columns to the right, rows towards the far side).
pub(super) type Step = (i8, i8);

pub(super) const STRAIGHT: [Step; 4] = [LINE_STEPS[0], LINE_STEPS[2], LINE_STEPS[4], LINE_STEPS[6]];
pub(super) const DIAGONAL: [Step; 4] = [LINE_STEPS[1], LINE_STEPS[3], LINE_STEPS[5], LINE_STEPS[7]];
/// Our pawns' captures, then theirs.
pub(super) const PAWN: [[Step; 2]; 2] = [[(-1, 1), (1, 1)], [(-1, -1), (1, -1)]];

/// XOR with a square turns the board for Black.
const TURNED: usize = 56;

/// A square of the position that has these planes, as `row × 8 + column` of the mover's board.
#[inline]
pub fn square_place(square: Square, planes: &Planes) -> usize {
    square as usize ^ if planes.0[TURN_PLANE] != 0 { TURNED } else { 0 }
}

#[inline]
pub(super) fn square_bit(square: Square, planes: &Planes) -> u64 {
    1 << square_place(square, planes)
}

/// Our pawns, their pawns, our knights, and so on to their king, on the mover's board.
#[inline]
pub(super) fn movers_pieces(planes: &[u64; 77]) -> [u64; 12] {
    if planes[TURN_PLANE] != 0 {
        std::array::from_fn(|piece| planes[piece])
    } else {
        std::array::from_fn(|piece| planes[piece ^ 1].swap_bytes())
    }
}

/// The to-square of each policy index, or 64 where the move would leave the board.
static DESTINATIONS: [u8; 4096] = {
    let mut destinations = [64; 4096];
    let mut index = 0;
    while index < 4096 {
        let code = index / 64;
        let from = (index % 64) as i8;
        let ((right, up), times) = if code < 56 {
            (LINE_STEPS[code % 8], code as i8 / 8 + 1)
        } else {
            (KNIGHT_STEPS[code - 56], 1)
        };
        let row = from / 8 - up * times;
        let column = from % 8 + right * times;
        if 0 <= row && row < 8 && 0 <= column && column < 8 {
            destinations[index] = (8 * row + column) as u8;
        }
        index += 1;
    }
    destinations
};

/// Where the tower keeps the logit of a policy index: `from × 64 + to` on the mover's board.
/// `None` for a move off the board.
#[inline]
pub(super) fn pair_of(index: usize, white_moves: bool) -> Option<usize> {
    let turn = if white_moves { 0 } else { TURNED };
    let to = usize::from(*DESTINATIONS.get(index)?);
    (to < 64).then_some(((index % 64) ^ turn) * 64 + (to ^ turn))
}

/// The policy index of the same move with the ranks reversed.
#[inline]
pub(super) fn mirrored_index(index: usize) -> usize {
    let code = index / 64;
    let direction = if code < 56 { 12 - code % 8 } else { 11 - code % 8 };
    (code / 8 * 8 + direction % 8) * 64 + ((index % 64) ^ TURNED)
}

/// Where a cell of the flattened planes goes when ranks are reversed and colours swapped.
#[inline]
pub(super) fn mirrored_cell(cell: usize) -> usize {
    match cell.checked_sub(FIRST_MOVE_PLANE * 64) {
        Some(index) => FIRST_MOVE_PLANE * 64 + mirrored_index(index),
        None if cell / 64 == TURN_PLANE => cell,
        None => cell ^ 64 ^ TURNED,
    }
}
