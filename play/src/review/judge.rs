//! Whoever says what a position is worth: a network with search, `classic`, or an outside engine.

use std::num::{NonZeroU8, NonZeroU64};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_chess::game::Game;
use chessmarro_chess::plural;
use chessmarro_engine::review::{Assessment, CLASSIC_NODES, NETWORK_NODES, NODES_WITH_CLASSIC};
use chessmarro_engine::{CLASSIC, Workload};
use chessmarro_engine::{Limits, Signals, Style};
use serde_json::{Value, json};

use super::judge_worker::{JudgeWorker, Source};
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::label::{Budget, LabelOptions, Session};
use crate::player::{EngineKind, Player};

/// A judge, and how hard it thinks about each position.
#[derive(Clone)]
pub struct Judge {
    name: String,
    backend: JudgeBackend,
    budget: Budget,
}

#[derive(Clone)]
enum JudgeBackend {
    BuiltIn(EngineKind),
    WithClassic(Evaluator),
    Engine(Box<LabelOptions>),
}

fn nodes(nodes: u64) -> Budget {
    Budget::Nodes(NonZeroU64::new(nodes).unwrap_or(NonZeroU64::MIN))
}

impl Judge {
    /// A network or `classic`, which takes a few seconds for a game.
    pub fn built_in(name: &str, kind: EngineKind) -> Self {
        let budget = nodes(if kind.network().is_some() {
            NETWORK_NODES
        } else {
            CLASSIC_NODES
        });
        Judge {
            name: name.to_owned(),
            backend: JudgeBackend::BuiltIn(kind),
            budget,
        }
    }

    /// A network and `classic` together: one knows more of quiet positions, and the other counts tactics out.
    pub fn with_classic(name: &str, evaluator: Evaluator) -> Self {
        Judge {
            name: format!("{name} with {CLASSIC}"),
            backend: JudgeBackend::WithClassic(evaluator),
            budget: nodes(NODES_WITH_CLASSIC),
        }
    }

    /// Stockfish, if it is installed where a user could give it as a judge.
    pub fn installed_stockfish() -> Option<PathBuf> {
        // Debian's is not on every user's path.
        ["stockfish", "/usr/games/stockfish"]
            .into_iter()
            .find(|program| which::which(program).is_ok())
            .map(PathBuf::from)
    }

    /// A UCI engine with these options.
    ///
    /// # Errors
    /// When it does not start.
    pub fn engine(program: &Path, settings: Vec<(String, String)>) -> Result<Self> {
        let mut options = LabelOptions::new(program.to_owned(), nodes(100_000));
        options.settings = settings;
        let failed = |problem| Error::Engine {
            program: program.to_owned(),
            problem,
        };
        let name = Session::with(&options, &false.into())
            .map_err(failed)?
            .name()
            .to_owned();
        Ok(Judge {
            name,
            budget: options.budget,
            backend: JudgeBackend::Engine(Box::new(options)),
        })
    }

    /// So many nodes for each position.
    pub fn with_nodes(self, count: u64) -> Self {
        Judge {
            budget: nodes(count),
            ..self
        }
    }

    /// So many plies for each position.
    pub fn with_depth(self, depth: NonZeroU8) -> Self {
        Judge {
            budget: Budget::Depth(depth),
            ..self
        }
    }

    /// Its network, if it is one.
    pub fn evaluator(&self) -> Option<&Evaluator> {
        match &self.backend {
            JudgeBackend::BuiltIn(kind) => kind.network(),
            JudgeBackend::WithClassic(evaluator) => Some(evaluator),
            JudgeBackend::Engine(_) => None,
        }
    }

    /// Its name and its limit.
    pub fn describe(&self) -> String {
        match self.budget {
            Budget::Depth(depth) => format!("{} at depth {depth}", self.name),
            Budget::Nodes(nodes) => {
                format!(
                    "{} at {}",
                    self.name,
                    plural(chessmarro_html::count(nodes.get()), "node")
                )
            }
            _ => self.name.clone(),
        }
    }

    /// Judges a game's present position. A draw that could be claimed counts only if it `is_claimed`.
    ///
    /// # Errors
    /// When the network or the engine fails.
    pub fn assess(&self, game: &Game, is_claimed: bool, signals: &Arc<Signals>) -> Result<Assessment> {
        self.worker(1, signals).assess(game, is_claimed)
    }

    /// What tells it from any other judge.
    pub(super) fn identity(&self) -> Value {
        let settings = if let JudgeBackend::Engine(options) = &self.backend {
            &options.settings[..]
        } else {
            &[]
        };
        json!([
            self.describe(),
            self.evaluator().map(Evaluator::fingerprint),
            settings
        ])
    }

    pub(super) fn workers(&self) -> usize {
        self.evaluator()
            .map_or(rayon::current_num_threads(), Evaluator::workers)
    }

    /// One thread's share of its work, with so many lines for each position.
    pub(super) fn worker(&self, lines: u8, signals: &Arc<Signals>) -> JudgeWorker {
        let mut limits = Limits {
            lines: lines.into(),
            signals: signals.clone(),
            ..Limits::default()
        };
        match self.budget {
            Budget::Nodes(nodes) => limits.nodes = Some(nodes.get()),
            Budget::Depth(depth) => limits.depth = Some(depth.get()),
            Budget::Time(time) => limits.time = Some(time),
        }
        let source = |kind: &EngineKind| {
            let player = Player::for_workload(kind, Style::default(), Workload::ManyPositions);
            Source::Player(Box::new(player))
        };
        match &self.backend {
            JudgeBackend::BuiltIn(kind) => JudgeWorker::new(source(kind), limits),
            JudgeBackend::WithClassic(evaluator) => JudgeWorker::with_classic(
                source(&EngineKind::Classic),
                source(&EngineKind::Network(evaluator.clone())),
                limits,
                evaluator.knows_every_strength(),
            ),
            JudgeBackend::Engine(options) => {
                let mut options = options.clone();
                options.budget = self.budget;
                options.multipv = NonZeroU8::new(lines).unwrap_or(NonZeroU8::MIN);
                JudgeWorker::new(Source::Engine(options, None), limits)
            }
        }
    }
}
