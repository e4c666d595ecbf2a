//! What a fine-tune changed, and how much of that may be chance.

use std::collections::BTreeMap;

use chessmarro_data::Row;
use chessmarro_model::score::{FIRST_PLY_AFTER_OPENING, Scores};
use serde::Serialize;

use crate::statistics::margin;

/// With fewer groups their spread is itself mostly noise.
const MIN_GROUPS: usize = 5;

/// A mean, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    /// How far the interval reaches each way; `None` if there are too few games to tell.
    pub margin: Option<f64>,
}

impl Estimate {
    /// From each group's sum and size. A group's values rise and fall together, so the groups are what is counted.
    pub(super) fn of_groups(groups: &[(f64, usize)]) -> Self {
        let size = groups.iter().map(|&(_, size)| size).sum::<usize>().max(1) as f64;
        let mean = groups.iter().map(|&(sum, _)| sum).sum::<f64>() / size;
        let squares: f64 = groups
            .iter()
            .map(|&(sum, size)| (sum - size as f64 * mean).powi(2))
            .sum();
        let count = groups.len() as f64;
        let error = (squares * count / (count - 1.0)).sqrt() / size;
        Estimate {
            mean,
            margin: (groups.len() >= MIN_GROUPS)
                .then(|| margin(error, groups.len() - 1))
                .flatten(),
        }
    }

    /// Whether chance alone could have given it.
    pub fn is_within_noise(self) -> bool {
        self.margin.is_none_or(|margin| self.mean.abs() <= margin)
    }
}

/// The new network's scores less the parent's, on positions that it was not trained on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub positions: usize,
    /// A position that belongs to no game counts as one.
    pub games: usize,
    pub top1: Estimate,
    pub log_loss: Estimate,
    /// The same without the openings. A few games teach a player's openings, and then seem to have taught much.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_ply_10: Option<Box<Change>>,
}

impl Change {
    /// From each row's own scores. `None` if no row has a move.
    pub(super) fn between(rows: &[Row], before: &[Scores], after: &[Scores]) -> Option<Self> {
        Some(Change {
            from_ply_10: Change::from_ply(FIRST_PLY_AFTER_OPENING, rows, before, after).map(Box::new),
            ..Change::from_ply(0, rows, before, after)?
        })
    }

    fn from_ply(first_ply: u32, rows: &[Row], before: &[Scores], after: &[Scores]) -> Option<Self> {
        let mut games: BTreeMap<_, (f64, f64, usize)> = BTreeMap::new();
        for (place, (row, (before, after))) in rows.iter().zip(before.iter().zip(after)).enumerate() {
            let gap = |score: fn(&Scores) -> Option<f64>| Some(score(after)? - score(before)?);
            if let Some((top1, log_loss)) = gap(|scores| scores.top1).zip(gap(|scores| scores.log_loss))
                && row.fen.ply() >= first_ply
            {
                let sums = games.entry((row.fold, row.game.ok_or(place))).or_default();
                sums.0 += top1;
                sums.1 += log_loss;
                sums.2 += 1;
            }
        }
        let top1: Vec<_> = games.values().map(|&(sum, _, size)| (sum, size)).collect();
        let log_loss: Vec<_> = games.values().map(|&(_, sum, size)| (sum, size)).collect();
        (!games.is_empty()).then(|| Change {
            positions: top1.iter().map(|&(_, size)| size).sum(),
            games: games.len(),
            top1: Estimate::of_groups(&top1),
            log_loss: Estimate::of_groups(&log_loss),
            from_ply_10: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_values_get_students_interval() {
        let estimate = Estimate::of_groups(&[1.0, 2.0, 3.0, 4.0, 5.0].map(|value| (value, 1)));
        assert_eq!(estimate.mean, 3.0);
        // As scipy.stats.t.interval gives it.
        assert!((estimate.margin.unwrap() - 1.963).abs() < 0.01);
        assert!(!estimate.is_within_noise());
    }

    #[test]
    fn longer_games_with_the_same_means_are_no_surer() {
        let of_length = |size: usize| {
            Estimate::of_groups(&[-1.0, 0.0, 0.0, 1.0, 1.0].map(|mean| (mean * size as f64, size)))
        };
        assert!((of_length(1).margin.unwrap() - of_length(40).margin.unwrap()).abs() < 1e-9);
        assert!(of_length(40).is_within_noise());
        assert_eq!(Estimate::of_groups(&[(30.0, 40)]).margin, None);
    }
}
