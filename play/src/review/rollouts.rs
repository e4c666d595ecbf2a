//! Plays every position of some games out, many times over.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chessmarro_chess::game::Game;
use chessmarro_chess::{Observation, Players};
use chessmarro_engine::many_games::play_in_batches;
use chessmarro_engine::review::{Rollout, RolloutCounts};
use chessmarro_engine::{LookingAhead, Network, Signals};
use chessmarro_io::Progress;
use rand::Rng;
use rand::distr::weighted::WeightedIndex;
use serde_json::{Value, json};

use super::judge::Judge;
use super::judge_worker::JudgeWorker;
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::workers;

/// How often the judge's own move is played, and how many others there are to choose from.
const BEST_SHARE: f64 = 0.9;
const OTHER_MOVES: u8 = 3;
/// The time left is estimated as if so many rollouts of so many plies had ended already.
const ASSUMED_ROLLOUTS: u64 = 300;
const ASSUMED_PLIES: u64 = 65;
/// What a judge usually gets for each move of a rollout.
const NETWORK_NODES: u64 = 16;
const ENGINE_NODES: u64 = 2_000;

/// Who plays rollouts.
#[derive(Clone)]
pub enum Policy {
    /// Each move as often as this network, looking ahead, thinks that people play it.
    Human(Evaluator),
    /// This judge's best move nine times in ten, else one of its next three, by their win probabilities.
    Judge(Judge),
}

impl Policy {
    /// [`Policy::Judge`] with so many nodes for a move, by default far fewer than for judging.
    pub fn of_judge(judge: &Judge, nodes: Option<u64>) -> Self {
        let usual = if judge.evaluator().is_some() {
            NETWORK_NODES
        } else {
            ENGINE_NODES
        };
        Policy::Judge(judge.clone().with_nodes(nodes.unwrap_or(usual)))
    }
}

/// How to play positions out.
#[derive(Clone)]
pub struct Rollouts {
    /// For each position.
    pub count: u32,
    pub policy: Policy,
    /// One that is not over after so many plies is left out.
    pub plies: usize,
    /// Decides the random choices.
    pub seed: u64,
    /// Whether a rating-aware network plays like the game's own players.
    pub uses_ratings: bool,
}

/// A game whose positions are to be played out.
pub(super) struct Source<'a> {
    pub number: usize,
    pub game: &'a Game,
    pub players: Players,
}

impl Rollouts {
    /// So many of each position, of up to 400 plies.
    pub fn new(count: u32, policy: Policy) -> Self {
        Rollouts {
            count: count.max(1),
            policy,
            plies: Rollout::USUAL_PLIES,
            seed: 0,
            uses_ratings: true,
        }
    }

    pub(super) fn evaluator(&self) -> Option<&Evaluator> {
        match &self.policy {
            Policy::Human(evaluator) => Some(evaluator),
            Policy::Judge(judge) => judge.evaluator(),
        }
    }

    pub(super) fn identity(&self) -> Value {
        let player = match &self.policy {
            Policy::Human(evaluator) => evaluator.fingerprint().into(),
            Policy::Judge(judge) => judge.identity(),
        };
        json!([self.count, player, self.plies, self.seed, self.uses_ratings])
    }

