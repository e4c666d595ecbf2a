//! Starts, shows and stops the competition.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use chessmarro_play::tournament::{Entrant, Rules, Tournament};
use chessmarro_play::{Level, Style};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Shared;
use crate::access::{Member, Teacher};
use crate::competition::{Competition, Finished, run};
use crate::extract::{Body, blocking};
use crate::job::Status;
use crate::limits;
use crate::problem::{Problem, Result, at_most};

const FOLDER: &str = "competitions";

#[derive(Serialize, ToSchema)]
pub struct LatestCompetition(Option<Status<Competition>>);

/// The latest competition, or null
#[utoipa::path(get, path = "/competition", operation_id = "show_competition", responses((status = 200, body = LatestCompetition)))]
pub async fn status(State(app): Shared, _: Member) -> Result<Json<LatestCompetition>> {
    let latest = app.class()?.competition.view(|Status { stage, progress }| {
        let Competition {
            players,
            total,
            standings,
            live,
            games,
        } = progress;
        let games = games
            .iter()
            .map(
                |&Finished {
                     pairing,
                     result,
                     reason,
                     ..
                 }| Finished {
                    pairing,
                    result,
                    reason,
                    moves: Vec::new(),
                },
            )
            .collect();
        let progress = Competition {
            players: players.clone(),
            total: *total,
            standings: standings.clone(),
            live: live.clone(),
            games,
        };
        Status {
            stage: stage.clone(),
            progress,
        }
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
        .ok_or(Problem::missing("there is no such game"))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCompetition {
    /// Models' names, or `level:1` to `level:6` for the usual model at a level.
    #[schema(example = json!(["starter", "level:1"]))]
    players: Vec<String>,
    /// Between each two of them.
    #[schema(minimum = 1, example = 2)]
    games: usize,
    /// Everyone's nodes for a move; by default 100 for a network.
    #[schema(example = 1)]
    nodes: Option<u64>,
}

/// Hold a round robin (teacher). The same one again goes on from its games so far
#[utoipa::path(post, path = "/competition", operation_id = "start_competition", request_body = NewCompetition, responses((status = 202, description = "It has begun")))]
pub async fn start(State(app): Shared, _: Teacher, Body(new): Body<NewCompetition>) -> Result<StatusCode> {
    let players = at_most("players", new.players.len(), limits::PLAYERS)?;
    let mut rules = Rules::new(new.games);
    at_most(
        "games in all",
        (players * players.saturating_sub(1) / 2).saturating_mul(new.games),
        limits::GAMES,
    )?;
    rules.nodes = new
        .nodes
        .map(|nodes| at_most("nodes", nodes, limits::NODES))
        .transpose()?;
    blocking(move || {
        let entrant = |name: &String| {
            let mut style = Style::default();
            style.level = name
                .strip_prefix("level:")
                .map(str::parse::<Level>)
                .transpose()
                .map_err(|error| Problem::invalid("bad_request", error))?;
            Ok(Entrant::new(
                name,
                app.models.brain(if style.level.is_some() {
                    app.models.usual()
                } else {
                    name
                })?,
                style,
            ))
        };
        let class = app.class()?;
        let entrants = new.players.iter().map(entrant).collect::<Result<_>>()?;
        let tournament =
            Tournament::new(entrants, rules).map_err(|error| Problem::invalid("bad_request", error))?;
        let folders = class.folder.join(FOLDER);
        class
            .competition
            .start(Competition::of(&tournament), move |reporter| {
                run(&tournament, &folders, reporter)
            })
            .map(|()| StatusCode::ACCEPTED)
    })
    .await
}

/// Stop the competition (teacher)
#[utoipa::path(delete, path = "/competition", operation_id = "stop_competition", responses((status = 204, description = "None is running")))]
pub async fn stop(State(app): Shared, _: Teacher) -> Result<StatusCode> {
    blocking(move || app.class().map(|class| class.competition.stop()))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
