//! Starts, shows and stops the comparison of networks on a suite.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use chessmarro_chess::sentence;
use chessmarro_infer::eval::BuiltIn;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::{Member, Teacher};
use crate::app::{App, Shared};
use crate::extract::{Body, blocking};
use crate::job::Status;
use crate::limits;
use crate::problem::{Problem, Result, at_most};
use crate::ranking::Ranking;

#[derive(Serialize, ToSchema)]
pub struct LatestRanking(Option<Status<Ranking>>);

/// The latest comparison, or null
#[utoipa::path(get, path = "/ranking", operation_id = "show_ranking", responses((status = 200, body = LatestRanking)))]
pub async fn status(State(app): Shared, _: Member) -> Result<Json<LatestRanking>> {
    Ok(Json(LatestRanking(app.class()?.ranking.view(Clone::clone))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRanking {
    /// `pre-mate` or `classics`.
    #[schema(example = "classics")]
    suite: String,
    #[schema(example = json!(["starter"]))]
    models: Vec<String>,
}

fn begin(app: Arc<App>, ranking: Ranking) -> Result<StatusCode> {
    let suite = BuiltIn::named(&ranking.suite)
        .ok_or_else(|| Problem::not_found("the suites are pre-mate and classics"))?;
    let shared = app.clone();
    app.class()?.ranking.start(ranking.clone(), move |reporter| {
        ranking.run(suite, &shared.models, reporter)
    })?;
    Ok(StatusCode::ACCEPTED)
}

/// Score some networks on a suite (teacher)
#[utoipa::path(post, path = "/ranking", operation_id = "start_ranking", request_body = NewRanking, responses((status = 202, description = "It has begun")))]
pub async fn start(State(app): Shared, _: Teacher, Body(mut new): Body<NewRanking>) -> Result<StatusCode> {
    new.models.sort();
    new.models.dedup();
    if at_most("models", new.models.len(), limits::MAX_MODELS)? == 0 {
        return Err(Problem::new(
            crate::problem::Code::BadRequest,
            sentence!("choose_model", "choose at least one model"),
        ));
    }
    let ranking = Ranking {
        suite: new.suite,
        models: new.models,
        scores: Vec::new(),
    };
    blocking(move || begin(app, ranking)).await
}

/// Go on with a comparison that was stopped (teacher)
#[utoipa::path(post, path = "/ranking/continue", operation_id = "continue_ranking", responses((status = 202, description = "It goes on")))]
pub async fn resume(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    let ranking = app.class()?.ranking.unfinished()?;
    blocking(move || begin(app, ranking)).await
}

/// Stop the comparison (teacher)
#[utoipa::path(delete, path = "/ranking", operation_id = "stop_ranking", responses((status = 204, description = "None is running")))]
pub async fn stop(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    blocking(move || app.class().map(|class| class.ranking.stop())).await?;
    Ok(StatusCode::NO_CONTENT)
}
