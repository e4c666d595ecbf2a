//! Starts, shows and stops the competition.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use chessmarro_chess::sentence;
use chessmarro_play::tournament::{Entrant, Rules, Tournament};
use chessmarro_play::{Level, Style};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::{Member, Teacher};
use crate::app::{App, Shared};
use crate::competition::{Competition, Finished, last_number, run};
use crate::extract::{Body, blocking};
use crate::job::Status;
use crate::limits;
use crate::models::Models;
use crate::problem::{Code, Problem, Result, at_most};

const FOLDER: &str = "competitions";

#[derive(Serialize, ToSchema)]
pub struct LatestCompetition(Option<Status<Competition>>);

/// The latest competition, or null
#[utoipa::path(get, path = "/competition", operation_id = "show_competition", responses((status = 200, body = LatestCompetition)))]
pub async fn status(State(app): Shared, _: Member) -> Result<Json<LatestCompetition>> {
    let latest = app.class()?.competition.view(|status| Status {
        error_sentence: status.error_sentence.clone(),
        stage: status.stage.clone(),
        progress: status.progress.without_moves(),
    });
    Ok(Json(LatestCompetition(latest)))
}

/// One of its finished games, counted from 0, with the moves
#[utoipa::path(get, path = "/competition/games/{number}", params(("number" = usize, Path)), responses((status = 200, body = Finished)))]
pub async fn game(State(app): Shared, _: Member, Path(number): Path<String>) -> Result<Json<Finished>> {
    let found = app
        .class()?
        .competition
        .view(|status| status.progress.games.get(number.parse::<usize>().ok()?).cloned());
    found
        .flatten()
        .map(Json)
        .ok_or(Problem::not_found("there is no such game"))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCompetition {
    /// Models' names, or `level:1` to `level:6` for the default model at a level.
    #[schema(example = json!(["starter", "level:1"]))]
    players: Vec<String>,
    /// Between each two of them.
    #[schema(minimum = 1, example = 2)]
    games: usize,
    /// Everyone's nodes for a move; by default 100 for a network.
    #[schema(example = 1)]
    nodes: Option<u64>,
}

fn entrant(models: &Models, name: &str) -> Result<Entrant> {
    let mut style = Style::default();
    let mut model = name;
    if let Some(level) = name.strip_prefix("level:") {
        style.level = Some(level.parse::<Level>().map_err(Problem::bad_request)?);
        model = models.default_name();
    }
    Ok(Entrant::new(name, models.engine(model)?, style))
}

/// Hold a round robin (teacher). Each is a new one, with openings of its own
#[utoipa::path(post, path = "/competition", operation_id = "start_competition", request_body = NewCompetition, responses((status = 202, description = "It has begun")))]
pub async fn start(State(app): Shared, _: Teacher, Body(new): Body<NewCompetition>) -> Result<StatusCode> {
    blocking(move || begin(&app, new, None)).await
}

/// Go on with a competition that was stopped (teacher)
#[utoipa::path(post, path = "/competition/continue", operation_id = "continue_competition", responses((status = 202, description = "It goes on")))]
pub async fn resume(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    let last = app.class()?.competition.unfinished()?;
    let same = NewCompetition {
        games: last.total / pairs_among(last.players.len()).max(1),
        players: last.players.clone(),
        nodes: last.nodes,
    };
    blocking(move || begin(&app, same, Some(last))).await
}

fn pairs_among(players: usize) -> usize {
    players * players.saturating_sub(1) / 2
}

/// `so_far` is how it stood, if it is going on.
fn begin(app: &App, new: NewCompetition, so_far: Option<Competition>) -> Result<StatusCode> {
    let players = at_most("players", new.players.len(), limits::MAX_PLAYERS)?;
    at_most(
        "games in all",
        pairs_among(players).saturating_mul(new.games),
        limits::MAX_GAMES,
    )?;
    let mut rules = Rules::new(new.games);
    rules.nodes = new
        .nodes
        .map(|nodes| at_most("nodes", nodes, limits::MAX_NODES))
        .transpose()?;
    let class = app.class()?;
    let folders = class.folder.join(FOLDER);
    let number = so_far
        .as_ref()
        .map_or_else(|| last_number(&folders).saturating_add(1), |last| last.number);
    rules.seed = number.saturating_sub(1);
    let entrants = new
        .players
        .iter()
        .map(|name| entrant(&app.models, name))
        .collect::<Result<_>>()?;
    let tournament = Tournament::new(entrants, rules).map_err(|error| match error {
        chessmarro_play::Error::PlayerCount { .. } => Problem::new(
            Code::BadRequest,
            sentence!("few_players", "{cause}", cause = error.to_string()),
        ),
        _ => Problem::bad_request(error),
    })?;
    let competition = so_far.unwrap_or_else(|| Competition::of(&tournament, new.nodes, number));
    class.competition.start(competition, move |reporter| {
        run(&tournament, &folders, number, reporter)
    })?;
    Ok(StatusCode::ACCEPTED)
}

/// Stop the competition (teacher)
#[utoipa::path(delete, path = "/competition", operation_id = "stop_competition", responses((status = 204, description = "None is running")))]
pub async fn stop(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    blocking(move || app.class().map(|class| class.competition.stop()))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
