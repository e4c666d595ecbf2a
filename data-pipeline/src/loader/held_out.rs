//! Which games a run holds out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;
use crate::dataset::columns::Columns;
use crate::error::Result;
use crate::parallel::map_ordered;
use crate::record::Row;

/// So many positions give the log-loss to within about 0.03. Small data gives up a fifth of its positions instead.
const ENOUGH: u64 = 2_000;
const SMALL_DATA_PARTS: u64 = 5;
/// With fewer positions than this, a fifth would be too few to judge by.
pub const MIN_TO_JUDGE: u64 = 200;

/// The default holds nothing out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HeldOut {
    pub folds: Vec<u8>,
    /// Games of this day or later, as YYYYMMDD.
    pub from_date: Option<u32>,
}

impl HeldOut {
    pub fn of_folds(folds: impl IntoIterator<Item = u8>) -> Self {
        HeldOut {
            folds: folds.into_iter().collect(),
            from_date: None,
        }
    }

    /// The lowest folds of `dataset`, as many as it takes to judge a network by: fold 0 alone, one game in fifty, in
    /// all but small data. They are held out of the `mixed_in` datasets too, so none of those may lose all its rows.
    pub fn usual(dataset: &Dataset, mixed_in: &[&Dataset]) -> Result<Self> {
        let by_fold = |dataset| count_by(dataset, "fold", |columns, i| columns.fold(i).ok());
        let counts = by_fold(dataset)?;
        let mut others = mixed_in
            .iter()
            .copied()
            .map(by_fold)
            .collect::<Result<Vec<_>>>()?;
        let total: u64 = counts.values().sum();
        let wanted = if total < MIN_TO_JUDGE { 1 } else { enough_of(total) };
        let mut folds = Vec::new();
        let mut held = 0;
        for (fold, &count) in &counts {
            let empties_another = others.iter().any(|other| other.keys().eq([fold]));
            let is_too_much = if held == 0 {
                count == total
            } else {
                2 * (held + count) > total
            };
            if held < wanted && !is_too_much && !empties_another {
                held += count;
                folds.extend(*fold);
                for other in &mut others {
                    other.remove(fold);
                }
            }
        }
        Ok(HeldOut::of_folds(folds))
    }

    /// What earlier releases held out of each dataset, and what their unfinished runs go on with.
    pub fn lowest_fold(dataset: &Dataset) -> Result<Self> {
        let counts = count_by(dataset, "fold", |columns, i| columns.fold(i).ok())?;
        let lowest = counts.keys().next().filter(|_| counts.len() > 1);
        Ok(HeldOut::of_folds(lowest.copied().flatten()))
    }

    /// The last days' games, since a player is to be predicted in games to come. `None` unless nearly all games have
    /// a date, and some day divides them into about the usual shares.
    pub fn latest_games(dataset: &Dataset) -> Result<Option<Self>> {
        let counts = count_by(dataset, "date", Columns::date)?;
        let total: u64 = counts.values().sum();
        if counts.get(&None).is_some_and(|undated| 10 * undated > total) {
            return Ok(None);
        }
        let wanted = enough_of(total);
        let mut held = 0;
        let from_each_day = counts.iter().rev().map(|(&date, count)| {
            held += count;
            (date, held)
        });
        let fair = from_each_day.filter(|&(_, held)| 2 * held >= wanted && 3 * held <= total);
        let nearest = fair.min_by_key(|&(_, held)| held.abs_diff(wanted));
        Ok(nearest.and_then(|(date, _)| date).map(|date| HeldOut {
            folds: Vec::new(),
            from_date: Some(date),
        }))
    }

    pub fn is_nothing(&self) -> bool {
        *self == HeldOut::default()
    }

    pub fn holds_row(&self, row: &Row) -> bool {
        self.holds(row.fold, row.date)
    }

    /// The columns that [`holds`](Self::holds) needs.
    pub(super) fn columns(&self) -> &'static [&'static str] {
        match self.from_date {
            Some(_) => &["fold", "date"],
            None => &["fold"],
        }
    }

    pub(super) fn holds(&self, fold: u8, date: Option<u32>) -> bool {
        self.folds.contains(&fold) || self.from_date.is_some() && date >= self.from_date
    }
}

fn enough_of(total: u64) -> u64 {
    ENOUGH.min(total / SMALL_DATA_PARTS)
}

/// The labelled rows, by a cell of one column.
fn count_by<K: Ord + Send + 'static>(
    dataset: &Dataset,
    column: &'static str,
    key: fn(&Columns, usize) -> K,
) -> Result<BTreeMap<K, u64>> {
    let of_groups = map_ordered(dataset.groups().to_vec(), move |group| {
        let mut runs: Vec<(K, u64)> = Vec::new();
        group.scan(&["move", "value", column], |columns| {
            for key in (0..columns.len)
                .filter(|&i| columns.is_labelled(i))
                .map(|i| key(columns, i))
            {
                match runs.last_mut() {
                    Some((last, count)) if *last == key => *count += 1,
                    _ => runs.push((key, 1)),
                }
            }
            Ok(())
        })?;
        Ok::<_, crate::Error>(runs)
    });
    let mut counts = BTreeMap::new();
    for runs in of_groups {
        for (key, count) in runs? {
            *counts.entry(key).or_default() += count;
        }
    }
    Ok(counts)
}
