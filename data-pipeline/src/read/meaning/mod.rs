//! Works out what a file's numbers and moves mean, by holding each way of reading them against the chess.
//! Every kind of file has writers that do it each way.

mod after_moves;
mod board;
mod comments;
mod lines;
mod results;
mod scores;
mod weigh;

pub(super) use after_moves::scores_follow_moves;
pub(super) use board::Seat;
pub(super) use comments::{GameScores, Neighbours};
pub(super) use lines::weigh_lines;
pub(super) use results::{Scoring, WrittenResult, scorings, weigh_results};
pub(super) use scores::{Amount, Scale, ScoreHints, WrittenScore, engine_scale, scales, weigh_scores};
pub(super) use weigh::{CLEAR, Candidate, Question, narrowed};

/// Whole numbers no larger than this are as likely pawns as centipawns.
const SMALL: f32 = 15.0;
