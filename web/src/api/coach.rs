//! The coach, during a game.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chessmarro_browser::answers::Coaching;
use chessmarro_play::Signals;
use serde::Deserialize;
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
        let coaching = Coaching::of(&game, asked.hint_only, |game| judge.assess(game, &signals));
        coaching
            .map(Json)
            .map_err(|error| Problem::failing_model(&name, error))
    })
    .await
}
