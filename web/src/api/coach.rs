//! The coach, during a game.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chessmarro_engine::coach::Hint;
use chessmarro_play::review::Decision;
use chessmarro_play::{Game, Signals};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::search::{StopOnDrop, game_after, judge_for, model_for};
use crate::access::Member;
use crate::app::Shared;
use crate::extract::{Body, blocking};
use crate::problem::{Problem, Result};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CoachRequest {
    /// Where the game began; by default the usual position.
    #[schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1")]
    fen: Option<String>,
    /// The moves since, in UCI.
    moves: Vec<String>,
    /// The judge; if not given, the server's engine, or else its default model with `classic`.
    #[schema(example = "starter")]
    model: Option<String>,
    /// Leaves out `last`, which takes a second search.
    hint_only: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Coaching {
    /// The last move, as in a review.
    #[schema(value_type = Option<Object>)]
    last: Option<Decision>,
    /// For the side to move: `steps` are the idea, the piece and the move, and `line` shows them.
    #[schema(value_type = Option<Object>)]
    hint: Option<Hint>,
}

/// Grade the last move, and give a hint for the next
#[utoipa::path(post, path = "/coach", request_body = CoachRequest, responses((status = 200, body = Coaching)))]
pub async fn coach(
    State(app): Shared,
    Member(member): Member,
    Body(asked): Body<CoachRequest>,
) -> Result<Json<Coaching>> {
    let name = model_for(&app, member.role, asked.model.as_deref())?;
    let game = game_after(asked.fen.as_deref(), &asked.moves)?;
    let permit = app.searches.acquire()?;
    let signals = Arc::new(Signals::default());
    let _stop = StopOnDrop(signals.clone());
    blocking(move || {
        let _permit = permit;
        let judge = judge_for(&app, asked.model.as_deref(), None)?;
        let assess = |game: &Game| {
            judge
                .assess(game, &signals)
                .map_err(|error| Problem::failing_model(&name, error))
        };
        let now = assess(&game)?;
        let last = match game.moves().len().checked_sub(1) {
            Some(plies) if !asked.hint_only => Decision::of(&game, &assess(&game.until(plies))?, &now),
            _ => None,
        };
        Ok(Json(Coaching {
            last,
            hint: now.hint(&game),
        }))
    })
    .await
}
