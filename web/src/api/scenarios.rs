//! Scenarios and the answers to them.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chessmarro_data::FenText;
use chessmarro_data::classroom::{About, Scenario, entries_in};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Shared;
use super::notation::{game_of, move_of};
use crate::access::{Member, Role, Teacher, Visitor};
use crate::extract::{Body, blocking, bytes_of};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::scenarios::{add_answer, checked};

const FAULTS_SHOWN: usize = 20;

/// A scenario, as one visitor may see it.
#[derive(Serialize, ToSchema)]
pub struct Shown {
    id: String,
    fen: String,
    title: String,
    themes: Vec<String>,
    author: String,
    comment: String,
    /// How many have answered.
    answered: usize,
    /// The visitor's own move.
    own: Option<String>,
    /// The most popular first. They are hidden in the list, and from a student who has not answered.
    proposals: Option<Vec<Proposal>>,
}

#[derive(Serialize, ToSchema)]
pub struct Proposal {
    #[serde(rename = "move")]
    played: String,
    votes: Vec<Vote>,
}

#[derive(Serialize, ToSchema)]
pub struct Vote {
    author: String,
    comment: String,
}

pub(super) fn may_see_answers(visitor: &Visitor, scenario: &Scenario) -> bool {
    visitor.role == Role::Teacher || scenario.answers.contains_key(&visitor.nickname)
}

impl Shown {
    fn briefly(id: &str, scenario: &Scenario, visitor: &Visitor) -> Self {
        let About {
            title,
            themes,
            author,
            comment,
        } = scenario.about.clone();
        let fen = FenText::of(&scenario.position).to_string();
        let own = scenario
            .answers
            .get(&visitor.nickname)
            .map(|answer| answer.played.to_string());
        Shown {
            id: id.to_owned(),
            fen,
            title,
            themes,
            author,
            comment,
            answered: scenario.answers.len(),
            own,
            proposals: None,
        }
    }

