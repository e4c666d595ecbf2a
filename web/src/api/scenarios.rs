//! Scenarios and the answers to them.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use chessmarro_chess::FenText;
use chessmarro_data::scenarios::{About, Scenario};
use chessmarro_engine::requests::move_of;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::notation::game_of;
use crate::access::{Member, Role, Teacher, Visitor};
use crate::app::Shared;
use crate::extract::{Body, Parameters, blocking};
use crate::names::is_same_name;
use crate::problem::{Code, Problem, Result};
use crate::scenarios::{add_answer, answerer, checked_scenario};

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
    /// What they said of it.
    own_comment: String,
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
    visitor.role == Role::Teacher || answerer(scenario, &visitor.nickname).is_some()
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
        let own = answerer(scenario, &visitor.nickname).map(|name| &scenario.answers[name]);
        Shown {
            id: id.to_owned(),
            fen,
            title,
            themes,
            author,
            comment,
            answered: scenario.answers.len(),
            own: own.map(|answer| answer.played.to_string()),
            own_comment: own.map(|answer| answer.comment.clone()).unwrap_or_default(),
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

/// Whether one of `values` is `wanted`, in any case. A blank filter lets everything through.
fn passes(wanted: Option<&str>, values: &[String]) -> bool {
    let wanted = wanted.unwrap_or_default();
    wanted.is_empty() || values.iter().any(|value| is_same_name(value, wanted))
}

/// The scenarios, by title
#[utoipa::path(get, path = "/scenarios", operation_id = "list_scenarios", params(Filter), responses((status = 200, body = Vec<Shown>)))]
pub async fn list(
    State(app): Shared,
    Member(visitor): Member,
    Parameters(Filter { theme, author }): Parameters<Filter>,
) -> Result<Json<Vec<Shown>>> {
    let is_wanted = |scenario: &Scenario| {
        let has_theme = passes(theme.as_deref(), &scenario.about.themes);
        has_theme && passes(author.as_deref(), std::slice::from_ref(&scenario.about.author))
    };
    let mut shown: Vec<_> = app.class()?.scenarios.view(|all| {
        all.iter()
            .filter(|(_, scenario)| is_wanted(scenario))
            .map(|(id, scenario)| Shown::briefly(id, scenario, &visitor))
            .collect()
    });
    shown.sort_by_cached_key(|shown| (shown.title.is_empty(), shown.title.to_lowercase()));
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
        let class = app.class()?;
        let scenarios = &class.scenarios;
        let position = game_of(&new.position)?.position().clone();
        let (id, is_new) = visitor.signing(class, |author| {
            let about = About {
                title: new.title,
                themes: new.themes,
                author: author.to_owned(),
                comment: new.comment,
            };
            scenarios.add(checked_scenario(position, &about)?)
        })?;
        let status = if is_new {
            StatusCode::CREATED
        } else {
            StatusCode::OK
        };
        Ok((status, Shown::in_full(&id, &scenarios.get(&id)?, &visitor)))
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Words {
    title: String,
    themes: Vec<String>,
    comment: String,
}

/// Change a scenario's title, themes and hint (its author, or the teacher)
#[utoipa::path(put, path = "/scenarios/{id}", operation_id = "edit_scenario", params(("id" = String, Path)), request_body = Words, responses((status = 200, body = Shown)))]
pub async fn edit(
    State(app): Shared,
    Member(visitor): Member,
    Path(id): Path<String>,
    Body(Words {
        title,
        themes,
        comment,
    }): Body<Words>,
) -> Result<Json<Shown>> {
    blocking(move || {
        let scenarios = &app.class()?.scenarios;
        scenarios.change(&id, |scenario| {
            let author = scenario.about.author.clone();
            if visitor.role != Role::Teacher && !is_same_name(&author, visitor.name()?) {
                return Err(Problem::new(
                    Code::TeacherOnly,
                    "only its author and the teacher can change it",
                ));
            }
            let about = About {
                title,
                themes,
                author,
                comment,
            };
            scenario.about = checked_scenario(scenario.position.clone(), &about)?.about;
            Ok(())
        })?;
        Ok(Shown::in_full(&id, &scenarios.get(&id)?, &visitor))
    })
    .await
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
    /// If it is left out, that of the earlier answer stays.
    comment: Option<String>,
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
        let class = app.class()?;
        visitor.signing(class, |name| {
            class.scenarios.change(&id, |scenario| {
                let played = move_of(&new.played, &scenario.position, new.language.as_deref())?;
                let author = answerer(scenario, name).map_or(name, String::as_str).to_owned();
                add_answer(scenario, &author, played, new.comment.as_deref())
            })
        })?;
        Ok(Shown::in_full(&id, &class.scenarios.get(&id)?, &visitor))
    })
    .await
}
