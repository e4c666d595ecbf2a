//! The 77 planes that a network sees, and the 4096 indices of its policy.
//!
//! ```
//! use chessmarro_data::encoding::{Planes, policy_index};
//!
//! let planes = Planes::of(&shakmaty::Chess::new());
//! assert_eq!(planes.legal_indices().count(), 20);
//! assert_eq!(policy_index("e2e4".parse()?), Some(564));
//! # Ok::<(), shakmaty::uci::ParseUciMoveError>(())
//! ```

mod board;
mod decode;
mod legal;

pub(crate) use board::Bitboards;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position, Role, Square};

/// The number of input planes.
pub const PLANES: usize = 77;
/// The number of policy logits.
pub const POLICY_SIZE: usize = 4096;

const TURN_PLANE: usize = 12;
const FIRST_MOVE_PLANE: usize = 13;
const FIRST_KNIGHT_CODE: usize = 56;

/// (file, rank) steps in the order of the move codes.
const LINE_STEPS: [(i8, i8); 8] = [
    (0, 1),
    (1, 1),
    (1, 0),
    (1, -1),
    (0, -1),
    (-1, -1),
    (-1, 0),
    (-1, 1),
];
const KNIGHT_STEPS: [(i8, i8); 8] = [
    (1, 2),
    (2, 1),
    (2, -1),
    (1, -2),
    (-1, -2),
    (-2, -1),
    (-2, 1),
    (-1, 2),
];

/// A position's planes, packed: bit `row × 8 + column` of each, with row 0 being rank 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planes(pub [u64; PLANES]);

impl Planes {
    /// Encodes a position.
    pub fn of(position: &Chess) -> Self {
        Bitboards::of(position).planes()
    }

    /// The policy indices of the legal moves, in rising order.
    pub fn legal_indices(&self) -> impl Iterator<Item = u16> + '_ {
        self.0[FIRST_MOVE_PLANE..]
            .iter()
            .zip(0..)
            .flat_map(|(&plane, code)| {
                shakmaty::Bitboard(plane)
                    .into_iter()
                    .map(move |bit| code * 64 + u16::from(bit))
            })
    }

    /// How many legal moves have a lower index: a legal move's place in [`Self::legal_indices`].
    pub fn legal_moves_before(&self, index: u16) -> usize {
        let (earlier, rest) = self.0[FIRST_MOVE_PLANE..].split_at(usize::from(index / 64).min(63));
        let in_plane = rest[0] & ((1 << (index % 64)) - 1);
        earlier
            .iter()
            .chain([&in_plane])
            .map(|plane| plane.count_ones() as usize)
            .sum()
    }

    /// Whether a policy index is a legal move.
    pub fn is_legal(&self, index: u16) -> bool {
        let plane = self.0.get(FIRST_MOVE_PLANE + usize::from(index / 64));
        plane.is_some_and(|plane| plane >> (index % 64) & 1 == 1)
    }

    /// The 77 × 8 × 8 cells, plane by plane and row by row.
    pub fn cells(&self) -> impl Iterator<Item = bool> + '_ {
        self.0
            .iter()
            .flat_map(|plane| (0..64).map(move |bit| plane >> bit & 1 == 1))
    }
}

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
pub fn policy_index(played: UciMove) -> Option<u16> {
    let from = played.from()?;
    let to = played.to()?;
    let file = 7 + to.file().to_usize() - from.file().to_usize();
    let rank = 7 + to.rank().to_usize() - from.rank().to_usize();
    Some(u16::from(CODES[file][rank]?) * 64 + u16::from(from.flip_vertical()))
}

/// The index of the same move with left and right swapped.
pub(crate) fn flipped_index(index: u16) -> u16 {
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

fn index_of(from: Square, to: Square) -> Option<u16> {
    policy_index(UciMove::Normal {
        from,
        to,
        promotion: None,
    })
}