    /// `finish` gets each game's number and tallies when they are whole. `progress` counts plies.
    pub(super) fn play(
        &self,
        sources: &[Source],
        signals: &Arc<Signals>,
        mut finish: impl FnMut(usize, Vec<RolloutCounts>) -> Result<()>,
        mut progress: impl FnMut(Progress) -> Result<()>,
    ) -> Result<()> {
        let positions = |source: &Source| source.game.moves().len() + 1;
        let rollouts = sources.iter().enumerate().flat_map(|(place, source)| {
            let rounds =
                (0..self.count).flat_map(move |round| (0..positions(source)).map(move |ply| (round, ply)));
            rounds.map(move |(round, ply)| self.begin(place, source, ply, round))
        });
        let mut tallies: Vec<_> = sources
            .iter()
            .map(|source| vec![RolloutCounts::default(); positions(source)])
            .collect();
        let mut left: Vec<_> = sources
            .iter()
            .map(|source| positions(source) as u64 * u64::from(self.count))
            .collect();
        let all = left.iter().sum::<u64>();
        let plies_played = AtomicU64::new(0);
        let mut ended = ASSUMED_ROLLOUTS;
        let mut their_plies = ASSUMED_ROLLOUTS * ASSUMED_PLIES;
        let workers = match &self.policy {
            // While the network has one's batch, another makes the next.
            Policy::Human(_) => rayon::current_num_threads().clamp(2, 8),
            Policy::Judge(judge) => judge.workers(),
        };
        let work = |jobs: &mut dyn Iterator<Item = Rollout>, send: &dyn Fn(Result<Rollout>)| {
            let played = match &self.policy {
                Policy::Human(evaluator) => sample(evaluator, jobs, send, &plies_played, signals),
                Policy::Judge(judge) => follow(
                    judge.worker(1 + OTHER_MOVES, signals),
                    jobs,
                    send,
                    &plies_played,
                    signals,
                ),
            };
            played.unwrap_or_else(|error| send(Err(error)));
        };
        workers::run(rollouts, workers, signals, work, |message| {
            if let Some(rollout) = message.transpose()? {
                let place = rollout.source;
                tallies[place][rollout.first_ply()].add(rollout.result());
                left[place] -= 1;
                ended += 1;
                their_plies += rollout.plies() as u64;
                if left[place] == 0 {
                    finish(sources[place].number, std::mem::take(&mut tallies[place]))?;
                }
            }
            let done = plies_played.load(Ordering::Relaxed);
            let expected = all as f64 * their_plies as f64 / ended as f64;
            let to_come = all + ASSUMED_ROLLOUTS - ended;
            progress(Progress::new(
                done,
                done,
                (expected as u64).max(done + 10 * to_come),
            ))
        })
    }

    fn begin(&self, place: usize, source: &Source, ply: usize, round: u32) -> Rollout {
        let mut rollout = Rollout::new(source.game, ply, round, self.seed);
        rollout.source = place;
        rollout.max_plies = self.plies;
        // A judge looks for the best move, whoever played the game.
        if matches!(self.policy, Policy::Human(_)) {
            rollout.game.players = source.players;
            if !self.uses_ratings {
                rollout.game.players.ratings = Default::default();
            }
        }
        rollout
    }
}

fn sample(
    evaluator: &Evaluator,
    jobs: &mut dyn Iterator<Item = Rollout>,
    send: &dyn Fn(Result<Rollout>),
    plies_played: &AtomicU64,
    signals: &Signals,
) -> Result<()> {
    let network = LookingAhead(evaluator.clone());
    let mut answer = network.connect();
    let evaluate = |observations: &[Observation]| {
        if signals.is_stopped() {
            return Err(Error::Interrupted);
        }
        plies_played.fetch_add(observations.len() as u64, Ordering::Relaxed);
        answer(observations)
    };
    let played = play_in_batches(jobs, evaluator.max_batch(), evaluate, |rollout| {
        send(Ok(rollout));
        Ok(())
    });
    if signals.is_stopped() { Ok(()) } else { played }
}

fn follow(
    mut worker: JudgeWorker,
    jobs: &mut dyn Iterator<Item = Rollout>,
    send: &dyn Fn(Result<Rollout>),
    plies_played: &AtomicU64,
    signals: &Signals,
) -> Result<()> {
    for mut rollout in jobs {
        while !rollout.is_over() {
            if signals.is_stopped() {
                return Ok(());
            }
            let lines = worker.lines(&rollout.game)?;
            let chances: Vec<_> = lines.iter().map(|line| line.chance()).collect();
            rollout
                .game
                .play(lines[pick_line(&chances, &mut rollout.rng)].line[0]);
            plies_played.fetch_add(1, Ordering::Relaxed);
        }
        send(Ok(rollout));
    }
    Ok(())
}

/// The place of the line to play, among win probabilities that come best first.
fn pick_line(chances: &[f32], rng: &mut impl Rng) -> usize {
    let others = WeightedIndex::new(chances[1..].iter().map(|chance| chance.max(1e-6)));
    others
        .ok()
        .filter(|_| !rng.random_bool(BEST_SHARE))
        .map_or(0, |others| 1 + rng.sample(others))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    #[test]
    fn the_judge_strays_one_time_in_ten_and_by_the_evaluations() {
        let mut rng = Pcg64Mcg::seed_from_u64(0);
        let mut seen = [0.0f64; 4];
        for _ in 0..50_000 {
            seen[pick_line(&[0.9, 0.6, 0.3, 0.1], &mut rng)] += 2e-5;
        }
        assert!(
            seen.iter()
                .zip([0.9, 0.06, 0.03, 0.01])
                .all(|(seen, share)| (seen - share).abs() < 0.004),
            "{seen:?}"
        );
        assert_eq!(pick_line(&[0.5], &mut rng), 0);
    }
}
