//! Games that a network plays against itself, with its own answers as the targets. Training on
//! them pulls a fine-tuned copy back towards it, and needs none of the data that it learned from.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::{Dataset, Row};
use chessmarro_engine::Sampling;
use chessmarro_engine::many_games::{PolicyGame, play_from, play_in_batches};
use chessmarro_io::IfExists;
use chessmarro_network::{Evaluate, Evaluation};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use shakmaty::Position;

use crate::error::{Error, Result};
use crate::frozen::Frozen;

/// Enough to fill a batch. Fewer are played when that is what it takes to play each to its end.
const MAX_GAMES_AT_ONCE: usize = 128;
/// About as long as most club games get.
const MAX_MOVES: u32 = 50;
/// How often a run trains on each position. Four times guards general play as well as fresh positions do, and a
/// quarter as many have to be played.
const USES: f64 = 4.0;
/// With fewer replay positions than the first of these, general play is forgotten. More than the second only slow the start.
const MIN_POSITIONS: f64 = 6_400.0;
const MAX_POSITIONS: f64 = 50_000.0;
/// Less likely moves are left out of the target, which keeps the rows short.
const MIN_SHARE: f32 = 0.001;

struct ReplayGame<'a> {
    game: Game,
    rows: Vec<Row>,
    rng: Pcg64Mcg,
    /// The positions that all the games together have still to give.
    wanted: &'a Cell<usize>,
}

impl PolicyGame for ReplayGame<'_> {
    fn observation(&self) -> Option<Observation> {
        let position = self.game.position();
        let goes_on =
            self.wanted.get() > 0 && !position.is_game_over() && position.fullmoves().get() <= MAX_MOVES;
        goes_on.then(|| self.game.observation())
    }

    fn play(&mut self, evaluation: &Evaluation) {
        let mut policy = evaluation.policy(self.game.position());
        policy.truncate(policy.partition_point(|&(_, share)| share >= MIN_SHARE).max(1));
        let mut row = Row::of(self.game.position());
        row.context.history = self.game.history();
        row.value = Some(evaluation.value.clamp(-1.0, 1.0));
        play_from(&policy, &mut self.game, Sampling::BY_SHARE, &mut self.rng);
        row.set_policy(policy);
        self.rows.push(row);
    }
}

/// Writes enough positions to `path` for a run that draws `draws` of them.
/// `progress` gets the share that is done.
pub(super) fn self_play(
    network: &Frozen,
    draws: f64,
    seed: u64,
    path: &Path,
    progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
) -> Result<Dataset> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let positions = (draws / USES).clamp(MIN_POSITIONS, MAX_POSITIONS) as usize;
    let games_at_once = (positions / (2 * MAX_MOVES as usize)).min(MAX_GAMES_AT_ONCE);
    let wanted = Cell::new(positions);
    let new_game = || ReplayGame {
        game: Game::default(),
        rows: Vec::new(),
        rng: Pcg64Mcg::from_rng(&mut rng),
        wanted: &wanted,
    };
    let games = std::iter::repeat_with(new_game).take_while(|_| wanted.get() > 0);
    let evaluate = |observations: &[Observation]| -> Result<_> {
        wanted.set(wanted.get().saturating_sub(observations.len()));
        if progress(1.0 - wanted.get() as f64 / positions as f64).is_break() {
            return Err(chessmarro_io::Error::Cancelled.into());
        }
        let evaluations = network.evaluations(observations)?;
        let is_finite = evaluations.iter().all(Evaluation::is_finite);
        is_finite.then_some(evaluations).ok_or(Error::Diverged(0))
    };
    let mut writer = Writer::create(path, Format::Dataset, IfExists::Refuse)?;
    play_in_batches(
        games,
        games_at_once,
        evaluate,
        |game| Ok(writer.write(game.rows)?),
    )?;
    writer.finish()?;
    Ok(Dataset::open(path)?)
}
