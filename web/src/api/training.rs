//! Starts, shows and stops a fine-tune.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::scenarios::may_see_answers;
use crate::access::{Member, Teacher};
use crate::app::Shared;
use crate::extract::{Body, blocking};
use crate::job::Status;
use crate::limits;
use crate::problem::{Code, Problem, Result, at_most};
use crate::training::{Finetune, Training};

const DEFAULT_STEPS: u64 = 300;

#[derive(Serialize, ToSchema)]
pub struct LatestTraining(Option<Status<Training>>);

/// The latest fine-tune, or null. A student sees the changes in only the scenarios that they have answered
#[utoipa::path(get, path = "/training", operation_id = "show_training", responses((status = 200, body = LatestTraining)))]
pub async fn status(State(app): Shared, Member(visitor): Member) -> Result<Json<LatestTraining>> {
    let class = app.class()?;
    let mut status = class.training.view(Clone::clone);
    if let Some(status) = &mut status
        && let Some(comparison) = &mut status.progress.comparison
    {
        class.scenarios.view(|all| {
            let is_visible = |id: &str| {
                all.get(id)
                    .is_some_and(|scenario| may_see_answers(&visitor, scenario))
            };
            comparison.scenarios.retain(|change| is_visible(&change.id));
        });
    }
    Ok(Json(LatestTraining(status)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTraining {
    /// For the new model.
    name: String,
    /// If not given, the server's default model.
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
        let steps = at_most(
            "steps",
            new.steps.unwrap_or(DEFAULT_STEPS),
            limits::MAX_TRAINING_STEPS,
        )?;
        if steps == 0 {
            return Err(Problem::bad_request("steps must be at least 1"));
        }
        app.models.check_new_name(&new.name)?;
        let scenarios = class.scenarios.view(Clone::clone);
        if scenarios.values().all(|scenario| scenario.answers.is_empty()) {
            return Err(Problem::new(
                Code::NoAnswers,
                "there is nothing to learn from until a scenario is answered",
            ));
        }
        let parent = new.parent.unwrap_or(app.models.default_name().to_owned());
        let model = app.models.model(&parent)?;
        if model.onnx_file().is_some() {
            return Err(Problem::bad_request(chessmarro_model::Error::OnnxIsClosed(
                "fine-tuned",
            )));
        }
        let training = Training {
            name: new.name,
            parent,
            steps,
            curve: Vec::new(),
            comparison: None,
        };
        let class_folder = class.folder.clone();
        let app = app.clone();
        class.training.start(training.clone(), move |reporter| {
            let finetune = Finetune {
                settings: &training,
                parent: &model,
                class_folder: &class_folder,
                scenarios,
                models: &app.models,
                program: &app.program,
            };
            finetune.run(reporter)
        })?;
        Ok(StatusCode::ACCEPTED)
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
