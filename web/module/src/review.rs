//! Reviews one game.

use chessmarro_chess::WrittenGame;
use chessmarro_chess::game::Game;
use chessmarro_engine::review::{Assessor, ReviewedGame, Rollout, RolloutCounts};

use crate::network::Network;
use crate::player::Player;
use crate::refusal::Result;

/// Hears whether the rollouts have begun, and the share of that stage that is done.
pub type OnProgress<'a> = &'a mut dyn FnMut(bool, f32);

/// `rollouts` are who plays each position out, and how often.
pub fn review(
    written: WrittenGame,
    judge: &mut Assessor<Player>,
    rollouts: Option<(&Network, u32)>,
    progress: OnProgress,
) -> Result<ReviewedGame> {
    let mut game = Game::of(written.start.clone(), &written.moves);
    let last = game.moves().len();
    let share = |ply: usize| ply as f32 / (last + 1) as f32;
    let mut assessments = Vec::new();
    for ply in 0..=last {
        progress(false, share(ply));
        assessments.push(judge.assess(&game.until(ply), ply == last)?);
    }
    let mut tallies = Vec::new();
    if let Some((network, count)) = rollouts {
        game.players = Rollout::players_of(&written);
        for ply in 0..=last {
            progress(true, share(ply));
            tallies.push(play_out(&game, ply, network, count)?);
        }
    }
    Ok(ReviewedGame::of(written, &assessments, &tallies))
}

fn play_out(game: &Game, ply: usize, network: &Network, count: u32) -> Result<RolloutCounts> {
    let mut tally = RolloutCounts::default();
    let mut active: Vec<_> = (0..count)
        .map(|round| Rollout::new(game, ply, round, 0))
        .collect();
    for rollout in &mut active {
        rollout.game.players = game.players;
    }
    while !active.is_empty() {
        let is_over = |own: &mut Rollout| own.result().is_some() || own.plies() >= Rollout::USUAL_PLIES;
        for ended in active.extract_if(.., is_over) {
            tally.add(ended.result());
        }
        let observations: Vec<_> = active.iter().map(Rollout::observation).collect();
        for (rollout, evaluation) in active.iter_mut().zip(network.evaluate(&observations)?) {
            rollout.play_sampled(&evaluation);
        }
    }
    Ok(tally)
}
