//! One outside engine, for a caller that plays whole games against it.

use std::num::NonZeroU64;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use chessmarro_chess::FenText;

use super::engine::{Engine, GREETING_TIMEOUT};
use super::info::{Variation, variations_of};
use super::options::{Budget, LabelOptions};

/// A running UCI engine, which is killed when this is dropped. Setting a `stop` ends any wait early.
pub struct Session(Engine);

/// Why an engine gave no move.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Its time ran out.
    #[error("it gave no move in time")]
    Late,
    /// It ended, or was stopped.
    #[error("{0}")]
    Gone(String),
}

impl Session {
    /// Starts it on one thread, with these UCI options.
    ///
    /// # Errors
    /// When it is no UCI engine, or lacks one of the options.
    pub fn start(program: &Path, settings: &[(String, String)], stop: &AtomicBool) -> Result<Self, String> {
        let mut options = LabelOptions::new(program.to_owned(), Budget::Nodes(NonZeroU64::MIN));
        options.settings = settings.to_vec();
        Session::with(&options, stop)
    }

    /// Starts it as `label` would. One with no MultiPV option gives a single line, whatever is asked.
    ///
    /// # Errors
    /// As [`Self::start`].
    pub fn with(options: &LabelOptions, stop: &AtomicBool) -> Result<Self, String> {
        let options = LabelOptions {
            needs_multipv: false,
            ..options.clone()
        };
        let engine = Engine::start(&options, stop).map_err(|problem| problem.to_string())?;
        Ok(Session(engine))
    }

    /// Its best lines in `position`, which `moves`, in UCI, reach from `start`. Nothing is remembered of
    /// earlier searches.
    ///
    /// # Errors
    /// When it ends, hangs, or gives no legal move with a score.
    pub(crate) fn analyse(
        &mut self,
        (start, moves): (&shakmaty::Chess, &str),
        position: &shakmaty::Chess,
        options: &LabelOptions,
        stop: &AtomicBool,
    ) -> Result<Vec<Variation>, String> {
        let since = if moves.is_empty() {
            String::new()
        } else {
            format!(" moves {moves}")
        };
        self.0
            .search(&format!("{}{since}", FenText::of(start)), options, 1, stop)
            .and_then(|lines| variations_of(&lines, position, options.multipv.get().into()))
            .map_err(|problem| problem.to_string())
    }

    /// The name that it gives.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Makes it forget the last game.
    pub fn new_game(&mut self, stop: &AtomicBool) -> Result<(), String> {
        self.0
            .ask("ucinewgame\nisready\n", "readyok", GREETING_TIMEOUT, None, stop)
            .map(drop)
            .map_err(|problem| problem.to_string())
    }

    /// Sends a `position` line and a `go` line, and returns the move as the engine wrote it.
    pub fn best_move(
        &mut self,
        commands: &str,
        timeout: Duration,
        stop: &AtomicBool,
    ) -> Result<String, Failure> {
        let asked = Instant::now();
        let lines = self
            .0
            .ask(&format!("{commands}\n"), "bestmove", timeout, None, stop);
        let lines = lines.map_err(|problem| {
            if asked.elapsed() > timeout {
                Failure::Late
            } else {
                Failure::Gone(problem.to_string())
            }
        })?;
        Ok(lines
            .last()
            .and_then(|line| line.split_ascii_whitespace().nth(1))
            .unwrap_or_default()
            .to_owned())
    }
}
