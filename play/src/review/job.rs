//! Runs a review: judges every position, plays the rollouts, and makes the report.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use chessmarro_chess::WrittenGame;
use chessmarro_chess::game::Game;
use chessmarro_engine::Signals;
use chessmarro_engine::review::{ReviewedGame, Rollout};
use chessmarro_io::Progress;
use serde::Serialize;

use super::findings::{Findings, Record};
use super::options::ReviewOptions;
use super::report::ReviewReport;
use super::rollouts::Source;
use crate::error::{Error, Result};

/// What a review is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its progress counts positions.
    Judging,
    /// Its progress counts plies, of a total that is an estimate.
    Rollouts,
}

/// # Errors
/// When the judge fails, or `progress` breaks.
pub fn review(
    written: Vec<WrittenGame>,
    options: &ReviewOptions,
    progress: &mut dyn FnMut(Stage, Progress) -> ControlFlow<()>,
) -> Result<ReviewReport> {
    let games: Vec<_> = written
        .iter()
        .map(|game| Game::of(game.start.clone(), &game.moves))
        .collect();
    let mut findings = Findings::open(&games, &written, options)?;
    let signals = Arc::new(Signals::default());
    let mut tell = |stage, done| {
        progress(stage, done)
            .continue_value()
            .ok_or_else(|| match options.saved_beside {
                Some(_) => Error::Interrupted,
                None => chessmarro_io::Error::Cancelled.into(),
            })
    };
    findings.judge(&options.judge, &signals, |done| tell(Stage::Judging, done))?;

    let mut speed = None;
    if let Some(rollouts) = &options.rollouts {
        let source = |number: usize| Source {
            number,
            game: &games[number],
            players: Rollout::players_of(&written[number]),
        };
        let sources: Vec<_> = (0..games.len())
            .filter(|&number| findings.tallies[number].is_empty())
            .map(source)
            .collect();
        let evaluated = || rollouts.evaluator().map(|evaluator| evaluator.evaluated());
        let clock = Instant::now();
        let before = evaluated();
        let finish = |number, tallies| findings.add(Record::PlayedOut(number, tallies));
        rollouts.play(&sources, &signals, finish, |done| tell(Stage::Rollouts, done))?;
        speed = evaluated()
            .zip(before)
            .map(|(after, before)| (after - before) as f64 / clock.elapsed().as_secs_f64());
    }
    let Findings {
        assessments, tallies, ..
    } = findings;
    let reviewed = written
        .into_iter()
        .zip(assessments.iter().zip(&tallies))
        .map(|(written, (assessments, tallies))| ReviewedGame::of(written, assessments, tallies));
    Ok(ReviewReport::of(options, reviewed.collect(), speed))
}
