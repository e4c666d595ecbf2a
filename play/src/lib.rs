//! Playing with threads, clocks and files: a network that searches share, UCI in both directions, labels, tournaments,
//! self-play and game reviews. How moves are chosen and judged is in `chessmarro_engine`.
//!
//! ```
//! use chessmarro_play::{EngineKind, Evaluator, Game, Limits, Player, Score, Style};
//!
//! let evaluator = Evaluator::start(chessmarro_model::Model::starter(), &Default::default())?;
//! let mut player = Player::new(&EngineKind::Network(evaluator), Style::default());
//! let game = Game::new(chessmarro_chess::parse_fen("k7/8/2K5/8/8/8/8/7R w - -").unwrap());
//! let analysis = player.choose(&game, &Limits::nodes(800), &mut |_| {})?;
//! assert_eq!(analysis.score(), Some(Score::Mate(2)));
//! # Ok::<(), chessmarro_play::Error>(())
//! ```

pub mod bench;
mod error;
mod evaluator;
pub mod exercise;
mod journal;
pub mod label;
mod player;
mod positions;
pub mod profile;
pub mod review;
pub mod selfplay;
pub mod tournament;
pub mod uci;
mod workers;

pub use chessmarro_chess::game::{Ending, Game};
pub use chessmarro_engine::search::Branch;
pub use chessmarro_engine::{
    CLASSIC, Clock, Level, Limits, Line, Sampling, Score, SearchResult, Signals, Style, TimeControl,
};
pub use error::{Error, Result};
pub use evaluator::{Evaluator, EvaluatorOptions};
pub use player::{EngineKind, Player, names_classic};
pub use positions::{Searcher, prediction_of};
