//! Reviews one game. Several workers can each examine a part of it.

use std::ops::Range;

use chessmarro_chess::WrittenGame;
use chessmarro_chess::game::{Game, IllegalMove};
use chessmarro_engine::many_games::play_in_batches;
use chessmarro_engine::review::{Assessment, Assessor, ReviewedGame, Rollout, RolloutCounts};
use chessmarro_engine::{LookingAhead, Network, Player, Score};
use serde::{Deserialize, Serialize};

use crate::network::LoadedNetwork;

type Result<T> = std::result::Result<T, &'static str>;

/// Hears whether the rollouts have begun, and the share of that stage that is done.
pub type OnProgress<'a> = &'a mut dyn FnMut(bool, f32);

/// What was found of some positions that follow one another.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    assessments: Vec<(Score, String)>,
    tallies: Vec<RolloutCounts>,
}

/// `rollouts` are who plays each position out, and how often.
pub fn examine(
    written: &WrittenGame,
    plies: Range<usize>,
    judge: &mut Assessor<Player<LoadedNetwork>>,
    rollouts: Option<(&LoadedNetwork, u32)>,
    progress: OnProgress,
) -> Result<Findings> {
    let mut game = Game::of(written.start.clone(), &written.moves);
    let share = |ply: usize| (ply - plies.start) as f32 / plies.len() as f32;
    let mut found = Findings::default();
    for ply in plies.clone() {
        progress(false, share(ply));
        let is_claimed = ply == written.moves.len() && ReviewedGame::is_draw_claimed(written);
        found
            .assessments
            .push(judge.assess(&game.until(ply), is_claimed)?.written());
    }
    if let Some((network, count)) = rollouts {
        game.players = Rollout::players_of(written);
        for ply in plies.clone() {
            progress(true, share(ply));
            found.tallies.push(play_out(&game, ply, network, count)?);
        }
    }
    Ok(found)
}

/// `parts` cover all the game's positions, in order.
pub fn review(written: WrittenGame, parts: Vec<Findings>) -> std::result::Result<ReviewedGame, IllegalMove> {
    let game = Game::of(written.start.clone(), &written.moves);
    let tallies: Vec<_> = parts.iter().flat_map(|part| &part.tallies).copied().collect();
    let assessments = Assessment::read_all(&game, parts.into_iter().flat_map(|part| part.assessments))?;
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
