//! The 77 planes that a network sees, and the 4096 indices of its policy.
//!
//! ```
//! use chessmarro_chess::encoding::{Planes, policy_index};
//!
//! let planes = Planes::of(&shakmaty::Chess::new());
//! assert_eq!(planes.legal_indices().count(), 20);
//! assert_eq!(policy_index("e2e4".parse()?), Some(564));
//! # Ok::<(), shakmaty::uci::ParseUciMoveError>(())
//! ```

mod board;
mod decode;
mod index;
mod layout;
mod legal;
mod planes;

pub use board::Bitboards;
pub use index::{flipped_index, move_at, policy_index};
pub use layout::{FIRST_MOVE_PLANE, KNIGHT_STEPS, LINE_STEPS, PLANES, POLICY_SIZE, TURN_PLANE};
pub use planes::Planes;
