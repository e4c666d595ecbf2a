//! Games that a network plays against itself, with its own answers as the targets. Training on
//! them pulls a fine-tuned copy back towards it, and needs none of the data that it learned from.

use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::game::Game;
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::{Dataset, IfExists, Row};
use chessmarro_network::Evaluate;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use shakmaty::Position;

use crate::error::{Error, Result};

/// Enough to fill a batch. Fewer are played when that is what it takes to play each to its end.
const MAX_GAMES_AT_ONCE: usize = 128;
/// About as long as most club games get.
const MAX_MOVES: u32 = 50;
/// A position costs two forward passes the first time, and little after that. Training on each four times
/// guards general play as well as new ones do.
const USES: f64 = 4.0;
/// With fewer replay positions than the first of these, general play is forgotten. More than the second only slow the start.
const MIN_POSITIONS: f64 = 6_400.0;
const MAX_POSITIONS: f64 = 50_000.0;
/// Less likely moves are left out of the target, which keeps the rows short.
const MIN_SHARE: f32 = 0.001;

/// Writes enough positions to `path` for a run that draws `draws` of them.
/// `progress` gets the share that is done.
pub(super) fn self_play(
    network: &impl Evaluate<Error = chessmarro_model::Error>,
    draws: f64,
    seed: u64,
    path: &Path,
    progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
) -> Result<Dataset> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    let positions = (draws / USES).clamp(MIN_POSITIONS, MAX_POSITIONS) as usize;
    let games_at_once = (positions / (2 * MAX_MOVES as usize)).min(MAX_GAMES_AT_ONCE);
    let mut games = vec![Game::default(); games_at_once];
    let mut writer = Writer::create(path, Format::Dataset, IfExists::Refuse)?;
    let rounds = positions / games_at_once;
    for round in 0..rounds {
        let mut rows: Vec<_> = games.iter().map(|game| Row::of(game.position())).collect();
        let observations: Vec<_> = games.iter().map(Game::observation).collect();
        let evaluations = network.evaluations(&observations)?;
        for ((row, game), evaluation) in rows.iter_mut().zip(&mut games).zip(evaluations) {
            let mut policy = evaluation.policy(game.position());
            policy.truncate(policy.partition_point(|&(_, share)| share >= MIN_SHARE).max(1));
            let &(chosen, _) = policy
                .choose_weighted(&mut rng, |&(_, share)| share)
                .map_err(|_| Error::Diverged(0))?;
            row.context.history = game.history();
            game.play(
                chosen
                    .to_move(game.position())
                    .expect("the policy holds legal moves"),
            );
            if game.position().is_game_over() || game.position().fullmoves().get() > MAX_MOVES {
                *game = Game::default();
            }
            row.value = Some(evaluation.value.clamp(-1.0, 1.0));
            row.set_policy(policy);
        }
        writer.write(rows)?;
        if progress(round as f64 / rounds as f64).is_break() {
            return Err(chessmarro_data::Error::Cancelled.into());
        }
    }
    writer.finish()?;
    Ok(Dataset::open(path)?)
}
