//! Whether the server is up, and whom it takes a visitor for.

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::{Role, Visitor};
use crate::app::Shared;
use crate::assets;

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
    version: &'static str,
    /// The default model.
    model: String,
    /// How it is run.
    device: String,
    /// The positions that have gone through it.
    evaluated: u64,
    /// Searches and batches in progress.
    searches: usize,
}

/// Whether the server is up
#[utoipa::path(get, path = "/health", responses((status = 200, body = Health)))]
pub async fn health(State(app): Shared) -> Json<Health> {
    Json(Health {
        status: "ok",
        version: env!("CARGO_PKG_VERSION"),
        model: app.models.default_name().to_owned(),
        device: app.models.default_evaluator().setup().to_string(),
        evaluated: app.models.default_evaluator().evaluated(),
        searches: app.searches.in_use(),
    })
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    role: Role,
    /// As it is stored.
    nickname: String,
    /// Whether the server has scenarios, training and competitions.
    classroom: bool,
    /// The default model.
    model: String,
    /// Whether an outside engine is its judge.
    has_engine: bool,
    /// For the teacher only.
    class_code: Option<String>,
    /// The codes of the pages' languages.
    languages: Vec<&'static str>,
}

/// What this visitor's key and nickname amount to
#[utoipa::path(get, path = "/session", responses((status = 200, body = Session)))]
pub async fn session(State(app): Shared, Visitor { role, nickname }: Visitor) -> Json<Session> {
    Json(Session {
        role,
        nickname,
        classroom: app.class().is_ok(),
        model: app.models.default_name().to_owned(),
        has_engine: app.engine.is_some(),
        class_code: (role == Role::Teacher).then(|| app.keys.class_code.clone()),
        languages: assets::LANGUAGES.map(|(code, _)| code).into(),
    })
}
