//! Moves, with a search, and evaluations, without.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chessmarro_data::encoding::Planes;
use chessmarro_data::page::move_name;
use chessmarro_infer::Prediction;
use chessmarro_play::{Analysis, Branch, Ending, Game, Level, Limits, Player, Signals, Style};
use serde::{Deserialize, Serialize};
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use super::Shared;
use super::notation::position_of;
use crate::access::{Role, Visitor};
use crate::app::App;
use crate::extract::{Body, blocking};
use crate::limits;
use crate::models::unknown;
use crate::problem::{Problem, Result, at_most};

pub(super) const USUAL_NODES: u64 = 200;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MoveRequest {
    /// Where the game began; by default the usual position.
    #[schema(example = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5Q2/PPPP1PPP/RNB1K1NR w KQkq - 2 4")]
    pub fen: Option<String>,
    /// The moves since, in UCI. They count towards repetition.
    pub moves: Vec<String>,
    /// By default the server's usual one.
    #[schema(example = "starter")]
    pub model: Option<String>,
    /// 1 is the bare policy. By default 200, or what the level or `classic` usually takes.
    #[schema(example = 20)]
    pub nodes: Option<u64>,
    /// In place of `temperature` and `top_p`.
    #[schema(minimum = 1, maximum = 6)]
    pub level: Option<u8>,
    #[schema(minimum = 0, maximum = 100)]
    pub temperature: Option<f32>,
    #[schema(exclusive_minimum = 0, maximum = 1)]
    pub top_p: Option<f32>,
    /// By default another each time.
    pub seed: Option<u64>,
    /// For a rating-aware network.
    #[schema(minimum = 1, maximum = 4000)]
    pub elo: Option<u16>,
    /// How many of the best lines to give; by default 3.
    pub lines: Option<u8>,
    /// How much of a network's search tree to give.
    #[schema(maximum = 4)]
    pub tree_plies: usize,
}

#[derive(Serialize, ToSchema)]
pub struct Choice {
    /// In UCI; null after mate or stalemate.
    #[serde(rename = "move")]
    played: Option<String>,
    /// In -1…1, for the side to move.
    value: f32,
    nodes: u64,
    /// How the rules have ended the game, if they have.
    #[schema(value_type = Option<String>)]
    ending: Option<Ending>,
    /// The move's own first, and then the best.
    lines: Vec<Line>,
    tree: Option<Tree>,
}

#[derive(Serialize, ToSchema)]
pub struct Line {
    moves: Vec<String>,
    value: f32,
    /// Moves until mate; negative for being mated.
    mate: Option<i16>,
    visits: u32,
    share: f32,
}

#[derive(Serialize, ToSchema)]
pub struct Tree {
    #[serde(rename = "move")]
    played: Option<String>,
    prior: f32,
    visits: u32,
    /// For whoever made the move; at the root, for the side to move.
    value: f32,
    mate: Option<i16>,
    #[schema(no_recursion)]
    children: Vec<Tree>,
}

impl From<Branch> for Tree {
    fn from(
        Branch {
            played,
            prior,
            visits,
            score,
            children,
            ..
        }: Branch,
    ) -> Self {
        let children = children.into_iter().map(Tree::from).collect();
        Tree {
            played: played.map(|uci| uci.to_string()),
            prior,
            visits,
            value: score.value(),
            mate: score.mate(),
            children,
        }
    }
}

