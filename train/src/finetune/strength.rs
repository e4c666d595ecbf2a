//! A quick match between a fine-tuned network and its parent. Predicting a class better may mean playing worse.

use std::ops::ControlFlow;
use std::time::Duration;

use chessmarro_chess::game::Game;
use chessmarro_engine::{Classic, Limits, Sampling};
use chessmarro_network::Evaluate;
use rand::SeedableRng;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::change::Estimate;
use crate::error::Result;

/// These are drawn from the parent's policy. Each opening is played with both colours.
const OPENING_PLIES: usize = 6;
/// A game that lasts this long goes to whoever `classic` finds so far ahead.
const MAX_PLIES: usize = 80;
const WINNING_CENTIPAWNS: i32 = 200;
const JUDGING_NODES: u64 = 2_000;

/// How the new network's likeliest moves did against the parent's, with no search.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Strength {
    pub games: usize,
    /// Its share of the points.
    pub score: Estimate,
    /// That as a difference of ratings.
    pub elo: f64,
    /// The ends of the 95% interval, if there were games enough.
    pub elo_interval: Option<[f64; 2]>,
}

/// `progress` gets the share that is done.
pub(super) fn against_parent<N: Evaluate<Error = chessmarro_model::Error>>(
    tuned: &N,
    parent: &N,
    pairs: usize,
    progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
) -> Result<Option<Strength>> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut openings = vec![Game::default(); pairs];
    for _ in 0..OPENING_PLIES {
        play_one_move(&mut openings, parent, Sampling::BY_SHARE, &mut rng)?;
    }
    let mut points = vec![(0.0, 2); pairs];
    let mut classic = Classic::new(1);
    for (half, side) in [Color::White, Color::Black].into_iter().enumerate() {
        let mut games = openings.clone();
        for ply in OPENING_PLIES..MAX_PLIES {
            let mover = Color::from_white(ply % 2 == 0);
            let network = if mover == side { tuned } else { parent };
            play_one_move(&mut games, network, Sampling::default(), &mut rng)?;
            if progress((half * MAX_PLIES + ply) as f64 / (2 * MAX_PLIES) as f64).is_break() {
                return Ok(None);
            }
        }
        for (game, (sum, _)) in games.iter().zip(&mut points) {
            let result = result_for_white(game, &mut classic);
            *sum += f64::from(1 + side.fold_wb(result, -result)) / 2.0;
        }
    }
    let games = 2 * pairs;
    let score = Estimate::of_groups(&points);
    let elo_of = |score: f64| {
        // A clean sweep counts as if half a game had gone the other way.
        let least = 0.5 / games as f64;
        let score = score.clamp(least, 1.0 - least);
        400.0 * (score / (1.0 - score)).log10()
    };
    let ends = |margin| [score.mean - margin, score.mean + margin].map(elo_of);
    Ok(Some(Strength {
        games,
        score,
        elo: elo_of(score.mean),
        elo_interval: score.margin.map(ends),
    }))
}

fn play_one_move(
    games: &mut [Game],
    network: &impl Evaluate<Error = chessmarro_model::Error>,
    sampling: Sampling,
    rng: &mut impl rand::Rng,
) -> Result<()> {
    let open: Vec<_> = games.iter_mut().filter(|game| game.result().is_none()).collect();
    if open.is_empty() {
        return Ok(());
    }
    let observations: Vec<_> = open.iter().map(|game| game.observation()).collect();
    for (game, evaluation) in open.into_iter().zip(network.evaluations(&observations)?) {
        let policy = evaluation.policy(game.position());
        let (chosen, _) = policy[sampling.pick(policy.iter().map(|&(_, share)| share), rng)];
        let played = chosen.to_move(game.position());
        game.play(played.expect("the policy holds legal moves"));
    }
    Ok(())
}

fn result_for_white(game: &Game, classic: &mut Classic) -> i8 {
    game.result().unwrap_or_else(|| {
        let limits = Limits::nodes(JUDGING_NODES);
        let found = classic.think(game, &limits, &|| Duration::ZERO, &mut |_| {});
        let lead = (found.lines[0].score.centipawns() / WINNING_CENTIPAWNS).signum() as i8;
        game.position().turn().fold_wb(lead, -lead)
    })
}
