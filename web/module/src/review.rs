//! Reviews one game.

use chessmarro_chess::WrittenGame;
use chessmarro_chess::game::Game;
use chessmarro_engine::many_games::play_in_batches;
use chessmarro_engine::review::{Assessor, ReviewedGame, Rollout, RolloutCounts};
use chessmarro_engine::{LookingAhead, Network, Player};

use crate::network::LoadedNetwork;

type Result<T> = std::result::Result<T, &'static str>;

/// Hears whether the rollouts have begun, and the share of that stage that is done.
pub type OnProgress<'a> = &'a mut dyn FnMut(bool, f32);

/// `rollouts` are who plays each position out, and how often.
pub fn review(
    written: WrittenGame,
    judge: &mut Assessor<Player<LoadedNetwork>>,
    rollouts: Option<(&LoadedNetwork, u32)>,
    progress: OnProgress,
) -> Result<ReviewedGame> {
    let mut game = Game::of(written.start.clone(), &written.moves);
    let last = game.moves().len();
    let share = |ply: usize| ply as f32 / (last + 1) as f32;
    let is_drawn = ReviewedGame::is_draw_claimed(&written);
    let mut assessments = Vec::new();
    for ply in 0..=last {
        progress(false, share(ply));
        assessments.push(judge.assess(&game.until(ply), ply == last && is_drawn)?);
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

fn play_out(game: &Game, ply: usize, network: &LoadedNetwork, count: u32) -> Result<RolloutCounts> {
    let mut tally = RolloutCounts::default();
    let rollouts = (0..count).map(|round| {
        let mut rollout = Rollout::new(game, ply, round, 0);
        rollout.game.players = game.players;
        rollout
    });
    let network = LookingAhead(network.clone());
    play_in_batches(rollouts, count as usize, network.connect(), |ended| {
        tally.add(ended.result());
        Ok(())
    })?;
    Ok(tally)
}
