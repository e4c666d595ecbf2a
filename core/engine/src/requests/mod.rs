//! The requests that the server and the browser both answer, with their answers and refusals.

mod answers;
mod choosing;
mod evaluating;
mod notation;
mod refusal;
mod situation;

pub use answers::{Choice, Coaching, Evaluation, planes};
pub use choosing::{CoachRequest, DEFAULT_NODES, MoveRequest, Searched};
pub use evaluating::Batch;
pub use notation::{MAX_PLIES, TypedMove, game_after, is_fen, move_of, position_of};
pub use refusal::{Refusal, RefusalKind, at_most};
