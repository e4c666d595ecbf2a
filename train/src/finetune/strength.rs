//! A quick match between a fine-tuned network and its parent. Predicting a class better may mean playing worse.

use std::ops::ControlFlow;

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_engine::many_games::{PolicyGame, play_from, play_in_batches};
use chessmarro_engine::{Classic, Limits, Sampling};
use chessmarro_network::{Evaluate, Evaluation};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::change::Estimate;
use crate::error::{Error, Result};
use crate::frozen::Frozen;

/// These are drawn from the parent's policy. Each opening is played with both colours.
const OPENING_PLIES: usize = 6;
/// A game that lasts this long goes to whoever `classic` finds so far ahead.
const MAX_PLIES: usize = 80;
const WINNING_CENTIPAWNS: i32 = 200;
const JUDGING_NODES: u64 = 2_000;

/// How the new network's likeliest moves did against the parent's, with no search.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Strength {
    pub games: usize,
    /// Its share of the points.
    pub score: Estimate,
    /// That as a difference of ratings.
    pub elo: f64,
    /// The ends of the 95% interval, if there were games enough.
    pub elo_interval: Option<[f64; 2]>,
}

impl Strength {
    /// From the points that it scored in each pair of games.
    fn of_pairs(points: &[f64]) -> Self {
        let games = 2 * points.len();
        let mut groups: Vec<_> = points.iter().map(|&points| (points, 2)).collect();
        let mut score = Estimate::of_groups(&groups);
        // A one-sided match has little spread or none, so the spread is measured with one more pair lost and one more won.
        groups.extend([(0.0, 2), (2.0, 2)]);
        score.margin = score.margin.and(Estimate::of_groups(&groups).margin);
        let elo_of = |score: f64| {
            // A clean sweep counts as if half a game had gone the other way.
            let least = 0.5 / games as f64;
            let score = score.clamp(least, 1.0 - least);
            400.0 * (score / (1.0 - score)).log10()
        };
        let ends = |margin| [score.mean - margin, score.mean + margin].map(elo_of);
        Strength {
            games,
            score,
            elo: elo_of(score.mean),
            elo_interval: score.margin.map(ends),
        }
    }
}

/// The two games of a pair have one seed, and so one opening.
struct MatchGame {
    pair: usize,
    game: Game,
    rng: Pcg64Mcg,
}

impl PolicyGame for MatchGame {
    fn observation(&self) -> Option<Observation> {
        (self.game.result().is_none() && self.game.moves().len() < MAX_PLIES).then(|| self.game.observation())
    }

    fn play(&mut self, evaluation: &Evaluation) {
        let sampling = if self.game.moves().len() < OPENING_PLIES {
            Sampling::BY_SHARE
        } else {
            Sampling::default()
        };
        play_from(
            &evaluation.policy(self.game.position()),
            &mut self.game,
            sampling,
            &mut self.rng,
        );
    }
}

/// `progress` gets the share that is done.
pub(super) fn against_parent(
    tuned: &Frozen,
    parent: &Frozen,
    pairs: usize,
    progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
) -> Result<Option<Strength>> {
    let mut points = vec![0.0; pairs];
    let mut classic = Classic::new(1);
    for (half, side) in [Color::White, Color::Black].into_iter().enumerate() {
        let games = (0..pairs).map(|pair| MatchGame {
            pair,
            game: Game::default(),
            rng: Pcg64Mcg::seed_from_u64(pair as u64),
        });
        // All the games begin together, so each batch is of one ply.
        let mut ply = 0;
        let evaluate = |observations: &[Observation]| -> Result<_> {
            if progress((half * MAX_PLIES + ply) as f64 / (2 * MAX_PLIES) as f64).is_break() {
                return Err(chessmarro_io::Error::Cancelled.into());
            }
            let is_tuned = ply >= OPENING_PLIES && Color::from_white(ply % 2 == 0) == side;
            ply += 1;
            Ok(if is_tuned { tuned } else { parent }.evaluations(observations)?)
        };
        let played = play_in_batches(games, pairs, evaluate, |ended| {
            let result = result_for_white(&ended.game, &mut classic);
            points[ended.pair] += f64::from(1 + side.fold_wb(result, -result)) / 2.0;
            Ok(())
        });
        match played {
            Err(Error::File(chessmarro_io::Error::Cancelled)) => return Ok(None),
            played => played?,
        }
    }
    Ok(Some(Strength::of_pairs(&points)))
}

fn result_for_white(game: &Game, classic: &mut Classic) -> i8 {
    game.result().unwrap_or_else(|| {
        let limits = Limits::nodes(JUDGING_NODES);
        let found = classic.search(game, &limits);
        let lead = (found.lines[0].score.centipawns() / WINNING_CENTIPAWNS).signum() as i8;
        game.position().turn().fold_wb(lead, -lead)
    })
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn a_clean_sweep_is_no_surer_than_the_exact_interval() {
        // For none of 50, scipy.stats.binomtest's interval reaches 0.0711.
        for points in [0.0, 2.0] {
            let margin = Strength::of_pairs(&[points; 25]).score.margin.unwrap();
            assert!((0.0711..0.08).contains(&margin), "{margin}");
        }
        assert_eq!(Strength::of_pairs(&[2.0; 4]).elo_interval, None);
    }

    #[test]
    fn the_interval_holds_the_true_score_however_uneven_the_match() {
        let mut rng = Pcg64Mcg::seed_from_u64(0);
        for chance in [0.005, 0.02, 0.15, 0.5, 0.98] {
            let is_held = |_: &usize| {
                let mut game = || f64::from(rng.random_bool(chance));
                let points: Vec<_> = (0..25).map(|_| game() + game()).collect();
                let score = Strength::of_pairs(&points).score;
                (score.mean - chance).abs() <= score.margin.unwrap()
            };
            let held = (0..1_000).filter(is_held).count();
            assert!(held >= 930, "{held} at {chance}");
        }
    }
}
