//! Choosing moves and playing games: tree search over a network, the `classic` engine, levels, UCI,
//! tournaments, self-play, and game reviews with a coach.
//!
//! ```
//! use chessmarro_play::{Brain, Evaluator, Game, Limits, Player, Score, Style};
//!
//! let evaluator = Evaluator::start(chessmarro_model::Model::starter(), &Default::default())?;
//! let mut player = Player::new(&Brain::Network(evaluator), Style::default());
//! let game = Game::new(chessmarro_data::parse_fen("k7/8/2K5/8/8/8/8/7R w - -").unwrap());
//! let analysis = player.choose(&game, &Limits::nodes(800), &mut |_| {})?;
//! assert_eq!(analysis.score(), Some(Score::Mate(2)));
//! # Ok::<(), chessmarro_play::Error>(())
//! ```

mod analysis;
pub mod bench;
mod classic;
mod clock;
pub mod coach;
mod crowd;
mod error;
mod evaluator;
mod game;
mod journal;
mod level;
mod limits;
mod opening_names;
mod pgn;
mod player;
mod positions;
pub mod review;
mod sampling;
mod search;
pub mod selfplay;
pub mod tournament;
pub mod uci;

pub use analysis::{Analysis, Line, Score};
pub use classic::Classic;
pub use clock::{Clock, TimeControl};
pub use error::{Error, Result};
pub use evaluator::{Evaluator, EvaluatorOptions, Seat};
pub use game::{Ending, Game};
pub use level::Level;
pub use limits::{Limits, Signals};
pub use opening_names::OPENING_NAMES;
pub use player::{Brain, CLASSIC, Player, Style, names_classic};
pub use positions::Searcher;
pub use sampling::Sampling;
pub use search::{Branch, Search};
