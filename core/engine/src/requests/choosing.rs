//! The requests that take a search.

use std::fmt::Display;

use chessmarro_chess::game::Game;
use serde::Deserialize;
use shakmaty::Position;

use super::notation::game_after;
use super::refusal::{Refusal, Result, at_most};
use super::situation::{Context, Elo};
use crate::analysis::SearchResult;
use crate::level::Level;
use crate::limits::Limits;
use crate::player::{Engine, Network, Player};
use crate::sampling::Sampling;
use crate::search::Branch;
use crate::style::Style;

/// A network's nodes for a move, where a request names neither them nor a level.
pub const DEFAULT_NODES: u64 = 200;
const DEFAULT_LINES: u8 = 3;
const MAX_TREE_PLIES: usize = 4;
/// The memory of one search. Many run at a time, so it is less than an engine would take alone.
const CLASSIC_MEGABYTES: usize = 2;
const TREE_MEGABYTES: usize = 32;

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct MoveRequest {
    /// Where the game began; by default the usual position.
    #[cfg_attr(
        feature = "openapi",
        schema(example = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5Q2/PPPP1PPP/RNB1K1NR w KQkq - 2 4")
    )]
    pub fen: Option<String>,
    /// The moves since, in UCI. They count towards repetition, and some networks read them.
    pub moves: Vec<String>,
    /// If not given, the server's default one.
    #[cfg_attr(feature = "openapi", schema(example = "starter"))]
    pub model: Option<String>,
    /// 1 is the bare policy. By default 200, or what the level or `classic` usually takes.
    #[cfg_attr(feature = "openapi", schema(example = 20))]
    pub nodes: Option<u64>,
    /// In place of `temperature` and `top_p`.
    #[cfg_attr(feature = "openapi", schema(minimum = 1, maximum = 6))]
    pub level: Option<u8>,
    #[cfg_attr(feature = "openapi", schema(minimum = 0, maximum = 100))]
    pub temperature: Option<f32>,
    #[cfg_attr(feature = "openapi", schema(exclusive_minimum = 0, maximum = 1))]
    pub top_p: Option<f32>,
    /// By default another each time.
    pub seed: Option<u64>,
    pub elo: Option<Elo>,
    pub context: Context,
    /// Re-ranks the network's likeliest moves by a shallow search.
    pub lookahead: bool,
    /// How many of the best lines to give; by default 3.
    pub lines: Option<u8>,
    /// How much of a network's search tree to give.
    #[cfg_attr(feature = "openapi", schema(maximum = 4))]
    pub tree_plies: usize,
}

/// A finished search.
pub struct Searched {
    pub game: Game,
    pub result: SearchResult,
    /// If it was asked for, and a network searched.
    pub tree: Option<Branch>,
    pub shown_lines: usize,
}

impl MoveRequest {
    fn style<N: Network>(&self, network: Option<&N>) -> Result<Style> {
        if self.level.is_some() && self.temperature.or(self.top_p).is_some() {
            return Err(Refusal::bad_request("give a level or a temperature, not both"));
        }
        let sampling = Sampling::default()
            .with_temperature(self.temperature.unwrap_or(0.0))
            .and_then(|sampling| sampling.with_top_p(self.top_p.unwrap_or(1.0)));
        let is_rating_aware = network.is_some_and(|network| network.abilities().is_rating_aware);
        Ok(Style {
            level: self
                .level
                .map(Level::try_from)
                .transpose()
                .map_err(Refusal::bad_request)?,
            sampling: sampling.map_err(Refusal::bad_request)?,
            rating: self
                .elo
                .as_ref()
                .map(|elo| elo.rating(is_rating_aware))
                .transpose()?,
            lookahead: self.lookahead,
            seed: self.seed.unwrap_or_default(),
            megabytes: Some(network.map_or(CLASSIC_MEGABYTES, |_| TREE_MEGABYTES)),
            is_among_many: false,
        })
    }

    /// `engine` is the model of this `name`. `limits` are the caller's own, of time and to stop it.
    pub fn search<N: Network<Error: Display>>(
        &self,
        name: &str,
        engine: &Engine<N>,
        mut limits: Limits,
    ) -> Result<Searched> {
        at_most("tree_plies", self.tree_plies, MAX_TREE_PLIES)?;
        let style = self.style(engine.network())?;
        let mut game = game_after(self.fen.as_deref(), &self.moves)?;
        game.players = self.context.players(game.position().turn(), None)?;
        let mut player = Player::new(engine, style);
        let is_classic = engine.network().is_none();
        let default_nodes = if is_classic || style.level.is_some() {
            player.usual_nodes()
        } else {
            DEFAULT_NODES
        };
        limits.nodes = Some(self.nodes.unwrap_or(default_nodes));
        // A tree scores every move anyway; `classic` searches once more for each line.
        limits.lines = self.lines.filter(|_| is_classic).unwrap_or(1).into();
        let result = player.choose(&game, &limits, &mut |_| {});
        Ok(Searched {
            result: result.map_err(|error| Refusal::failing_model(name, error))?,
            tree: player.branches(self.tree_plies).filter(|_| self.tree_plies > 0),
            shown_lines: self.lines.unwrap_or(DEFAULT_LINES).into(),
            game,
        })
    }
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CoachRequest {
    /// Where the game began; by default the usual position.
    #[cfg_attr(feature = "openapi", schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"))]
    pub fen: Option<String>,
    /// The moves since, in UCI.
    pub moves: Vec<String>,
    /// The judge; if not given, the server's engine, or else its default model with `classic`.
    #[cfg_attr(feature = "openapi", schema(example = "starter"))]
    pub model: Option<String>,
    /// Leaves out `last`, which takes a second search.
    pub hint_only: bool,
}
