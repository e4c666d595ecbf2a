//! A review's findings, by game and by player.

use std::collections::BTreeMap;

use chessmarro_engine::review::{PlayerSummary, ReviewedGame};
use serde::Serialize;

use super::options::ReviewOptions;

/// All that a review found.
#[derive(Clone, Debug, Serialize)]
pub struct ReviewReport {
    /// Who judged, and how hard.
    pub judge: String,
    /// In the order given.
    pub games: Vec<ReviewedGame>,
    /// Those with the most games first.
    pub players: Vec<PlayerSummary>,
    /// If there were any.
    pub rollouts: Option<RolloutSummary>,
}

/// How a review's rollouts went.
#[derive(Clone, Debug, Serialize)]
pub struct RolloutSummary {
    /// For each position.
    pub each: u32,
    /// In all.
    pub played: u64,
    /// Those of them that were left out.
    pub unfinished: u64,
    /// The positions that went through a network.
    pub positions_per_second: Option<f64>,
}

impl ReviewReport {
    pub(super) fn of(
        options: &ReviewOptions,
        games: Vec<ReviewedGame>,
        positions_per_second: Option<f64>,
    ) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for player in games.iter().flat_map(|game| [&game.white, &game.black]) {
            by_name
                .entry(player.name.to_lowercase())
                .or_default()
                .push(player);
        }
        let mut players: Vec<_> = by_name
            .values()
            .map(|summaries| PlayerSummary::together(summaries))
            .collect();
        players.sort_by_key(|player| std::cmp::Reverse(player.games));
        let rollouts = options.rollouts.as_ref().map(|rollouts| RolloutSummary {
            each: rollouts.count,
            played: games.iter().map(|game| game.rollouts().0).sum(),
            unfinished: games.iter().map(|game| game.rollouts().1).sum(),
            positions_per_second,
        });
        ReviewReport {
            judge: options.judge.describe(),
            games,
            players,
            rollouts,
        }
    }
}
