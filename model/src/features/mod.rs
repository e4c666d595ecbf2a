//! What a network's first layer sees. For the tower that is the board as the mover sees it, with
//! maps of attacks and threats.
//!
//! The features are a function of the 77 planes, written twice: with tensors, inside the network,
//! so that exports take the standard input; and with bit operations, for training and our own
//! back ends. Tests hold the two equal.
//!
//! | features | squares |
//! |---|---|
//! | 0–11 | our pawns, their pawns, our knights, and so on to their king |
//! | 12–23 | attacked by each of those |
//! | 24–27 | attacked twice by us, twice by them, three times by us, three times by them |
//! | 28–35 | from which a pawn, knight, bishop or rook checks our king, then their king |
//! | 36–41 | that each kind of our pieces can legally move to |
//! | 42–45 | with a legal move: any, a capture, to a safe square, a safe capture |
//! | 46 | our king, if in check |
//! | 47 | all, if we are White |
//! | 48–79 | from which each of 16 threats is made against us, then against them |

mod bits;
mod geometry;
mod inputs;
mod mover;
mod tensors;
mod threats;

pub use inputs::Inputs;
pub(crate) use mover::Mover;
pub(crate) use tensors::derive;

/// The number of feature planes.
pub const FEATURES: usize = FIRST_THREAT + 2 * threats::THREATS.len();
const FIRST_THREAT: usize = 48;

/// What the learned part of a network takes, and so how it orders its logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sight {
    /// The first so many features. Logits are by from-square and to-square on the mover's board.
    Features(usize),
    /// The 77 planes. Logits are by policy index.
    Planes {
        /// Whether Black's positions and moves are mirrored as White's.
        mirror: bool,
    },
}

impl Sight {
    /// The number of planes.
    pub fn planes(self) -> usize {
        match self {
            Sight::Features(count) => count,
            Sight::Planes { .. } => 77,
        }
    }

    /// The bytes that hold one square's planes.
    pub fn bytes_per_square(self) -> usize {
        self.planes().div_ceil(8)
    }
}
