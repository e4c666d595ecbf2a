//! What a position's rollouts add up to.

use serde::{Deserialize, Serialize};
use shakmaty::Color;

use crate::interval::wilson;

/// How a position's rollouts ended, for White.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RolloutCounts {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub unfinished: u64,
}

/// A position's worth to the players of its rollouts. Unfinished ones are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RolloutScore {
    #[serde(flatten)]
    pub tally: RolloutCounts,
    /// White's expected score, from 0 to 1; `None` if no rollout finished.
    pub score: Option<f64>,
    /// The band around it, from 95% Wilson intervals on the rates of wins and of losses.
    pub band: Option<[f64; 2]>,
}

/// What a move did to its player's expected score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Impact {
    /// From −1 to 1.
    pub change: f64,
    /// Whether the bands before and after it overlap.
    pub within_noise: bool,
}

impl RolloutCounts {
    /// Counts one, by White's result.
    pub fn add(&mut self, result: Option<i8>) {
        match result {
            Some(1..) => self.wins += 1,
            Some(0) => self.draws += 1,
            Some(_) => self.losses += 1,
            None => self.unfinished += 1,
        }
    }

    pub(super) fn finished(self) -> u64 {
        self.wins + self.draws + self.losses
    }
}

impl From<RolloutCounts> for RolloutScore {
    fn from(tally: RolloutCounts) -> Self {
        let games = tally.finished();
        let rates = (games > 0).then(|| [tally.wins, tally.losses].map(|count| count as f64 / games as f64));
        let band = rates.map(|rates| rates.map(|rate| wilson(rate, games))).map(
            |[[win_low, win_high], [loss_low, loss_high]]| {
                [
                    (1.0 + win_low - loss_high) / 2.0,
                    (1.0 + win_high - loss_low) / 2.0,
                ]
            },
        );
        RolloutScore {
            tally,
            score: rates.map(|[wins, losses]| (1.0 + wins - losses) / 2.0),
            band,
        }
    }
}

impl Impact {
    pub(super) fn between(before: RolloutScore, after: RolloutScore, mover: Color) -> Option<Self> {
        let [low, high] = before.band?;
        let [later_low, later_high] = after.band?;
        let change = mover.fold_wb(after.score? - before.score?, before.score? - after.score?);
        Some(Impact {
            change,
            within_noise: later_low <= high && low <= later_high,
        })
    }
}
