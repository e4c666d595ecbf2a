//! Choosing and judging moves: tree search, `classic`, lookahead, levels, the mate solver, a review's labels and
//! the coach. Nothing here opens a file, starts a thread or reads a clock: the caller brings the
//! network and the time.
//!
//! ```
//! use std::time::Duration;
//!
//! use chessmarro_chess::game::Game;
//! use chessmarro_engine::search::{TreeOptions, TreeSearch};
//! use chessmarro_engine::{Limits, Score};
//! use chessmarro_network::Evaluation;
//!
//! let game = Game::new(chessmarro_chess::parse_fen("k7/8/2K5/8/8/8/8/7R w - -")?);
//! let mut search = TreeSearch::new(TreeOptions::default());
//! search.start(&game, &Limits::nodes(800));
//! while let Some(batch) = search.next_batch(Duration::ZERO) {
//!     // A network that has no opinion.
//!     let evaluations: Vec<_> = batch
//!         .iter()
//!         .map(|seen| Evaluation::new(seen.planes.legal_indices().map(|_| 0.0).collect(), 0.0))
//!         .collect();
//!     search.receive(&evaluations);
//! }
//! assert_eq!(search.result().lines[0].score, Score::Mate(2));
//! # Ok::<(), chessmarro_chess::Fault>(())
//! ```

mod analysis;
pub mod as_text;
mod classic;
mod clock;
pub mod coach;
pub mod interval;
mod level;
mod limits;
pub mod lookahead;
pub mod many_games;
pub mod mate;
mod moves;
mod player;
pub mod requests;
pub mod review;
mod sampling;
pub mod search;
mod style;
#[cfg(test)]
mod test_games;

pub use analysis::{Line, Score, SearchResult};
pub use classic::{Classic, nnue};
pub use clock::{Clock, TimeControl, USUAL_OVERHEAD};
pub use level::Level;
pub use limits::{Limits, Signals};
pub use player::{Abilities, CLASSIC, Engine, LookingAhead, Network, Player, Workload};
pub use sampling::Sampling;
pub use style::{MoveChooser, Style};
