//! A network's opinion of positions, with no search.

use axum::Json;
use axum::extract::State;
use chessmarro_engine::requests::{Batch, Evaluation};

use super::search::model_for;
use crate::access::Visitor;
use crate::app::Shared;
use crate::extract::{Body, blocking};
use crate::problem::Result;

/// The bare policy and value of each position
#[utoipa::path(post, path = "/evaluate", request_body = Batch, responses((status = 200, body = Vec<Evaluation>)))]
pub async fn evaluate(
    State(app): Shared,
    visitor: Visitor,
    Body(batch): Body<Batch>,
) -> Result<Json<Vec<Evaluation>>> {
    let name = model_for(&app, visitor.role, batch.model.as_deref())?;
    let permit = app.searches.acquire()?;
    blocking(move || {
        let _permit = permit;
        Ok(Json(batch.evaluate(&name, &app.models.evaluator(&name)?)?))
    })
    .await
}
