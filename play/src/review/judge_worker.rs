//! One thread's share of a judge's work.

use chessmarro_chess::FenText;
use chessmarro_data::label::{LabelOptions, Session};
use chessmarro_engine::review::{Label, mating_line};
use chessmarro_engine::{Limits, Score};

use super::assessment::Assessment;
use crate::error::{Error, Result};
use crate::game::Game;
use crate::player::Player;

/// Where a network judges beside `classic`, its share of a position's value. A larger one finds a few more
/// blunders, and raises many more false alarms.
const NETWORK_SHARE: f32 = 0.15;
/// A short search misjudges opening theory. So for this many plies the move that strong players choose counts as
/// the best, unless it loses so much win probability that it is a mistake.
const OPENING_PLIES: usize = 20;

pub(super) struct JudgeWorker {
    source: Source,
    limits: Limits,
    network: Option<Box<JudgeWorker>>,
    /// Whether `network` can say what strong players choose.
    knows_theory: bool,
}

enum Source {
    Player(Box<Player>),
    /// The program is started when it is first needed, and again after a failure.
    Engine(Box<LabelOptions>, Option<Session>),
}

impl JudgeWorker {
    pub fn of_player(player: Player, limits: Limits) -> Self {
        JudgeWorker {
            source: Source::Player(Box::new(player)),
            limits,
            network: None,
            knows_theory: false,
        }
    }

    pub fn of_engine(options: Box<LabelOptions>, limits: Limits) -> Self {
        JudgeWorker {
            source: Source::Engine(options, None),
            limits,
            network: None,
            knows_theory: false,
        }
    }

    /// Blends a network's values into its own. The lines stay its own, but for the first move of opening theory.
    pub fn beside(self, network: JudgeWorker, knows_theory: bool) -> Self {
        JudgeWorker {
            knows_theory,
            network: Some(Box::new(network)),
            ..self
        }
    }

    /// The best first. They do not depend on what was asked before.
    pub fn lines(&mut self, game: &Game) -> Result<Vec<Assessment>> {
        let (options, session) = match &mut self.source {
            Source::Engine(options, session) => (&**options, session),
            Source::Player(player) => {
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
        let stop = self.limits.signals.stop_flag();
        let mut ask = || {
            let mut engine = session.take().map_or_else(|| Session::with(options, stop), Ok)?;
            let lines = engine.analyse((game.start(), &game.uci()), game.position(), options, stop)?;
            *session = Some(engine);
            Ok::<_, String>(lines)
        };
        let lines = ask().or_else(|_| ask()).map_err(|problem| Error::EngineFailed {
            program: options.engine.clone(),
            fen: FenText::of(game.position()).to_string(),
            problem,
        })?;
        Ok(lines.into_iter().map(Assessment::from).collect())
    }

    /// Its best line when `change` is made to its limits.
    fn best_with(&mut self, game: &Game, change: impl FnOnce(&mut Limits)) -> Result<Assessment> {
        let usual = self.limits.clone();
        change(&mut self.limits);
        let lines = self.lines(game);
        self.limits = usual;
        Ok(lines?.swap_remove(0))
    }

    /// Its best line, or in the opening the one that begins with the strong players' move.
    fn best_or_theory(&mut self, game: &Game) -> Result<Assessment> {
        let best = self.lines(game)?.swap_remove(0);
        let is_opening = game.moves().len() < OPENING_PLIES && game.unusual_start().is_none();
        let asks_network = self.knows_theory && is_opening && best.score.mate().is_none();
        let Some(network) = self.network.as_mut().filter(|_| asks_network) else {
            return Ok(best);
        };
        let expected = network.best_with(game, |limits| limits.nodes = Some(1))?.line[0];
        if expected == best.line[0] {
            return Ok(best);
        }
        let theory = self.best_with(game, |limits| limits.moves = vec![expected])?;
        let is_sound = Label::of(best.chance() - theory.chance()) < Label::Mistake;
        Ok(if is_sound { theory } else { best })
    }

    fn blended(&mut self, game: &Game) -> Result<Assessment> {
        let own = self.best_or_theory(game)?;
        let Some(network) = self.network.as_mut().filter(|_| own.score.mate().is_none()) else {
            return Ok(own);
        };
        let other = network.lines(game)?.swap_remove(0);
        if other.score.mate().is_some() {
            return Ok(other);
        }
        let value = own.score.value() + NETWORK_SHARE * (other.score.value() - own.score.value());
        Ok(Assessment {
            score: Score::Value(value),
            ..own
        })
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
        let own = self.blended(game)?;
        let Some((score, line)) = mating_line(game.position(), own.score, &own.line) else {
            return Ok(own);
        };
        // An outside engine's verdict is passed on as it was given; only its line is finished.
        let agrees = score == own.score && line[0] == own.line[0];
        if agrees || matches!(self.source, Source::Player(_)) {
            Ok(Assessment { score, line })
        } else {
            Ok(own)
        }
    }
}
