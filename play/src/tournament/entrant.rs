//! A player that is ready to play, and its seat at one game.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use chessmarro_data::label::{Failure, Session};
use serde_json::{Value, json};
use shakmaty::{ByColor, Move, Position};

use super::entry::{Entry, Source};
use super::record::Reason;
use crate::clock::{Clock, USUAL_OVERHEAD};
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::game::Game;
use crate::level::Level;
use crate::limits::Limits;
use crate::player::{Brain, Player, Style};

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
    contender: Contender,
}

#[derive(Clone)]
enum Contender {
    Own(Brain, Style),
    Outside {
        program: PathBuf,
        options: Vec<(String, String)>,
        identity: String,
    },
}

impl Entrant {
    /// A network or `classic`.
    pub fn new(name: &str, brain: Brain, style: Style) -> Self {
        Entrant {
            name: name.to_owned(),
            nodes: None,
            contender: Contender::Own(brain, style),
        }
    }

    /// Loads each model once, however many entries it has, and checks that each outside engine starts.
    ///
    /// # Errors
    /// When one of them cannot play.
    pub fn open_all<E: From<Error>>(
        entries: Vec<Entry>,
        mut load: impl FnMut(&Path) -> Result<Evaluator, E>,
    ) -> Result<Vec<Entrant>, E> {
        let mut loaded = HashMap::new();
        let open = |Entry {
                        name,
                        source,
                        style,
                        nodes,
                    }| {
            let refuse = |problem: String| Error::Player {
                player: name.clone(),
                problem,
            };
            let contender = match source {
                Source::Classic => Contender::Own(Brain::Classic, style),
                Source::Model(path) => {
                    if !loaded.contains_key(&path) {
                        loaded.insert(path.clone(), load(&path)?);
                    }
                    Contender::Own(Brain::Network(loaded[&path].clone()), style)
                }
                Source::Engine(program, options) => {
                    let session =
                        Session::start(&program, &options, &AtomicBool::new(false)).map_err(refuse)?;
                    Contender::Outside {
                        identity: session.name().to_owned(),
                        program,
                        options,
                    }
                }
            };
            if matches!(&contender, Contender::Own(brain, style) if style.rating.is_some() && !brain.evaluator().is_some_and(Evaluator::is_rating_aware))
            {
                return Err(
                    refuse("elo is for rating-aware networks; use level=1 to level=6".to_owned()).into(),
                );
            }
            Ok(Entrant {
                name,
                nodes,
                contender,
            })
        };
        entries.into_iter().map(open).collect()
    }

    pub(super) fn evaluator(&self) -> Option<&Evaluator> {
        if let Contender::Own(brain, _) = &self.contender {
            brain.evaluator()
        } else {
            None
        }
    }

    pub(super) fn is_outside(&self) -> bool {
        matches!(self.contender, Contender::Outside { .. })
    }

    /// What must be the same for a tournament to go on.
    pub(super) fn identity(&self) -> Value {
        let (engine, settings) = match &self.contender {
            Contender::Own(brain, style) => (
                brain
                    .evaluator()
                    .map_or(crate::CLASSIC.to_owned(), Evaluator::fingerprint),
                json!(style),
            ),
            Contender::Outside {
                options, identity, ..
            } => (identity.clone(), json!(options)),
        };
        json!({ "name": self.name, "engine": engine, "settings": settings, "nodes": self.nodes })
    }

    /// Its nodes for a move, given the tournament's. On a clock it needs none.
    pub(super) fn nodes_given(&self, nodes: Option<u64>, has_clock: bool) -> Option<u64> {
        let usual = match &self.contender {
            Contender::Own(
                brain,
                Style {
                    level: Some(level), ..
                },
            ) => Level::nodes(*level, brain.evaluator().is_none()),
            Contender::Own(Brain::Network(_), _) => NETWORK_NODES,
            _ => ENGINE_NODES,
        };
        self.nodes.or(nodes).or((!has_clock).then_some(usual))
    }

    /// `session` is its engine from the last game, if that still runs.
    pub(super) fn sit(
        &self,
        session: Option<Session>,
        seed: u64,
        is_among_many: bool,
        stop: &AtomicBool,
    ) -> Result<Seated, Forfeit> {
        match &self.contender {
            Contender::Own(brain, style) => {
                let megabytes = style.megabytes.or(brain.evaluator().is_none().then_some(8));
                Ok(Seated::Own(Box::new(Player::new(
                    brain,
                    Style {
                        seed,
                        megabytes,
                        is_among_many,
                        ..*style
                    },
                ))))
            }
            Contender::Outside { program, options, .. } => {
                let kept = session.and_then(|mut session| session.new_game(stop).ok().map(|()| session));
                let session = kept.map_or_else(|| Session::start(program, options, stop), Ok);
                session
                    .map(Seated::Outside)
                    .map_err(|problem| Forfeit(Reason::Crash, problem))
            }
        }
    }
}

/// Why a player loses other than on the board.
pub(super) struct Forfeit(pub Reason, pub String);

pub(super) enum Seated {
    Own(Box<Player>),
    Outside(Session),
}

impl Seated {
    /// With no clocks, an outside engine that takes longer than `patience` has hung.
    pub fn play(
        &mut self,
        game: &Game,
        limits: &Limits,
        clocks: Option<ByColor<Clock>>,
        patience: Duration,
    ) -> Result<Move, Forfeit> {
        let own = clocks.map(|clocks| *clocks.get(game.position().turn()));
        match self {
            Seated::Own(player) => {
                let limits = Limits {
                    time: own.map(|clock| clock.allowance(USUAL_OVERHEAD)),
                    may_hurry: true,
                    ..limits.clone()
                };
                let analysis = player
                    .choose(game, &limits, &mut |_| {})
                    .map_err(|error| Forfeit(Reason::Crash, error.to_string()))?;
                Ok(analysis.best().expect("the game is not over"))
            }
            Seated::Outside(session) => {
                let start = game
                    .unusual_start()
                    .map_or("startpos".to_owned(), |fen| format!("fen {fen}"));
                let moves = if game.moves().is_empty() {
                    String::new()
                } else {
                    format!(" moves {}", game.uci())
                };
                let mut commands = format!("position {start}{moves}\ngo");
                for (side, clock) in clocks.into_iter().flat_map(ByColor::zip_color) {
                    let _ = write!(
                        commands,
                        " {0}time {1} {0}inc {2}",
                        side.char(),
                        clock.left.as_millis().max(1),
                        clock.increment.as_millis()
                    );
                }
                commands.extend(limits.nodes.map(|nodes| format!(" nodes {}", nodes.max(1))));
                let timeout = own.map_or(patience, |clock| clock.left + super::referee::GRACE);
                let answer = session
                    .best_move(&commands, timeout, &limits.signals.stopped)
                    .map_err(|failure| match failure {
                        Failure::Late if own.is_some() => Forfeit(Reason::Time, String::new()),
                        failure => Forfeit(Reason::Crash, failure.to_string()),
                    })?;
                game.legal(&answer)
                    .map_err(|_| Forfeit(Reason::IllegalMove, format!("it played {answer:.12}")))
            }
        }
    }
}