/// The server drops a request's future when its client leaves.
pub(super) struct StopOnDrop(pub Arc<Signals>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

pub(super) fn game_after(fen: Option<&str>, moves: &[String]) -> Result<Game> {
    at_most("moves", moves.len(), limits::PLIES)?;
    Game::new(fen.map(position_of).transpose()?.unwrap_or_default())
        .with_moves(moves.iter().map(String::as_str))
        .map_err(|error| Problem::invalid("illegal_move", error))
}

pub(super) fn model_for(app: &App, role: Role, asked: Option<&str>) -> Result<String> {
    let name = asked.unwrap_or(app.models.usual());
    if role > Role::Stranger || app.models.is_public(name) {
        Ok(name.to_owned())
    } else {
        Err(unknown(name))
    }
}

fn rating_for(elo: Option<u16>, is_rating_aware: bool) -> Result<Option<u16>> {
    match elo {
        Some(_) if !is_rating_aware => Err(Problem::invalid(
            "bad_request",
            "elo is for rating-aware networks; use level",
        )),
        Some(0 | 4_001..) => Err(Problem::invalid("bad_request", "elo must be from 1 to 4000")),
        elo => Ok(elo),
    }
}

impl MoveRequest {
    fn style(&self) -> Result<Style, &'static str> {
        let mut style = Style::default();
        if self.level.is_some() && self.temperature.or(self.top_p).is_some() {
            return Err("give a level or a temperature, not both");
        }
        style.level = self.level.map(Level::try_from).transpose()?;
        style.sampling = style
            .sampling
            .with_temperature(self.temperature.unwrap_or(0.0))?
            .with_top_p(self.top_p.unwrap_or(1.0))?;
        style.seed = self.seed.or(getrandom::u64().ok()).unwrap_or(0);
        style.megabytes = Some(32);
        Ok(style)
    }

    /// Searches until it is done or this future is dropped.
    pub(super) async fn search(self, app: Arc<App>, role: Role) -> Result<(Game, Analysis, Option<Branch>)> {
        let name = model_for(&app, role, self.model.as_deref())?;
        let mut style = self
            .style()
            .map_err(|error| Problem::invalid("bad_request", error))?;
        let is_classic = name == chessmarro_play::CLASSIC;
        at_most(
            "nodes",
            self.nodes.unwrap_or(0),
            if is_classic {
                limits::CLASSIC_NODES
            } else {
                limits::NODES
            },
        )?;
        at_most("tree_plies", self.tree_plies, limits::TREE_PLIES)?;
        let game = game_after(self.fen.as_deref(), &self.moves)?;
        let permit = app
            .searches
            .clone()
            .try_acquire_owned()
            .map_err(|_| Problem::busy())?;
        let mut limits = Limits::default();
        let _stop = StopOnDrop(limits.signals.clone());
        blocking(move || {
            let brain = app.models.brain(&name)?;
            let _permit = permit;
            style.rating = rating_for(
                self.elo,
                brain
                    .evaluator()
                    .is_some_and(|evaluator| evaluator.is_rating_aware()),
            )?;
            style.megabytes = style.megabytes.filter(|_| !is_classic).or(Some(2));
            let mut player = Player::new(&brain, style);
            let usual = if is_classic || style.level.is_some() {
                player.usual_nodes()
            } else {
                USUAL_NODES
            };
            (limits.nodes, limits.time) = (Some(self.nodes.unwrap_or(usual)), Some(limits::SEARCH_TIME));
            limits.lines = if is_classic {
                self.lines.unwrap_or(1).into()
            } else {
                1
            };
            let analysis = player
                .choose(&game, &limits, &mut |_| {})
                .map_err(|error| Problem::invalid("bad_model", format!("{name}: {error}")))?;
            Ok((
                game,
                analysis,
                player.branches(self.tree_plies).filter(|_| self.tree_plies > 0),
            ))
        })
        .await
    }
}

/// Choose a move
#[utoipa::path(post, path = "/move", request_body = MoveRequest, responses((status = 200, body = Choice)))]
pub async fn choose(
    State(app): Shared,
    visitor: Visitor,
    Body(request): Body<MoveRequest>,
) -> Result<Json<Choice>> {
    let shown = request.lines.unwrap_or(3).into();
    let (game, analysis, tree) = request.search(app, visitor.role).await?;
    let lines = analysis.lines.iter().take(shown).map(|line| Line {
        moves: line
            .moves
            .iter()
            .map(|&played| UciMove::from_standard(played).to_string())
            .collect(),
        value: line.score.value(),
        mate: line.score.mate(),
        visits: line.visits,
        share: line.share,
    });
    Ok(Json(Choice {
        played: analysis.lines.first().map(|line| line.uci().to_string()),
        value: analysis.prediction(game.position()).value,
        nodes: analysis.nodes,
        ending: game.ending(),
        lines: lines.collect(),
        tree: tree.map(Tree::from),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    #[schema(max_items = 256, example = json!(["6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"]))]
    fens: Vec<String>,
    #[schema(example = "starter")]
    model: Option<String>,
    elo: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub struct Evaluation {
    /// In -1…1, for the side to move.
    value: f32,
    /// Every legal move, the likeliest first.
    policy: Vec<Share>,
}

#[derive(Serialize, ToSchema)]
pub struct Share {
    #[serde(rename = "move")]
    played: String,
    san: String,
    share: f32,
}

/// The bare policy and value of each position
#[utoipa::path(post, path = "/evaluate", request_body = Batch, responses((status = 200, body = Vec<Evaluation>)))]
pub async fn evaluate(
    State(app): Shared,
    visitor: Visitor,
    Body(batch): Body<Batch>,
) -> Result<Json<Vec<Evaluation>>> {
    at_most("fens", batch.fens.len(), limits::BATCH)?;
    let name = model_for(&app, visitor.role, batch.model.as_deref())?;
    let permit = app
        .searches
        .clone()
        .try_acquire_owned()
        .map_err(|_| Problem::busy())?;
    blocking(move || {
        let positions = batch
            .fens
            .iter()
            .map(|fen| position_of(fen))
            .collect::<Result<Vec<_>>>()?;
        let evaluator = app.models.evaluator(&name)?;
        let planes = positions.iter().map(Planes::of).collect::<Vec<_>>();
        let _permit = permit;
        let answers = evaluator
            .seat()
            .evaluate(&planes, rating_for(batch.elo, evaluator.is_rating_aware())?);
        let answers = answers.map_err(|error| Problem::invalid("bad_model", format!("{name}: {error}")))?;
        let evaluations = positions.iter().zip(answers).map(|(position, answer)| {
            let Prediction { policy, value, .. } = Prediction::of(position, &answer);
            let shares = policy.into_iter().map(|(uci, share)| Share {
                played: uci.to_string(),
                san: move_name(position, uci),
                share,
            });
            Evaluation {
                value,
                policy: shares.collect(),
            }
        });
        Ok(Json(evaluations.collect()))
    })
    .await
}
