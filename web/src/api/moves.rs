//! Chooses a move, with a search.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use chessmarro_browser::answers::{CLASSIC_MEGABYTES, Choice, DEFAULT_LINES, DEFAULT_NODES};
use chessmarro_play::{Analysis, Branch, CLASSIC, Game, Level, Limits, Player, Style};
use serde::Deserialize;
use shakmaty::Position;
use utoipa::ToSchema;

use super::search::{StopOnDrop, game_after, model_for};
use super::situation::{Context, Elo};
use crate::access::{Role, Visitor};
use crate::app::{App, Shared};
use crate::extract::{Body, blocking};
use crate::limits;
use crate::problem::{Problem, Result, at_most};

/// The memory of one search. Many run at a time, so it is less than an engine would take alone.
const TREE_MEGABYTES: usize = 32;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MoveRequest {
    /// Where the game began; by default the usual position.
    #[schema(example = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5Q2/PPPP1PPP/RNB1K1NR w KQkq - 2 4")]
    pub fen: Option<String>,
    /// The moves since, in UCI. They count towards repetition, and some networks read them.
    pub moves: Vec<String>,
    /// If not given, the server's default one.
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
    pub elo: Option<Elo>,
    pub context: Context,
    /// How many of the best lines to give; by default 3.
    pub lines: Option<u8>,
    /// How much of a network's search tree to give.
    #[schema(maximum = 4)]
    pub tree_plies: usize,
}

/// A finished search.
pub(super) struct Searched {
    pub game: Game,
    pub analysis: Analysis,
    /// If it was asked for, and a network searched.
    pub tree: Option<Branch>,
}

impl MoveRequest {
    fn style(&self, is_classic: bool) -> Result<Style> {
        if self.level.is_some() && self.temperature.or(self.top_p).is_some() {
            return Err(Problem::bad_request("give a level or a temperature, not both"));
        }
        let mut style = Style::default();
        style.level = self
            .level
            .map(Level::try_from)
            .transpose()
            .map_err(Problem::bad_request)?;
        style.sampling = style
            .sampling
            .with_temperature(self.temperature.unwrap_or(0.0))
            .and_then(|sampling| sampling.with_top_p(self.top_p.unwrap_or(1.0)))
            .map_err(Problem::bad_request)?;
        style.seed = self.seed.or(getrandom::u64().ok()).unwrap_or(0);
        style.megabytes = Some(if is_classic {
            CLASSIC_MEGABYTES
        } else {
            TREE_MEGABYTES
        });
        Ok(style)
    }

    /// Searches until it is done or this future is dropped.
    pub(super) async fn search(self, app: Arc<App>, role: Role) -> Result<Searched> {
        let name = model_for(&app, role, self.model.as_deref())?;
        let is_classic = name == CLASSIC;
        let mut style = self.style(is_classic)?;
        let max_nodes = if is_classic {
            limits::MAX_CLASSIC_NODES
        } else {
            limits::MAX_NODES
        };
        at_most("nodes", self.nodes.unwrap_or(0), max_nodes)?;
        at_most("tree_plies", self.tree_plies, limits::MAX_TREE_PLIES)?;
        let mut game = game_after(self.fen.as_deref(), &self.moves)?;
        game.players = self.context.players(game.position().turn(), None)?;
        let permit = app.searches.acquire()?;
        let mut limits = Limits::default();
        let _stop = StopOnDrop(limits.signals.clone());
        blocking(move || {
            let _permit = permit;
            let engine = app.models.engine(&name)?;
            let is_rating_aware = engine
                .evaluator()
                .is_some_and(|evaluator| evaluator.is_rating_aware());
            style.rating = self.elo.map(|elo| elo.rating(is_rating_aware)).transpose()?;
            let mut player = Player::new(&engine, style);
            let default_nodes = if is_classic || style.level.is_some() {
                player.usual_nodes()
            } else {
                DEFAULT_NODES
            };
            limits.nodes = Some(self.nodes.unwrap_or(default_nodes));
            limits.time = Some(limits::MAX_SEARCH_TIME);
            // A tree scores every move anyway; `classic` searches once more for each line.
            limits.lines = if is_classic {
                self.lines.unwrap_or(1).into()
            } else {
                1
            };
            let analysis = player
                .choose(&game, &limits, &mut |_| {})
                .map_err(|error| Problem::failing_model(&name, error))?;
            let tree = player.branches(self.tree_plies).filter(|_| self.tree_plies > 0);
            Ok(Searched { game, analysis, tree })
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
    let shown = request.lines.unwrap_or(DEFAULT_LINES);
    let Searched { game, analysis, tree } = request.search(app, visitor.role).await?;
    Ok(Json(Choice::of(
        &game,
        &analysis.lines,
        shown,
        analysis.nodes,
        tree,
    )))
}
