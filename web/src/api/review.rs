//! Reviews of whole games.

use std::ops::ControlFlow;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use chessmarro_chess::{FenText, WrittenGame};
use chessmarro_data::Input;
use chessmarro_play::Signals;
use chessmarro_play::review::{self, Policy, ReviewOptions, ReviewReport, Rollouts};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::search::{StopOnDrop, judge_for, model_for};
use crate::access::Member;
use crate::app::Shared;
use crate::extract::{Body, blocking};
use crate::limits;
use crate::problem::{Faults, Problem, Result, at_most};
use crate::reviews::ReviewProgress;
use crate::students::games_with;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    /// One game or several.
    #[schema(example = "1. f3 e5 2. g4 Qh4# 0-1")]
    pgn: String,
    /// The judge; if not given, the server's engine, or else its default model with `classic`.
    #[schema(example = "starter")]
    model: Option<String>,
    /// For each position; by default as in `chessmarro review`.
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
    report: ReviewReport,
    /// The report as a page of its own.
    html: String,
    /// The games, annotated.
    pgn: String,
    /// The mistakes, each as `POST /scenarios` takes it.
    #[schema(value_type = Vec<Object>)]
    scenarios: Vec<serde_json::Value>,
    /// Games that could not be read at all.
    #[serde(flatten)]
    faults: Faults,
}

impl Review {
    fn of(report: ReviewReport, faults: Faults) -> Self {
        let scenarios = report.scenarios().into_iter().map(|scenario| {
            json!({
                "position": FenText::of(&scenario.position).to_string(),
                "title": scenario.about.title,
                "themes": scenario.about.themes,
            })
        });
        Review {
            html: report.to_html(),
            pgn: report.to_pgn(),
            scenarios: scenarios.collect(),
            faults,
            report,
        }
    }
}

fn check_size(games: &[WrittenGame], rollouts: u32) -> Result<()> {
    at_most("games", games.len(), limits::MAX_REVIEW_GAMES)?;
    let positions: usize = games.iter().map(|game| game.moves.len() + 1).sum();
    at_most("positions", positions, limits::MAX_PLIES)?;
    let all_rollouts = u64::from(rollouts) * positions as u64;
    at_most("rollouts times positions", all_rollouts, limits::MAX_ROLLOUTS)?;
    Ok(())
}

/// Review games
#[utoipa::path(post, path = "/review", request_body = ReviewRequest, responses((status = 200, body = Review)))]
pub async fn review(
    State(app): Shared,
    Member(member): Member,
    Body(asked): Body<ReviewRequest>,
) -> Result<Json<Review>> {
    let name = model_for(&app, member.role, asked.model.as_deref())?;
    let permit = app.reviews.acquire()?;
    let signals = Arc::new(Signals::default());
    let _stop = StopOnDrop(signals.clone());
    let reporter = app.running_reviews.begin(asked.ticket);
    blocking(move || {
        let _permit = permit;
        let input = Input::NamedBytes {
            name: "the text".to_owned(),
            bytes: asked.pgn.into_bytes(),
        };
        let reading = chessmarro_data::prepare::PrepareOptions {
            keeps_broken_games: true,
            ..Default::default()
        };
        let (games, faults) = games_with(&[input], limits::MAX_REVIEW_GAMES + 1, &reading)?;
        check_size(&games, asked.rollouts)?;
        let mut options = ReviewOptions::new(judge_for(&app, asked.model.as_deref(), asked.nodes)?);
        if asked.rollouts > 0 {
            let player = options
                .judge
                .evaluator()
                .unwrap_or(app.models.default_evaluator())
                .clone();
            options.rollouts = Some(Rollouts::new(asked.rollouts, Policy::Human(player)));
        }
        let report = review::review(games, &options, &mut |stage, progress| {
            reporter.update(stage, progress);
            if signals.is_stopped() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let report = report.map_err(|error| Problem::failing_model(&name, error))?;
        Ok(Json(Review::of(report, faults)))
    })
    .await
}

/// How far a running review has come; null if there is none with this ticket
#[utoipa::path(get, path = "/review/{ticket}", params(("ticket" = String, Path)), responses((status = 200, body = Option<ReviewProgress>)))]
pub async fn underway(
    State(app): Shared,
    _: Member,
    Path(ticket): Path<String>,
) -> Json<Option<ReviewProgress>> {
    Json(
        ticket
            .parse()
            .ok()
            .and_then(|ticket| app.running_reviews.get(ticket)),
    )
}
