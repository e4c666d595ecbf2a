//! Starts, shows and stops a fine-tune.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Shared;
use super::scenarios::may_see_answers;
use crate::access::{Member, Teacher};
use crate::extract::{Body, blocking};
use crate::job::Status;
use crate::limits;
use crate::problem::{Problem, Result, at_most};
use crate::training::{Training, run};

const USUAL_STEPS: u64 = 300;

#[derive(Serialize, ToSchema)]
pub struct LatestTraining(Option<Status<Training>>);

/// The latest fine-tune, or null. A student sees the changes in only the scenarios that they have answered
#[utoipa::path(get, path = "/training", operation_id = "show_training", responses((status = 200, body = LatestTraining)))]
pub async fn status(State(app): Shared, Member(visitor): Member) -> Result<Json<LatestTraining>> {
    let class = app.class()?;
    let mut status = class.training.view(Clone::clone);
    if let Some(comparison) = status
        .as_mut()
        .and_then(|status| status.progress.comparison.as_mut())
    {
        class.scenarios.view(|all| {
            comparison.scenarios.retain(|change| {
                all.get(&change.id)
                    .is_some_and(|own| may_see_answers(&visitor, own))
            })
        });
    }
    Ok(Json(LatestTraining(status)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTraining {
    /// For the new model.
    name: String,
    /// By default the server's usual model.
    parent: Option<String>,
    /// By default 300.
    #[schema(minimum = 1, maximum = 100000)]
    steps: Option<u64>,
}

/// Fine-tune a model on the class's answers (teacher)
#[utoipa::path(post, path = "/training", operation_id = "start_training", request_body = NewTraining, responses((status = 202, description = "It has begun")))]
pub async fn start(State(app): Shared, _: Teacher, Body(new): Body<NewTraining>) -> Result<StatusCode> {
    blocking(move || {
        let class = app.class()?;
        let steps = at_most("steps", new.steps.unwrap_or(USUAL_STEPS), limits::TRAINING_STEPS)?;
        if steps == 0 {
            return Err(Problem::invalid("bad_request", "steps must be at least 1"));
        }
        app.models.check_new(&new.name)?;
        if class
            .scenarios
            .view(|all| all.values().all(|scenario| scenario.answers.is_empty()))
        {
            return Err(Problem::conflict(
                "no_answers",
                "there is nothing to learn from until a scenario is answered",
            ));
        }
        let parent = new.parent.unwrap_or(app.models.usual().to_owned());
        let model = app.models.model(&parent)?;
        let app = app.clone();
        let training = Training {
            name: new.name,
            parent,
            steps,
            curve: Vec::new(),
            comparison: None,
        };
        class
            .training
            .start(training.clone(), move |reporter| {
                run(&app, &training, model, reporter)
            })
            .map(|()| StatusCode::ACCEPTED)
    })
    .await
}

/// Stop the fine-tune (teacher)
#[utoipa::path(delete, path = "/training", operation_id = "stop_training", responses((status = 204, description = "None is running")))]
pub async fn stop(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    blocking(move || app.class().map(|class| class.training.stop()))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
