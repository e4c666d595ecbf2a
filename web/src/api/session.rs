//! Whether the server is up, and whom it takes a visitor for.

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::{Role, Teacher, Visitor};
use crate::app::{App, Shared};
use crate::extract::blocking;
use crate::invitation::Invitation;
use crate::problem::{Problem, Result};
use crate::{assets, limits};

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
    /// Whether this browser has claimed it.
    has_claimed: bool,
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
pub async fn session(State(app): Shared, visitor: Visitor) -> Json<Session> {
    Json(Session::of(&app, visitor))
}

impl Session {
    fn of(app: &App, visitor: Visitor) -> Self {
        Session {
            role: visitor.role,
            nickname: visitor.nickname,
            has_claimed: visitor.student.is_some(),
            classroom: app.class().is_ok(),
            model: app.models.default_name().to_owned(),
            has_engine: app.engine.is_some(),
            class_code: (visitor.role == Role::Teacher).then(|| app.keys.class_code.clone()),
            languages: assets::LANGUAGES.map(|(code, _)| code).into(),
        }
    }
}

/// Keep the nickname for whoever sends this `X-Browser-Key`, a random text of 16 to 128 characters
#[utoipa::path(post, path = "/session/claim", responses((status = 200, body = Session)))]
pub async fn claim(State(app): Shared, visitor: Visitor) -> Result<Json<Session>> {
    blocking(move || {
        let mut visitor = visitor.claiming()?;
        let class = app.class()?;
        if !limits::KEY_CHARS.contains(&visitor.browser_key.len()) {
            return Err(Problem::bad_request(
                "give a random X-Browser-Key of 16 to 128 characters",
            ));
        }
        let nickname = class.spelling_of(visitor.name()?).unwrap_or(visitor.nickname);
        let student = class
            .students
            .claim(&nickname, &visitor.browser_key, visitor.role == Role::Teacher)?;
        visitor.nickname = student.nickname();
        visitor.student = Some(student);
        Ok(Json(Session::of(&app, visitor)))
    })
    .await
}

/// The addresses that students open, and a QR code (teacher)
#[utoipa::path(get, path = "/invitation", responses((status = 200, body = Invitation)))]
pub async fn invitation(State(app): Shared, _: Teacher) -> Json<Invitation> {
    Json(Invitation::new(app.address, &app.keys.class_code))
}
