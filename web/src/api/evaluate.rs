//! A network's opinion of positions, with no search.

use axum::Json;
use axum::extract::State;
use chessmarro_browser::answers::Evaluation;
use serde::Deserialize;
use shakmaty::Position;
use utoipa::ToSchema;

use super::search::{game_after, model_for};
use super::situation::{Context, Elo};
use crate::access::Visitor;
use crate::app::Shared;
use crate::extract::{Body, blocking};
use crate::limits;
use crate::problem::{Problem, Result, at_most};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    #[schema(max_items = 256, example = json!(["6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"]))]
    fens: Vec<String>,
    /// For each of the first FENs, the moves since, in UCI. The position after them is the one evaluated.
    #[serde(default)]
    moves: Vec<Vec<String>>,
    #[schema(example = "starter")]
    model: Option<String>,
    elo: Option<Elo>,
    #[serde(default)]
    context: Context,
}

/// The bare policy and value of each position
#[utoipa::path(post, path = "/evaluate", request_body = Batch, responses((status = 200, body = Vec<Evaluation>)))]
pub async fn evaluate(
    State(app): Shared,
    visitor: Visitor,
    Body(batch): Body<Batch>,
) -> Result<Json<Vec<Evaluation>>> {
    at_most("fens", batch.fens.len(), limits::MAX_BATCH)?;
    at_most("lists of moves", batch.moves.len(), batch.fens.len())?;
    let name = model_for(&app, visitor.role, batch.model.as_deref())?;
    let permit = app.searches.acquire()?;
    blocking(move || {
        let _permit = permit;
        let evaluator = app.models.evaluator(&name)?;
        let rating = batch
            .elo
            .map(|elo| elo.rating(evaluator.is_rating_aware()))
            .transpose()?;
        let mut positions = Vec::new();
        let mut observations = Vec::new();
        for (number, fen) in batch.fens.iter().enumerate() {
            let moves = batch.moves.get(number).map_or(&[][..], Vec::as_slice);
            let mut game = game_after(Some(fen), moves)?;
            game.players = batch.context.players(game.position().turn(), rating)?;
            observations.push(game.observation());
            positions.push(game.position().clone());
        }
        let answers = evaluator
            .client()
            .evaluate_observed(&observations)
            .map_err(|error| Problem::failing_model(&name, error))?;
        let evaluations = positions
            .iter()
            .zip(answers)
            .map(|(position, answer)| Evaluation::of(position, &answer, evaluator.heads().value));
        Ok(Json(evaluations.collect()))
    })
    .await
}
