//! The teacher's list of students, and the class's settings.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use chessmarro_chess::sentence;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::Teacher;
use crate::app::Shared;
use crate::course::Settings;
use crate::extract::{Body, blocking, line_of};
use crate::limits;
use crate::names::NAMELESS;
use crate::problem::{Problem, Result};
use crate::scenarios::Keep;
use crate::students::Outcome;

#[derive(Serialize, ToSchema)]
#[schema(as = Student)]
pub struct Listed {
    nickname: String,
    /// Whether a browser has it.
    is_claimed: bool,
    /// False for one that is known only from its answers.
    has_joined: bool,
    is_teacher: bool,
    /// To scenarios.
    answers: usize,
    games: usize,
    /// The exercises that they have solved, at any try.
    solved: usize,
}

/// Every nickname that has joined or answered (teacher)
#[utoipa::path(get, path = "/students", operation_id = "list_students", responses((status = 200, body = Vec<Listed>)))]
pub async fn list(State(app): Shared, _: Teacher) -> Result<Json<Vec<Listed>>> {
    blocking(move || {
        let class = app.class()?;
        let students = class.students.all();
        let authors = class.scenarios.authors().into_iter();
        let mut names: BTreeSet<_> = authors.filter(|name| !name.starts_with(NAMELESS)).collect();
        names.extend(students.iter().map(|student| student.nickname()));
        let listed = |nickname: String| {
            let student = students.iter().find(|student| student.nickname() == nickname);
            let record = student.map(|student| student.record.get()).unwrap_or_default();
            let attempts = student.map(|student| student.attempts.get()).unwrap_or_default();
            let solved = attempts
                .iter()
                .filter(|attempt| attempt.outcome == Outcome::Solved && !attempt.is_void);
            Listed {
                is_claimed: !record.keys.is_empty(),
                has_joined: student.is_some(),
                is_teacher: record.is_teacher,
                answers: class.scenarios.view(|all| {
                    all.values()
                        .filter(|scenario| scenario.answers.contains_key(&nickname))
                        .count()
                }),
                games: student.map_or(0, |student| student.game_count()),
                solved: solved
                    .map(|attempt| &attempt.exercise)
                    .collect::<BTreeSet<_>>()
                    .len(),
                nickname,
            }
        };
        let mut all: Vec<_> = names.into_iter().map(listed).collect();
        all.sort_by_cached_key(|student| student.nickname.to_lowercase());
        Ok(Json(all))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The next browser to join with the nickname gets it, and its work.
    Release,
    Rename,
    /// Into the nickname `to`.
    Merge,
    Erase,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NicknameChange)]
pub struct Change {
    action: Action,
    /// As the list spells it.
    nickname: String,
    #[serde(default)]
    to: String,
    /// A merge needs it if the two have answered a scenario differently.
    keep: Option<Keep>,
}

/// Release, rename, merge or erase a nickname, with all its work (teacher)
#[utoipa::path(post, path = "/students", operation_id = "change_student", request_body = Change, responses((status = 204, description = "It is done")))]
pub async fn change(State(app): Shared, _: Teacher, Body(asked): Body<Change>) -> Result<StatusCode> {
    blocking(move || {
        let class = app.class()?;
        let to = line_of("nickname", &asked.to, limits::MAX_NAME_CHARS)?;
        match asked.action {
            Action::Release => class.release(&asked.nickname),
            Action::Erase => class.erase(&asked.nickname),
            _ if to.is_empty() => Err(Problem::new(
                crate::problem::Code::BadRequest,
                sentence!("other_nickname", "give the other nickname"),
            )),
            Action::Rename => class.rename(&asked.nickname, &to),
            Action::Merge => class.merge(&asked.nickname, &to, asked.keep),
        }?;
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}

/// The class's settings (teacher)
#[utoipa::path(get, path = "/settings", responses((status = 200, body = Settings)))]
pub async fn settings(State(app): Shared, _: Teacher) -> Result<Json<Settings>> {
    Ok(Json(Settings::clone(&app.class()?.settings.get())))
}

/// Change them (teacher)
#[utoipa::path(put, path = "/settings", request_body = Settings, responses((status = 204, description = "They are kept")))]
pub async fn set_settings(State(app): Shared, _: Teacher, Body(new): Body<Settings>) -> Result<StatusCode> {
    blocking(move || {
        app.class()?.settings.change(|settings| {
            *settings = new;
            Ok(StatusCode::NO_CONTENT)
        })
    })
    .await
}
