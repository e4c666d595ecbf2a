//! Positions, moves, games and their encodings.
//!
//! ```
//! use chessmarro_chess::{Observation, parse_fen, parse_move};
//!
//! let position = parse_fen("k7/8/2K5/8/8/8/8/7R w - -")?;
//! assert_eq!(parse_move("Rh8", &position, None)?.to_string(), "h1h8");
//! assert_eq!(Observation::of(&position).planes.legal_indices().count(), 21);
//! # Ok::<(), chessmarro_chess::Fault>(())
//! ```

pub mod encoding;
mod fault;
pub mod fen;
pub mod game;
mod history;
mod language;
pub mod limits;
pub mod notation;
mod observation;
pub mod opening_names;
pub mod pgn;
pub mod pgn_writer;
mod players;
mod sentence;
mod text;
pub mod tree;
pub mod value;

pub use fault::{Fault, Reason, Repair};
pub use fen::{FenText, Phase, parse_fen};
pub use history::{Capture, HISTORY_PLIES, History, NotAHistory, PastMove};
pub use language::Language;
pub use notation::parse_move;
pub use observation::{Context, FenFields, Observation};
pub use pgn::WrittenGame;
pub use players::{BEST_PLAY, Players, Situation, TOP_RATING, TimeControl, parse_elo};
pub use sentence::Sentence;
pub use text::{clean_text, excerpt, plural};
pub use value::{centipawns_of, value_of_centipawns};
