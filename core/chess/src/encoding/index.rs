//! Moves as places among a policy's logits.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Role, Square};

use super::layout::{FIRST_KNIGHT_CODE, KNIGHT_STEPS, LINE_STEPS};

/// The (file, rank) step of a move code.
const fn step_of(code: usize) -> (i8, i8) {
    if code >= FIRST_KNIGHT_CODE {
        return KNIGHT_STEPS[code - FIRST_KNIGHT_CODE];
    }
    let (file, rank) = LINE_STEPS[code % 8];
    let distance = code as i8 / 8 + 1;
    (file * distance, rank * distance)
}

/// The move code of each step, by file and rank difference plus 7.
static CODES: [[Option<u8>; 15]; 15] = {
    let mut codes = [[None; 15]; 15];
    let mut code = 0;
    while code < 64 {
        let (file, rank) = step_of(code);
        codes[(file + 7) as usize][(rank + 7) as usize] = Some(code as u8);
        code += 1;
    }
    codes
};

/// A move's place among the logits; `None` for a step that no piece makes. The four promotions
/// share one index.
#[inline]
pub fn policy_index(played: UciMove) -> Option<u16> {
    let from = played.from()?;
    let to = played.to()?;
    let file = 7 + to.file().to_usize() - from.file().to_usize();
    let rank = 7 + to.rank().to_usize() - from.rank().to_usize();
    Some(u16::from(CODES[file][rank]?) * 64 + u16::from(from.flip_vertical()))
}

/// The index of the same move with left and right swapped.
#[inline]
pub fn flipped_index(index: u16) -> u16 {
    let code = index / 64;
    let direction = if usize::from(code) < FIRST_KNIGHT_CODE {
        8 - code % 8
    } else {
        7 - code % 8
    };
    (code / 8 * 8 + direction % 8) * 64 + ((index % 64) ^ 7)
}

/// The legal move with a policy index. A pawn promotes to a queen.
pub fn move_at(position: &Chess, index: u16) -> Option<UciMove> {
    let is_it = |uci: &UciMove| {
        policy_index(*uci) == Some(index) && uci.promotion().is_none_or(|role| role == Role::Queen)
    };
    position
        .legal_moves()
        .into_iter()
        .map(UciMove::from_standard)
        .find(is_it)
}

pub(super) fn index_of(from: Square, to: Square) -> Option<u16> {
    policy_index(UciMove::Normal {
        from,
        to,
        promotion: None,
    })
}
