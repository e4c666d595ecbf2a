//! Whoever says what a position is worth: a network with search, `classic`, or an outside engine.

use std::num::{NonZeroU8, NonZeroU64};
use std::path::Path;
use std::sync::Arc;

use chessmarro_data::label::{self, Budget, Session, Variation};
use chessmarro_infer::mate;
use serde_json::{Value, json};
use shakmaty::{Chess, Move, Position};

use crate::analysis::Score;
use crate::coach::{self, Fact, Hint, PROVED_MATE};
use crate::crowd;
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::game::Game;
use crate::limits::{Limits, Signals};
use crate::player::{Brain, Player, Style};

/// Every position is checked for a mate this long, which takes microseconds.
const ALWAYS_PROVED: u8 = 2;

/// A judge, and how hard it thinks about each position.
#[derive(Clone)]
pub struct Judge {
    name: String,
    mind: Mind,
    budget: Budget,
}

#[derive(Clone)]
enum Mind {
    Brain(Brain),
    Engine(Box<label::Options>),
}

/// What a judge makes of a position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// For the side to move. Being mated is a mate in 0.
    pub score: Score,
    /// The best play; none if the game is over.
    pub line: Vec<Move>,
}

fn nodes(nodes: u64) -> Budget {
    Budget::Nodes(NonZeroU64::new(nodes).unwrap_or(NonZeroU64::MIN))
}

impl Judge {
    /// A network or `classic`, which takes a few seconds for a game.
    pub fn brain(name: &str, brain: Brain) -> Self {
        let budget = nodes(if brain.evaluator().is_some() { 150 } else { 150_000 });
        Judge {
            name: name.to_owned(),
            mind: Mind::Brain(brain),
            budget,
        }
    }

