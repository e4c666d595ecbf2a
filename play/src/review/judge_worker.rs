//! The searches that a judge's thread runs: ours, or an outside engine's.

use chessmarro_chess::FenText;
use chessmarro_chess::game::Game;
use chessmarro_engine::Limits;
use chessmarro_engine::review::{Assessment, Assessor, FindLines};

use crate::error::{Error, Result};
use crate::label::{LabelOptions, Session};
use crate::player::Player;

pub(super) type JudgeWorker = Assessor<Source>;

pub(super) enum Source {
    Player(Box<Player>),
    /// The program is started when it is first needed, and again after a failure.
    Engine(Box<LabelOptions>, Option<Session>),
}

impl FindLines for Source {
    type Error = Error;

    fn find_lines(&mut self, game: &Game, limits: &Limits) -> Result<Vec<Assessment>> {
        let (options, session) = match self {
            Source::Engine(options, session) => (&**options, session),
            Source::Player(player) => return player.find_lines(game, limits),
        };
        let stop = limits.signals.stop_flag();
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

    fn is_built_in(&self) -> bool {
        matches!(self, Source::Player(_))
    }
}
