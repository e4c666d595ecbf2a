//! A dataset's training and validation sides.

use crate::dataset::columns::{Columns, number_at, text_at};
use crate::dataset::{Dataset, Group, every_nth, spread};
use crate::error::{Error, Result};
use crate::parallel::map_ordered;
use crate::record::{FOLDS, Row};

/// [`Row::is_labelled`], without making the row.
pub(super) fn is_labelled(columns: &Columns, i: usize) -> bool {
    text_at(&columns.played, i).is_some() || number_at(&columns.value, i).is_some()
}

/// A dataset divided by fold. The lowest fold in it is held out: fold 0, one game in fifty, unless
/// the dataset is too small to have it. A dataset with a single fold holds nothing out.
#[derive(Clone, Debug)]
pub struct Split {
    /// Each group, with its labelled rows for training and for validation.
    pub(super) groups: Vec<(Group, usize, usize)>,
    pub(super) held_out: Option<u8>,
}

impl Split {
    /// Counts the rows on each side.
    pub fn of(dataset: &Dataset) -> Result<Self> {
        let counts = map_ordered(dataset.groups().to_vec(), |group| {
            let mut by_fold = [0; FOLDS as usize];
            group.scan(&["move", "value", "fold"], |columns| {
                for i in 0..columns.len {
                    by_fold[usize::from(columns.fold(i)?)] += usize::from(is_labelled(columns, i));
                }
                Ok(())
            })?;
            Ok((group, by_fold))
        });
        let counts = counts.collect::<Result<Vec<_>>>()?;
        let mut present =
            (0..FOLDS).filter(|&fold| counts.iter().any(|(_, by_fold)| by_fold[usize::from(fold)] > 0));
        let held_out = present.next().filter(|_| present.next().is_some());
        let sides = |(group, by_fold): (Group, [usize; FOLDS as usize])| {
            let validation = held_out.map_or(0, |fold| by_fold[usize::from(fold)]);
            (group, by_fold.iter().sum::<usize>() - validation, validation)
        };
        Ok(Split {
            groups: counts.into_iter().map(sides).collect(),
            held_out,
        })
    }

    /// Fails if there is nothing to train on.
    pub fn checked(self) -> Result<Self> {
        if self.training_positions() == 0 {
            let advice = "no row has a move or a value to learn from; `chessmarro label` adds them";
            return Err(Error::NoPositions(advice.to_owned()));
        }
        Ok(self)
    }

    /// The same data with every row on the training side.
    pub fn holding_nothing_out(self) -> Self {
        let groups = self
            .groups
            .into_iter()
            .map(|(group, training, validation)| (group, training + validation, 0));
        Split {
            groups: groups.collect(),
            held_out: None,
        }
    }

    /// The fold that is kept for validation.
    pub fn held_out_fold(&self) -> Option<u8> {
        self.held_out
    }

    /// Labelled rows to train on: the length of an epoch.
    pub fn training_positions(&self) -> u64 {
        self.groups.iter().map(|&(_, training, _)| training as u64).sum()
    }

    /// Labelled rows that are held out.
    pub fn validation_positions(&self) -> u64 {
        self.groups
            .iter()
            .map(|&(_, _, validation)| validation as u64)
            .sum()
    }

    /// At most `max` held-out rows, spread evenly over the dataset and the same on every call.
    pub fn validation_rows(&self, max: usize) -> Result<Vec<Row>> {
        /// Enough groups to be a fair sample; reading more would only delay the first step.
        const MAX_GROUPS: usize = 256;
        let holding: Vec<_> = self
            .groups
            .iter()
            .filter(|(_, _, validation)| *validation > 0)
            .collect();
        let chosen: Vec<_> = every_nth(&holding, MAX_GROUPS).collect();
        let available: usize = chosen.iter().map(|(_, _, validation)| validation).sum();
        let held_out = self.held_out;
        let groups = chosen.into_iter().map(|(group, _, _)| group.clone());
        let rows = map_ordered(groups, move |group| group.rows(|fold| Some(fold) == held_out));
        spread(rows, Row::is_labelled, max, available)
    }
}
