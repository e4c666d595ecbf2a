//! Grades moves, from what a judge made of the positions before and after them.

mod assessment;
mod assessor;
mod decision;
mod grade;
mod label;
mod mating_line;
mod player_summary;
mod reviewed_game;
mod rollout;
mod rollout_score;

pub use assessment::Assessment;
pub use assessor::{Assessor, CLASSIC_NODES, FindLines, NETWORK_NODES, NODES_WITH_CLASSIC, TABLE_MEGABYTES};
pub use decision::{Decision, PositionScore};
pub use grade::{Grade, JudgedPosition};
pub use label::Label;
pub use player_summary::PlayerSummary;
pub use reviewed_game::{ReviewedGame, Stop};
pub use rollout::Rollout;
pub use rollout_score::{Impact, RolloutCounts, RolloutScore};
