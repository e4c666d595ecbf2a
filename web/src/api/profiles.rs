//! Students' games, and what they show. A student reaches only their own; the teacher names one in `student`.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use chessmarro_data::Input;
use chessmarro_hub::Account;
use chessmarro_play::profile::{MIN_GAMES, Profile, ProfileReport};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::{Member, Role, Teacher};
use crate::app::Shared;
use crate::extract::{Body, Parameters, blocking, bytes_of};
use crate::limits;
use crate::problem::{Code, Failure, Faults, Problem, Result, at_most};
use crate::students::games_in;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// A nickname; by default the visitor's.
    student: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ShownProfile {
    /// As `chessmarro profile` gives it, but with no exercises, and for a student with no better moves.
    #[schema(value_type = Object)]
    profile: Profile,
    /// Those that are still to be examined.
    waiting_games: usize,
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
    // Both would give away answers.
    profile.exercises.clear();
    if visitor.role != Role::Teacher {
        for board in profile
            .work_on
            .iter_mut()
            .flat_map(|weakness| &mut weakness.boards)
        {
            board.better = None;
        }
    }
    Ok(Json(ShownProfile {
        profile,
        waiting_games: student.game_count().saturating_sub(findings.len()),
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
#[utoipa::path(get, path = "/profiles", responses((status = 200, body = Object)))]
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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Upload {
    /// A nickname; by default the visitor's.
    student: Option<String>,
    /// The student's name in the games; by default the nickname, or else the one name that is in all of them.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct AddedGames {
    added: usize,
    /// Those that were there already.
    known: usize,
    /// Those that the student did not play.
    others: usize,
    /// Games that could not be read.
    #[serde(flatten)]
    faults: Faults,
}

/// Add a student's games, in PGN or as a table. They are examined in the background
#[utoipa::path(post, path = "/games", params(Upload), request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = AddedGames)))]
pub async fn add_games(
    State(app): Shared,
    Member(visitor): Member,
    Parameters(upload): Parameters<Upload>,
    request: Request,
) -> Result<Json<AddedGames>> {
    let student = visitor.student_or(upload.student.as_deref(), app.class()?)?;
    let permit = app.reviews.acquire()?;
    let input = Input::NamedBytes {
        name: "the file".to_owned(),
        bytes: bytes_of(request, limits::MAX_GAME_FILE_BYTES).await?,
    };
    blocking(move || {
        let _permit = permit;
        let (games, faults) = games_in(&[input], limits::MAX_STUDENT_GAMES + 1)?;
        at_most("games", games.len(), limits::MAX_STUDENT_GAMES)?;
        let player = upload.player.as_deref().filter(|name| !name.trim().is_empty());
        let (played, added) = student.take_games(&games, player)?;
        Ok(Json(AddedGames {
            added,
            known: played - added,
            others: games.len().saturating_sub(played),
            faults,
        }))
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
