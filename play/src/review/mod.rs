//! Finds the decisions that cost a game.
//!
//! ```
//! use chessmarro_play::EngineKind;
//! use chessmarro_play::review::{Judge, Label, ReviewOptions, review};
//!
//! let game = chessmarro_chess::WrittenGame::all_in("1. f3 e5 2. g4 Qh4# 0-1").remove(0).unwrap();
//! let options = ReviewOptions::new(Judge::built_in("classic", EngineKind::Classic).with_nodes(2_000));
//! let report = review(vec![game], &options, &mut |_, _| std::ops::ControlFlow::Continue(()))?;
//! let blunder = &report.games[0].moves[2];
//! assert_eq!(blunder.label, Label::Blunder);
//! assert_eq!(blunder.remarks[0].sentence.text, "This allows 2... Qh4#, which is mate.");
//! # Ok::<(), chessmarro_play::Error>(())
//! ```

mod findings;
mod format;
mod html;
mod job;
pub(crate) mod judge;
mod judge_worker;
mod options;
mod pgn;
mod report;
mod rollouts;
mod scenarios;
mod text;

pub use chessmarro_engine::review::{
    Assessment, Decision, Impact, Label, PlayerSummary, PositionScore, ReviewedGame, RolloutCounts,
    RolloutScore, Stop,
};
pub use format::ReportFormat;
pub use job::{Stage, review};
pub use judge::Judge;
pub use options::{MAX_GAMES, ReviewOptions};
pub use report::ReviewReport;
pub use rollouts::{Policy, Rollouts};
