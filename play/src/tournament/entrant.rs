//! A player of a tournament, loaded and checked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use chessmarro_engine::Style;
use chessmarro_engine::{CLASSIC, Workload};
use serde_json::{Value, json};

use super::active_player::{ActivePlayer, Forfeit};
use super::entry::{Entry, Source};
use super::record::Reason;
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::label::Session;
use crate::player::{EngineKind, Player};

/// Where no budget is given. An alpha-beta engine's node costs about a thousandth of a network's.
const NETWORK_NODES: u64 = 100;
const ENGINE_NODES: u64 = 50_000;

/// A player of a tournament.
#[derive(Clone)]
pub struct Entrant {
    /// What the standings call it. Equal names get numbers.
    pub name: String,
    /// Its own nodes for a move, in place of the tournament's.
    pub nodes: Option<u64>,
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Own(EngineKind, Style),
    Outside {
        program: PathBuf,
        options: Vec<(String, String)>,
        identity: String,
    },
}

impl Entrant {
    /// A network or `classic`.
    pub fn new(name: &str, kind: EngineKind, style: Style) -> Self {
        Entrant {
            name: name.to_owned(),
            nodes: None,
            backend: Backend::Own(kind, style),
        }
    }

    /// Loads each model once, however many entries it has, and checks that each outside engine starts.
    /// A model from a folder that cannot be loaded goes to `leave_out`, and the others play without it.
    ///
    /// # Errors
    /// When another player cannot play.
    pub fn open_all<E: From<Error>>(
        entries: Vec<Entry>,
        mut load: impl FnMut(&Path) -> Result<Evaluator, E>,
        mut leave_out: impl FnMut(&Path, E),
    ) -> Result<Vec<Entrant>, E> {
        let mut loaded = HashMap::new();
        let open = |Entry {
                        name,
                        source,
                        style,
                        nodes,
                        is_from_folder,
                    }| {
            let refuse = |problem: String| Error::Player {
                player: name.clone(),
                problem,
            };
            let backend = match source {
                Source::Classic => Backend::Own(EngineKind::Classic, style),
                Source::Model(path) => {
                    if !loaded.contains_key(&path) {
                        match load(&path) {
                            Ok(evaluator) => loaded.insert(path.clone(), evaluator),
                            Err(error) if is_from_folder => {
                                leave_out(&path, error);
                                return Ok(None);
                            }
                            Err(error) => return Err(error),
                        };
                    }
                    Backend::Own(EngineKind::Network(loaded[&path].clone()), style)
                }
                Source::Engine(program, options) => {
                    let session =
                        Session::start(&program, &options, &AtomicBool::new(false)).map_err(refuse)?;
                    Backend::Outside {
                        identity: session.name().to_owned(),
                        program,
                        options,
                    }
                }
            };
            if let Backend::Own(kind, style) = &backend
                && style.rating.is_some()
                && !kind.network().is_some_and(Evaluator::is_rating_aware)
            {
                return Err(
                    refuse("elo is for rating-aware networks, unless exported with a fixed rating; use level=1 to level=6".to_owned()).into(),
                );
            }
            Ok(Some(Entrant { name, nodes, backend }))
        };
        entries
            .into_iter()
            .map(open)
            .filter_map(Result::transpose)
            .collect()
    }

    pub(super) fn evaluator(&self) -> Option<&Evaluator> {
        if let Backend::Own(kind, _) = &self.backend {
            kind.network()
        } else {
            None
        }
    }

    pub(super) fn allow_classic_value(&mut self, is_allowed: bool) {
        if let Backend::Own(EngineKind::Network(evaluator), _) = &mut self.backend {
            *evaluator = evaluator.clone().allowing_classic_value(is_allowed);
        }
    }

    /// Whether it is Maia, or another of Lc0's networks, and will search. `nodes` are the tournament's.
    pub fn searches_with_lc0s_network(&self, nodes: Option<u64>, has_clock: bool) -> bool {
        self.evaluator().is_some_and(Evaluator::is_of_lc0) && self.nodes_given(nodes, has_clock) != Some(1)
    }

    pub(super) fn is_outside(&self) -> bool {
        matches!(self.backend, Backend::Outside { .. })
    }

    /// What must be the same for a tournament to go on.
    pub(super) fn identity(&self) -> Value {
        let (engine, settings) = match &self.backend {
            Backend::Own(kind, style) => (
                kind.network().map_or(CLASSIC.to_owned(), Evaluator::fingerprint),
                json!(style),
            ),
            Backend::Outside {
                options, identity, ..
            } => (identity.clone(), json!(options)),
        };
        json!({ "name": self.name, "engine": engine, "settings": settings, "nodes": self.nodes })
    }

    /// Its nodes for a move, given the tournament's. On a clock it needs none.
    pub(super) fn nodes_given(&self, nodes: Option<u64>, has_clock: bool) -> Option<u64> {
        let usual = match &self.backend {
            Backend::Own(
                kind,
                Style {
                    level: Some(level), ..
                },
            ) => level.nodes(kind.network().is_none()),
            Backend::Own(EngineKind::Network(_), _) => NETWORK_NODES,
            _ => ENGINE_NODES,
        };
        self.nodes.or(nodes).or((!has_clock).then_some(usual))
    }

    /// `session` is its engine from the last game, if that still runs.
    pub(super) fn start_game(
        &self,
        session: Option<Session>,
        seed: u64,
        is_among_many: bool,
        stop: &AtomicBool,
    ) -> Result<ActivePlayer, Forfeit> {
        match &self.backend {
            Backend::Own(kind, style) => {
                let mut style = *style;
                style.seed = seed;
                style.is_among_many = is_among_many;
                let player = Player::for_workload(kind, style, Workload::ManyGames);
                Ok(ActivePlayer::Own(Box::new(player)))
            }
            Backend::Outside { program, options, .. } => {
                let kept = session.and_then(|mut session| session.new_game(stop).ok().map(|()| session));
                let session = kept.map_or_else(|| Session::start(program, options, stop), Ok);
                session
                    .map(ActivePlayer::Outside)
                    .map_err(|problem| Forfeit(Reason::Crash, problem))
            }
        }
    }
}
