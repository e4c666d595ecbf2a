//! Whether the server is up, and whom it takes a visitor for.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::{Role, Teacher, Visitor};
use crate::app::{App, Class, Shared};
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
    /// With this the student can claim the nickname again, in any browser.
    personal_code: Option<String>,
    /// The student's id, which a new nickname does not change, and then those of any who were merged into them.
    student_ids: Vec<String>,
    /// For the teacher, the files that could not be read and have been set aside.
    damaged_files: Vec<String>,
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
pub async fn session(State(app): Shared, visitor: Visitor) -> Result<Json<Session>> {
    blocking(move || Ok(Json(Session::of(&app, visitor)))).await
}

impl Session {
    fn of(app: &App, visitor: Visitor) -> Self {
        let record = visitor.student.as_ref().map(|student| student.record.get());
        let ids = visitor.student.iter().map(|student| &student.id);
        let merged_ids = record.iter().flat_map(|record| &record.merged_ids);
        let teachers_class = app.class().ok().filter(|_| visitor.role == Role::Teacher);
        Session {
            student_ids: ids.chain(merged_ids).cloned().collect(),
            personal_code: record
                .filter(|record| !record.is_teacher)
                .map(|record| record.code.clone()),
            damaged_files: teachers_class.map(Class::damaged_files).unwrap_or_default(),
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
#[utoipa::path(post, path = "/session/claim", params(("X-Personal-Code" = Option<String>, Header, description = "For a nickname that another browser has claimed")), responses((status = 200, body = Session)))]
pub async fn claim(State(app): Shared, visitor: Visitor, headers: HeaderMap) -> Result<Json<Session>> {
    blocking(move || {
        let mut visitor = visitor.claiming()?;
        let class = app.class()?;
        if !limits::KEY_CHARS.contains(&visitor.browser_key.len()) {
            return Err(Problem::bad_request(
                "give a random X-Browser-Key of 16 to 128 characters",
            ));
        }
        let code = headers.get("x-personal-code").and_then(|code| code.to_str().ok());
        let is_teacher = visitor.role == Role::Teacher;
        let student = class.students.claim(
            visitor.name()?,
            &visitor.browser_key,
            code.unwrap_or_default(),
            is_teacher,
        )?;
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
