//! Reviews of whole games, and the coach during one.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, Weak};

use axum::Json;
use axum::extract::{Path, State};
use chessmarro_data::{FenText, Input, WrittenGame, prepare};
use chessmarro_play::coach::Hint;
use chessmarro_play::review::{self, Decision, Judge, Options, Policy, Report, Rollouts, Stage};
use chessmarro_play::{CLASSIC, Signals};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Shared;
use super::moves::{StopOnDrop, game_after, model_for};
use crate::access::Member;
use crate::app::{App, lock};
use crate::extract::{Body, blocking};
use crate::limits;
use crate::problem::{Problem, Result, at_most};

/// The running reviews that their senders may ask after.
#[derive(Default)]
pub struct Tickets(Mutex<HashMap<u32, Weak<Mutex<Underway>>>>);

#[derive(Clone, Copy, Serialize, ToSchema)]
pub struct Underway {
    /// `judging` or `rollouts`.
    #[schema(value_type = String)]
    stage: Stage,
    done: u64,
    total: u64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    /// One game or several.
    #[schema(example = "1. f3 e5 2. g4 Qh4# 0-1")]
    pgn: String,
    /// The judge; by default the server's usual model.
    #[schema(example = "starter")]
    model: Option<String>,
    /// For each position; by default 150, or 150,000 for `classic`.
    #[schema(example = 10)]
    nodes: Option<u64>,
    /// How often a human-like policy plays each position out.
    #[serde(default)]
    rollouts: u32,
    /// A random number, by which to ask how far it has come.
    ticket: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct Review {
    /// As `chessmarro review --json` gives it.
    #[schema(value_type = Object)]
    report: Report,
    /// The report as a page of its own.
    html: String,
    /// The games, annotated.
    pgn: String,
    /// The mistakes, each as `POST /scenarios` takes it.
    #[schema(value_type = Vec<Object>)]
    scenarios: Vec<serde_json::Value>,
    /// Games that could not be read at all.
    faults: Vec<String>,
}

fn judge(app: &App, name: &str, nodes: Option<u64>) -> Result<Judge> {
    let most = if name == CLASSIC {
        limits::REVIEW_CLASSIC_NODES
    } else {
        limits::REVIEW_NODES
    };
    let judge = Judge::brain(name, app.models.brain(name)?);
    Ok(nodes
        .map(|nodes| at_most("nodes", nodes, most))
        .transpose()?
        .into_iter()
        .fold(judge, Judge::with_nodes))
}

fn games_in(pgn: String) -> Result<(Vec<WrittenGame>, Vec<String>)> {
    let unreadable =
        |problem: String| Problem::invalid("bad_file", problem.replace("the given bytes", "the text"));
    let input = [Input::Bytes(pgn.into_bytes())];
    let most = limits::REVIEW_GAMES + 1;
    let (games, read) = prepare::read_games(&input, &Default::default(), most, &mut |_| {
        ControlFlow::Continue(())
    })
    .map_err(|error| unreadable(error.to_string()))?;
    let faults: Vec<_> = read
        .examples
        .iter()
        .map(|rejection| unreadable(rejection.to_string()).error)
        .collect();
    if games.is_empty() {
        return Err(unreadable(
            faults
                .into_iter()
                .next()
                .unwrap_or("there is no game in it; give PGN".to_owned()),
        ));
    }
    at_most("games", games.len(), limits::REVIEW_GAMES).map(|_| (games, faults))
}

/// Review games
#[utoipa::path(post, path = "/review", request_body = ReviewRequest, responses((status = 200, body = Review)))]
pub async fn review(
    State(app): Shared,
    Member(member): Member,
    Body(asked): Body<ReviewRequest>,
) -> Result<Json<Review>> {
    let name = model_for(&app, member.role, asked.model.as_deref())?;
    let permit = app
        .reviews
        .clone()
        .try_acquire_owned()
        .map_err(|_| Problem::busy())?;
    let signals = Arc::new(Signals::default());
    let _stop = StopOnDrop(signals.clone());
    let underway = Arc::new(Mutex::new(Underway {
        stage: Stage::Judging,
        done: 0,
        total: 0,
    }));
    if let Some(ticket) = asked.ticket {
        let mut tickets = lock(&app.tickets.0);
        tickets.retain(|_, review| review.strong_count() > 0);
        tickets.insert(ticket, Arc::downgrade(&underway));
    }
    blocking(move || {
        let (games, faults) = games_in(asked.pgn)?;
        let _permit = permit;
        let positions = at_most(
            "positions",
            games.iter().map(|game| game.moves.len() + 1).sum(),
            limits::PLIES,
        )?;
        at_most(
            "rollouts times positions",
            u64::from(asked.rollouts) * positions as u64,
            limits::ROLLOUTS,
        )?;
        let mut options = Options::new(judge(&app, &name, asked.nodes)?);
        let player = options.judge.evaluator().unwrap_or(&app.usual).clone();
        options.rollouts = (asked.rollouts > 0).then(|| Rollouts::new(asked.rollouts, Policy::Human(player)));
        let report = review::review(games, &options, &mut |stage, progress| {
            *lock(&underway) = Underway {
                stage,
                done: progress.done,
                total: progress.total,
            };
            if signals.is_stopped() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let report = report.map_err(|error| Problem::invalid("bad_model", format!("{name}: {error}")))?;
        let scenarios = report.scenarios().into_iter().map(|own| {
            let position = FenText::of(&own.position).to_string();
            serde_json::json!({ "position": position, "title": own.about.title, "themes": own.about.themes })
        });
        Ok(Json(Review {
            html: report.to_html(),
            pgn: report.to_pgn(),
            scenarios: scenarios.collect(),
            faults,
            report,
        }))
    })
    .await
}

/// How far a running review has come; null if there is none with this ticket
#[utoipa::path(get, path = "/review/{ticket}", params(("ticket" = String, Path)), responses((status = 200, body = Option<Underway>)))]
pub async fn underway(State(app): Shared, _: Member, Path(ticket): Path<String>) -> Json<Option<Underway>> {
    let review = ticket
        .parse()
        .ok()
        .and_then(|ticket: u32| lock(&app.tickets.0).get(&ticket)?.upgrade());
    Json(review.map(|review| *lock(&review)))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CoachRequest {
    /// Where the game began; by default the usual position.
    #[schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1")]
    fen: Option<String>,
    /// The moves since, in UCI.
    moves: Vec<String>,
    /// The judge; by default the server's usual model.
    #[schema(example = "starter")]
    model: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Coaching {
    /// The last move, as in a review.
    #[schema(value_type = Option<Object>)]
    last: Option<Decision>,
    /// For the side to move: `steps` are the idea, the piece and the move, and `line` shows them.
    #[schema(value_type = Option<Object>)]
    hint: Option<Hint>,
}

/// Grade the last move, and give a hint for the next
#[utoipa::path(post, path = "/coach", request_body = CoachRequest, responses((status = 200, body = Coaching)))]
pub async fn coach(
    State(app): Shared,
    Member(member): Member,
    Body(asked): Body<CoachRequest>,
) -> Result<Json<Coaching>> {
    let name = model_for(&app, member.role, asked.model.as_deref())?;
    let game = game_after(asked.fen.as_deref(), &asked.moves)?;
    let permit = app
        .searches
        .clone()
        .try_acquire_owned()
        .map_err(|_| Problem::busy())?;
    let signals = Arc::new(Signals::default());
    let _stop = StopOnDrop(signals.clone());
    blocking(move || {
        let judge = judge(&app, &name, None)?;
        let _permit = permit;
        let assess = |game| {
            judge
                .assess(game, &signals)
                .map_err(|error| Problem::invalid("bad_model", format!("{name}: {error}")))
        };
        let now = assess(&game)?;
        let earlier = game.moves().len().checked_sub(1).map(|plies| game.until(plies));
        let before = earlier.as_ref().map(assess).transpose()?;
        Ok(Json(Coaching {
            last: before.and_then(|before| Decision::of(&game, &before, &now)),
            hint: now.hint(&game),
        }))
    })
    .await
}
