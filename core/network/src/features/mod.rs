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
//! | 80–81 | our men that are en prise, then theirs |
//! | 82–86 | that a pawn, knight, bishop, rook or queen loses material by moving to |
//! | 87–92 | from which each kind of our pieces, having moved there at no loss, makes a new threat |
//! | 93–98 | from which it likewise defends a man that is en prise |
//! | 99–103 | that a pawn, knight, bishop, rook or queen can move to with check |
//! | 104–106 | the only defenders of our attacked men; their men that attack ours that are en prise; ours that attack theirs |
//! | 107–110 | from which a knight, bishop, rook or queen, moving at no loss, joins an attack beside their king |
//! | 111 | that block an attack on a man that is en prise |
//!
//! The planes of any [`InputSets`] that the network names come after them.

mod bits;
mod exchanges;
mod gates;
mod geometry;
mod inputs;
mod layout;
pub mod lc0;
mod mover;
mod sets;
mod tensors;
mod threats;

pub use geometry::square_place;
pub use inputs::Inputs;
pub use layout::{FEATURES, FIRST_EXCHANGE};
pub use mover::Mover;
pub use sets::{InputSet, InputSets};
pub use tensors::{derive, uniform_planes};
