//! The coach, during a game.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chessmarro_engine::requests::{CoachRequest, Coaching, game_after};
use chessmarro_play::Signals;

use super::search::{StopOnDrop, judge_for, model_for};
use crate::access::Member;
use crate::app::Shared;
use crate::extract::{Body, blocking};
use crate::problem::{Problem, Result};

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
        let coaching = Coaching::of(&game, asked.hint_only, |game, is_claimed| {
            judge.assess(game, is_claimed, &signals)
        });
        coaching
            .map(Json)
            .map_err(|error| Problem::failing_model(&name, error))
    })
    .await
}
