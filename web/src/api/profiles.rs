//! What students' games show. A student reaches only their own; the teacher names one in `student`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use chessmarro_hub::Account;
use chessmarro_play::profile::{MIN_GAMES, Profile, ProfileReport};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::{Member, Role, Teacher};
use crate::app::Shared;
use crate::extract::{Body, Parameters, blocking};
use crate::problem::{Code, Failure, Problem, Result};
use crate::students::{Standing, now};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// A nickname; by default the visitor's.
    pub student: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ShownProfile {
    /// As `chessmarro profile` gives it, but with no exercises, and for a student with nothing that answers an open one.
    profile: Profile,
    /// Those that are still to be examined.
    waiting_games: usize,
    /// Those that are not examined until the student says which side was theirs.
    games_with_no_side: usize,
    /// With fewer games it says nothing of what to work on.
    min_games: usize,
    allows_accounts: bool,
    account: Option<String>,
    is_fetching: bool,
    /// Why games could not be fetched, or are not being examined.
    #[serde(flatten)]
    failure: Failure,
}

/// A student's profile, from the games that have been examined so far
#[utoipa::path(get, path = "/profile", params(Whose), responses((status = 200, body = ShownProfile)))]
pub async fn profile(
    State(app): Shared,
    Member(visitor): Member,
    Parameters(whose): Parameters<Whose>,
) -> Result<Json<ShownProfile>> {
    let class = app.class()?;
    let student = visitor.student_or(whose.student.as_deref(), class)?;
    let record = student.record.get();
    let findings = student.findings();
    let mut profile = Profile::of(
        &record.nickname,
        &findings.iter().map(Arc::as_ref).collect::<Vec<_>>(),
    );
    profile.exercises.clear();
    let (attempts, games) = (student.attempts.get(), student.games.get());
    for board in profile
        .work_on
        .iter_mut()
        .flat_map(|weakness| &mut weakness.boards)
    {
        board.game = student.game_with(board).unwrap_or_default();
        let is_open = |id: &String| Standing::of(&attempts, id, now()).is_open;
        if visitor.role != Role::Teacher && board.exercise.as_ref().is_some_and(is_open) {
            (board.better, board.reason) = (None, None);
        }
    }
    Ok(Json(ShownProfile {
        profile,
        waiting_games: games
            .iter()
            .filter(|game| game.is_white.is_some())
            .count()
            .saturating_sub(findings.len()),
        games_with_no_side: games.iter().filter(|game| game.is_white.is_none()).count(),
        min_games: MIN_GAMES,
        allows_accounts: class.settings.get().allows_accounts,
        account: record.account.clone(),
        is_fetching: record.is_fetching,
        failure: record
            .fetch_error
            .clone()
            .or(class.examining_error.lock().clone())
            .into(),
    }))
}

/// Every student's profile, and the class's as a whole (teacher)
#[utoipa::path(get, path = "/profiles", responses((status = 200, body = ProfileReport)))]
pub async fn profiles(State(app): Shared, _: Teacher) -> Result<Json<ProfileReport>> {
    blocking(move || {
        let students = app.class()?.students.learners();
        let all: Vec<_> = students
            .iter()
            .map(|student| (student.nickname(), student.findings()))
            .collect();
        let borrowed: Vec<_> = all
            .iter()
            .map(|(name, games)| (name.as_str(), games.iter().map(Arc::as_ref).collect()))
            .collect();
        let mut report = ProfileReport::of(&borrowed);
        for profile in &mut report.players {
            profile.exercises.clear();
        }
        Ok(Json(report))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    /// `lichess:@USER` or `chesscom:@USER`.
    account: String,
}

/// Fetch a student's newest games in the background, if the teacher has allowed that
#[utoipa::path(put, path = "/account", params(Whose), request_body = NewAccount, responses((status = 202, description = "The profile says how it goes")))]
pub async fn set_account(
    State(app): Shared,
    Member(visitor): Member,
    Parameters(whose): Parameters<Whose>,
    Body(new): Body<NewAccount>,
) -> Result<StatusCode> {
    blocking(move || {
        let class = app.class()?;
        let student = visitor.student_or(whose.student.as_deref(), class)?;
        if !class.settings.get().allows_accounts {
            return Err(Problem::accounts_not_allowed());
        }
        let account = Account::parse(&new.account).map_err(|problem| {
            Problem::new(
                Code::BadName,
                chessmarro_chess::Sentence::of_error("hub", &problem),
            )
        })?;
        student.record.change(|record| {
            record.account = Some(account.to_string());
            record.is_fetching = true;
            record.fetch_error = None;
            Ok(StatusCode::ACCEPTED)
        })
    })
    .await
}
