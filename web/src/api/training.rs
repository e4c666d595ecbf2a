//! Starts, shows and stops a fine-tune.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::scenarios::may_see_answers;
use crate::access::{Member, Teacher};
use crate::app::{App, Shared};
use crate::extract::{Body, blocking};
use crate::job::Status;
use crate::limits;
use crate::models::read_model;
use crate::problem::{Code, Problem, Result, at_most};
use crate::training::{Finetune, Inputs, Training};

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
    let steps = at_most(
        "steps",
        new.steps.unwrap_or(DEFAULT_STEPS),
        limits::MAX_TRAINING_STEPS,
    )?;
    if steps == 0 {
        return Err(Problem::bad_request("steps must be at least 1"));
    }
    let training = Training {
        name: new.name,
        parent: new.parent.unwrap_or(app.models.default_name().to_owned()),
        steps,
        curve: Vec::new(),
        comparison: None,
    };
    blocking(move || {
        let _naming = app.class()?.naming_models.lock();
        app.models.check_new_name(&training.name)?;
        begin(app.clone(), training, false)
    })
    .await
}

/// Go on with a fine-tune that was stopped or has failed (teacher). It keeps to the parent and the answers that it began with
#[utoipa::path(post, path = "/training/continue", operation_id = "continue_training", responses((status = 202, description = "It goes on")))]
pub async fn resume(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    let training = app.class()?.training.unfinished()?;
    blocking(move || begin(app, training, true)).await
}

fn begin(app: Arc<App>, training: Training, resumes: bool) -> Result<StatusCode> {
    let class = app.class()?;
    let scenarios = class.scenarios.view(Clone::clone);
    let inputs = Inputs::of(&training, &class.folder);
    let has_inputs = resumes && inputs.parent.exists();
    if !has_inputs && scenarios.values().all(|scenario| scenario.answers.is_empty()) {
        return Err(Problem::new(
            Code::NoAnswers,
            "there is nothing to learn from until a scenario is answered",
        ));
    }
    let model = if has_inputs {
        read_model(&training.parent, &inputs.parent)?
    } else {
        app.models.model(&training.parent)?
    };
    if model.onnx_file().is_some() {
        return Err(Problem::bad_request(chessmarro_model::Error::OnnxIsClosed(
            "fine-tuned",
        )));
    }
    let class_folder = class.folder.clone();
    let app = app.clone();
    class.training.start(training.clone(), move |reporter| {
        let finetune = Finetune {
            settings: &training,
            parent: &model,
            class_folder: &class_folder,
            inputs,
            scenarios,
            models: &app.models,
            program: &app.program,
        };
        finetune.run(resumes, reporter)
    })?;
    Ok(StatusCode::ACCEPTED)
}

/// Stop the fine-tune (teacher)
#[utoipa::path(delete, path = "/training", operation_id = "stop_training", responses((status = 204, description = "None is running")))]
pub async fn stop(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    blocking(move || app.class().map(|class| class.training.stop()))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
