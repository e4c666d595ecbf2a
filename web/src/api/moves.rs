//! Chooses a move, with a search.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chessmarro_engine::requests::{Choice, MoveRequest, Searched};
use chessmarro_play::{CLASSIC, Limits};

use super::search::{StopOnDrop, model_for};
use crate::access::{Role, Visitor};
use crate::app::{App, Shared};
use crate::extract::{Body, blocking};
use crate::limits;
use crate::problem::{Result, at_most};

/// Searches until it is done or this future is dropped.
pub(super) async fn search(mut request: MoveRequest, app: Arc<App>, role: Role) -> Result<Searched> {
    let name = model_for(&app, role, request.model.as_deref())?;
    let max_nodes = if name == CLASSIC {
        limits::MAX_CLASSIC_NODES
    } else {
        limits::MAX_NODES
    };
    at_most("nodes", request.nodes.unwrap_or(0), max_nodes)?;
    request.seed = request.seed.or(getrandom::u64().ok());
    let permit = app.searches.acquire()?;
    let limits = Limits {
        time: Some(limits::MAX_SEARCH_TIME),
        ..Limits::default()
    };
    let _stop = StopOnDrop(limits.signals.clone());
    blocking(move || {
        let _permit = permit;
        Ok(request.search(&name, &app.models.engine(&name)?, limits)?)
    })
    .await
}

/// Choose a move
#[utoipa::path(post, path = "/move", request_body = MoveRequest, responses((status = 200, body = Choice)))]
pub async fn choose(
    State(app): Shared,
    visitor: Visitor,
    Body(request): Body<MoveRequest>,
) -> Result<Json<Choice>> {
    Ok(Json(search(request, app, visitor.role).await?.into()))
}