    fn in_full(id: &str, scenario: &Scenario, visitor: &Visitor) -> Json<Self> {
        let proposals = scenario.proposals().into_iter().map(|(played, _)| {
            let votes = scenario
                .answers
                .iter()
                .filter(|(_, answer)| answer.played == played);
            let votes = votes.map(|(author, answer)| Vote {
                author: author.clone(),
                comment: answer.comment.clone(),
            });
            Proposal {
                played: played.to_string(),
                votes: votes.collect(),
            }
        });
        Json(Shown {
            proposals: may_see_answers(visitor, scenario).then(|| proposals.collect()),
            ..Shown::briefly(id, scenario, visitor)
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    theme: Option<String>,
    author: Option<String>,
}

/// The scenarios, by title
#[utoipa::path(get, path = "/scenarios", operation_id = "list_scenarios", params(Filter), responses((status = 200, body = Vec<Shown>)))]
pub async fn list(
    State(app): Shared,
    Member(visitor): Member,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Vec<Shown>>> {
    let Query(Filter { theme, author }) = filter.map_err(|error| Problem::invalid("bad_request", error))?;
    let fits = |wanted: &Option<String>, own: &[String]| {
        wanted.as_ref().is_none_or(|wanted| {
            wanted.is_empty() || own.iter().any(|own| own.to_lowercase() == wanted.to_lowercase())
        })
    };
    let mut shown: Vec<_> = app.class()?.scenarios.view(|all| {
        let chosen = all.iter().filter(|(_, own)| {
            fits(&theme, &own.about.themes) && fits(&author, std::slice::from_ref(&own.about.author))
        });
        chosen
            .map(|(id, scenario)| Shown::briefly(id, scenario, &visitor))
            .collect()
    });
    shown.sort_by_cached_key(|own| (own.title.is_empty(), own.title.to_lowercase()));
    Ok(Json(shown))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewScenario {
    /// A FEN, or a game in PGN whose last position is meant.
    #[schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1")]
    position: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    themes: Vec<String>,
    #[serde(default)]
    comment: String,
}

/// Add a scenario
#[utoipa::path(
    post,
    path = "/scenarios",
    request_body = NewScenario,
    responses((status = 201, body = Shown), (status = 200, body = Shown, description = "The position was there already, and stays as it was"))
)]
pub async fn add(
    State(app): Shared,
    Member(visitor): Member,
    Body(new): Body<NewScenario>,
) -> Result<(StatusCode, Json<Shown>)> {
    blocking(move || {
        let scenarios = &app.class()?.scenarios;
        let NewScenario {
            position,
            title,
            themes,
            comment,
        } = new;
        let about = About {
            title,
            themes,
            author: visitor.name()?.to_owned(),
            comment,
        };
        let (id, is_new) = scenarios.add(checked(game_of(&position)?.position().clone(), &about)?)?;
        Ok((
            if is_new {
                StatusCode::CREATED
            } else {
                StatusCode::OK
            },
            Shown::in_full(&id, &scenarios.get(&id)?, &visitor),
        ))
    })
    .await
}

/// One scenario
#[utoipa::path(get, path = "/scenarios/{id}", params(("id" = String, Path)), responses((status = 200, body = Shown)))]
pub async fn show(
    State(app): Shared,
    Member(visitor): Member,
    Path(id): Path<String>,
) -> Result<Json<Shown>> {
    Ok(Shown::in_full(&id, &app.class()?.scenarios.get(&id)?, &visitor))
}

/// Delete a scenario and its answers (teacher)
#[utoipa::path(delete, path = "/scenarios/{id}", operation_id = "remove_scenario", params(("id" = String, Path)), responses((status = 204, description = "It is gone")))]
pub async fn remove(State(app): Shared, _: Teacher, Path(id): Path<String>) -> Result<StatusCode> {
    blocking(move || {
        app.class()?
            .scenarios
            .remove(&id)
            .map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAnswer {
    /// SAN, UCI or the FEN after the move.
    #[serde(rename = "move")]
    #[schema(example = "Ra8#")]
    played: String,
    #[serde(default)]
    comment: String,
    /// Of the piece letters; by default English. A letter that it lacks is read in another.
    #[schema(example = "en")]
    language: Option<String>,
}

/// Answer, or change one's answer. It is on the disk before the reply
#[utoipa::path(put, path = "/scenarios/{id}/answer", params(("id" = String, Path)), request_body = NewAnswer, responses((status = 200, body = Shown)))]
pub async fn answer(
    State(app): Shared,
    Member(visitor): Member,
    Path(id): Path<String>,
    Body(new): Body<NewAnswer>,
) -> Result<Json<Shown>> {
    blocking(move || {
        let scenarios = &app.class()?.scenarios;
        scenarios.change(&id, |scenario| {
            let played = move_of(&new.played, &scenario.position, new.language.as_deref())?;
            add_answer(scenario, visitor.name()?, played, &new.comment)
        })?;
        Ok(Shown::in_full(&id, &scenarios.get(&id)?, &visitor))
    })
    .await
}

#[derive(Serialize, ToSchema)]
pub struct Imported {
    /// Those that are new.
    scenarios: usize,
    answers: usize,
    /// What was left out, and why.
    faults: Vec<String>,
}

/// Add the scenarios and answers of a table or PGN file (teacher)
#[utoipa::path(post, path = "/import", request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = Imported)))]
pub async fn import(
    State(app): Shared,
    Teacher(teacher): Teacher,
    request: Request,
) -> Result<Json<Imported>> {
    let bytes = bytes_of(request, limits::IMPORT_BYTES).await?;
    blocking(move || {
        let unreadable = |error: chessmarro_data::Error| {
            Problem::invalid(
                "bad_file",
                error.to_string().replace("the given bytes", "the file"),
            )
        };
        let (entries, mut faults) = entries_in(&bytes).map_err(unreadable)?;
        let (scenarios, answers) =
            app.class()?
                .scenarios
                .import(entries, teacher.name().unwrap_or("teacher"), &mut faults);
        let unlisted = faults.split_off(faults.len().min(FAULTS_SHOWN)).len();
        faults.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
        Ok(Json(Imported {
            scenarios,
            answers,
            faults,
        }))
    })
    .await
}

/// Every scenario and answer, in a form that `import` reads (teacher)
#[utoipa::path(
    get,
    path = "/export/{format}",
    params(("format" = String, Path, pattern = "^(csv|pgn)$")),
    responses((status = 200, content((String = "text/csv"), (String = "application/x-chess-pgn"))))
)]
pub async fn export(State(app): Shared, _: Teacher, Path(format): Path<String>) -> Result<Response> {
    blocking(move || match (format.as_str(), &app.class()?.scenarios) {
        ("csv", scenarios) => {
            Ok(([("content-type", "text/csv; charset=utf-8")], scenarios.to_csv()).into_response())
        }
        ("pgn", scenarios) => {
            Ok(([("content-type", "application/x-chess-pgn")], scenarios.to_pgn()).into_response())
        }
        _ => Err(Problem::missing("the formats are csv and pgn")),
    })
    .await
}