    /// A UCI engine with these options.
    ///
    /// # Errors
    /// When it does not start.
    pub fn engine(program: &Path, settings: Vec<(String, String)>) -> Result<Self> {
        let mut options = label::Options::new(program.to_owned(), nodes(100_000));
        options.settings = settings;
        let failed = |problem| Error::Setting(format!("the engine {}: {problem}", program.display()));
        let name = Session::with(&options, &false.into())
            .map_err(failed)?
            .name()
            .to_owned();
        Ok(Judge {
            name,
            budget: options.budget,
            mind: Mind::Engine(Box::new(options)),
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
        if let Mind::Brain(brain) = &self.mind {
            brain.evaluator()
        } else {
            None
        }
    }

    /// Its name and its limit.
    pub fn describe(&self) -> String {
        match self.budget {
            Budget::Depth(depth) => format!("{} at depth {depth}", self.name),
            Budget::Nodes(nodes) => {
                format!(
                    "{} at {} nodes",
                    self.name,
                    chessmarro_data::page::count(nodes.get())
                )
            }
            _ => self.name.clone(),
        }
    }

    /// Judges a game's present position.
    ///
    /// # Errors
    /// When the network or the engine fails.
    pub fn assess(&self, game: &Game, signals: &Arc<Signals>) -> Result<Assessment> {
        self.sit(1, signals).assess(game, true)
    }

    /// What tells it from any other judge.
    pub(super) fn identity(&self) -> Value {
        let settings = if let Mind::Engine(options) = &self.mind {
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
            .map_or(rayon::current_num_threads(), crowd::size_for)
    }

    /// One thread's share of its work, with so many lines for each position.
    pub(super) fn sit(&self, lines: u8, signals: &Arc<Signals>) -> Sitting {
        let mut limits = Limits {
            lines: lines.into(),
            signals: signals.clone(),
            ..Limits::default()
        };
        match self.budget {
            Budget::Nodes(nodes) => limits.nodes = Some(nodes.get()),
            Budget::Depth(depth) => limits.depth = Some(depth.get()),
            _ => unreachable!("a judge has no other limit"),
        }
        let thinker = match &self.mind {
            Mind::Brain(brain) => {
                let megabytes = brain.evaluator().is_none().then_some(1);
                Thinker::Player(Box::new(Player::new(
                    brain,
                    Style {
                        megabytes,
                        is_among_many: true,
                        ..Style::default()
                    },
                )))
            }
            Mind::Engine(options) => {
                let mut options = options.clone();
                options.budget = self.budget;
                options.multipv = NonZeroU8::new(lines).unwrap_or(NonZeroU8::MIN);
                Thinker::Engine(options, None)
            }
        };
        Sitting { thinker, limits }
    }
}

pub(super) struct Sitting {
    thinker: Thinker,
    limits: Limits,
}

enum Thinker {
    Player(Box<Player>),
    Engine(Box<label::Options>, Option<Session>),
}

impl Sitting {
    /// The best first. They do not depend on what was asked before.
    pub fn lines(&mut self, game: &Game) -> Result<Vec<Assessment>> {
        let (options, session) = match &mut self.thinker {
            Thinker::Engine(options, session) => (&**options, session),
            Thinker::Player(player) => {
                player.new_game();
                let lines = player.choose(game, &self.limits, &mut |_| {})?.lines.into_iter();
                let wanted = lines.take(self.limits.lines);
                return Ok(wanted
                    .map(|line| Assessment {
                        score: line.score,
                        line: line.moves,
                    })
                    .collect());
            }
        };
        let stop = &self.limits.signals.stopped;
        let mut ask = || {
            let mut engine = session.take().map_or_else(|| Session::with(options, stop), Ok)?;
            let lines = engine.analyse((game.start(), &game.uci()), game.position(), options, stop)?;
            *session = Some(engine);
            Ok::<_, String>(lines)
        };
        let lines = ask().or_else(|_| ask()).map_err(|problem| {
            let fen = chessmarro_data::FenText::of(game.position());
            Error::Setting(format!(
                "the engine {} failed twice on {fen}: {problem}",
                options.engine.display()
            ))
        })?;
        Ok(lines.into_iter().map(Assessment::from).collect())
    }

    /// A draw that could be claimed counts only where the game `ends`.
    pub fn assess(&mut self, game: &Game, ends: bool) -> Result<Assessment> {
        if let Some(result) = game.result().filter(|_| ends) {
            let score = if result == 0 {
                Score::Centipawns(0)
            } else {
                Score::Mate(0)
            };
            return Ok(Assessment {
                score,
                line: Vec::new(),
            });
        }
        let own = self.lines(game)?.swap_remove(0);
        Ok(match (own.with_mate_proved(game.position()), &self.thinker) {
            (Some(proved), Thinker::Player(_)) => proved,
            // An outside engine's verdict is passed on as it was given; only its line is finished.
            (Some(proved), _) if (proved.score, proved.line[0]) == (own.score, own.line[0]) => proved,
            _ => own,
        })
    }
}

impl From<Variation> for Assessment {
    fn from(
        Variation {
            moves,
            value,
            centipawns,
            mate,
            ..
        }: Variation,
    ) -> Self {
        let score = mate
            .map(Score::Mate)
            .or(centipawns.map(Score::Centipawns))
            .unwrap_or(Score::Value(value));
        Assessment { score, line: moves }
    }
}

impl Assessment {
    /// The side to move's chance, from 0 to 1, with a draw as half a win.
    pub fn chance(&self) -> f32 {
        f32::midpoint(1.0, self.score.value())
    }

    /// The tactics in its line, the most telling first.
    pub fn facts(&self, game: &Game) -> Vec<Fact> {
        coach::facts(
            game.position(),
            game.moves().last().copied(),
            &self.line,
            self.score,
        )
    }

    /// Leads up to its move, if it has one.
    pub fn hint(&self, game: &Game) -> Option<Hint> {
        Some(Hint::new(
            game.position(),
            *self.line.first()?,
            self.facts(game).first(),
        ))
    }

    /// A short search can miss a short mate, and an engine's line may stop before the end of one.
    fn with_mate_proved(&self, position: &Chess) -> Option<Self> {
        let within = if self.score.is_win() {
            PROVED_MATE
        } else {
            ALWAYS_PROVED
        };
        let mate = mate::fastest(position, within)?;
        let mut line = Vec::new();
        let mut position = position.clone();
        let after = |position: &Chess, played| position.clone().play(played).expect("it is legal");
        while let Some(rest) = mate::fastest(&position, mate.moves) {
            let keys: Vec<_> = rest
                .keys
                .iter()
                .filter_map(|key| key.to_move(&position).ok())
                .collect();
            let key = self
                .line
                .get(line.len())
                .filter(|own| keys.contains(own))
                .map_or(keys[0], |&own| own);
            position = after(&position, *line.push_mut(key));
            let lasts =
                |&reply: &Move| mate::fastest(&after(&position, reply), rest.moves).map(|mate| mate.moves);
            let Some(defence) = position.legal_moves().into_iter().max_by_key(lasts) else {
                break;
            };
            position = after(&position, *line.push_mut(defence));
        }
        Some(Assessment {
            score: Score::Mate(mate.moves.into()),
            line,
        })
    }
}
