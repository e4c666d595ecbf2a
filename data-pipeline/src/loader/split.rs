//! A dataset's training and validation sides. No position past the opening is on both.

use std::ops::Range;
use std::sync::Arc;

use chessmarro_chess::FenText;

use super::held_out::HeldOut;
use super::repeats::{Positions, is_opening, position_hash, with_their_games};
use crate::dataset::columns::{Columns, number_at, text_at};
use crate::dataset::{Damage, Dataset, Group, every_nth, spread};
use crate::error::{Error, Result};
use crate::parallel::map_ordered;
use crate::record::Row;

/// A row with neither has nothing to learn from.
const LABELS: [&str; 2] = ["move", "value"];

#[derive(Clone, Copy, Debug, Default)]
pub struct SplitOptions {
    /// Trains on rows with no label too, for a teacher to give them one.
    pub has_teacher: bool,
    /// Trains on repeats of held-out positions, as earlier releases did.
    pub keeps_repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Training,
    Validation,
    /// It has no label, or it repeats a held-out position.
    Neither,
}

/// A row group, with the side of each of its rows.
#[derive(Clone, Debug)]
pub(crate) struct SplitGroup {
    pub group: Group,
    held_out: Arc<HeldOut>,
    has_teacher: bool,
    /// The places of the rows that are left out as repeats, in order.
    repeats: Arc<[usize]>,
    pub training: usize,
    validation: usize,
}

impl SplitGroup {
    /// Hands each row's side to `visit`, with these columns.
    pub fn scan(
        &self,
        names: &[&str],
        mut visit: impl FnMut(Side, &Columns, usize) -> Result<(), Damage>,
    ) -> Result<()> {
        let mut repeats = self.repeats.iter().copied().peekable();
        let mut first = 0;
        let names = [names, &LABELS, self.held_out.columns()].concat();
        self.group.scan(&names, |columns| {
            for i in 0..columns.len {
                let is_repeat = repeats.next_if_eq(&(first + i)).is_some();
                let is_labelled = columns.is_labelled(i);
                let side = match self.held_out.holds(columns.fold(i)?, columns.date(i)) {
                    true if is_labelled => Side::Validation,
                    false if !is_repeat && (is_labelled || self.has_teacher) => Side::Training,
                    _ => Side::Neither,
                };
                visit(side, columns, i)?;
            }
            first += columns.len;
            Ok(())
        })
    }

    pub fn is_held_out(&self, row: &Row) -> bool {
        self.held_out.holds_row(row)
    }

    /// Hands each row of the validation side to `visit`. They are few, so most of the others need not be decoded.
    fn scan_validation(
        &self,
        names: &[&str],
        mut visit: impl FnMut(&Columns, usize) -> Result<(), Damage>,
    ) -> Result<()> {
        let runs = self.held_out_runs()?.into_iter();
        self.group.scan_runs(&[names, &LABELS].concat(), runs, |columns| {
            (0..columns.len)
                .filter(|&i| columns.is_labelled(i))
                .try_for_each(|i| visit(columns, i))
        })
    }

    fn held_out_runs(&self) -> Result<Vec<Range<usize>>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        let mut first = 0;
        self.group.scan(self.held_out.columns(), |columns| {
            for (i, place) in (first..first + columns.len).enumerate() {
                if self.held_out.holds(columns.fold(i)?, columns.date(i)) {
                    match runs.last_mut() {
                        Some(run) if run.end == place => run.end += 1,
                        _ => runs.push(place..place + 1),
                    }
                }
            }
            first += columns.len;
            Ok(())
        })?;
        Ok(runs)
    }

    fn validation_rows(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::with_capacity(self.validation);
        self.scan_validation(&Columns::names(), |columns, i| {
            rows.push(columns.row(i)?);
            Ok(())
        })?;
        Ok(rows)
    }

    fn training_rows(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::with_capacity(self.training);
        self.scan(&Columns::names(), |side, columns, i| {
            if side == Side::Training {
                rows.push(columns.row(i)?);
            }
            Ok(())
        })?;
        Ok(rows)
    }

    fn held_out_positions(&self) -> Result<Vec<u64>> {
        let mut hashes = Vec::new();
        self.scan_validation(&["fen"], |columns, i| {
            let fen = text_at(&columns.fen, i).and_then(FenText::from_stored);
            let fen = fen.ok_or(Damage::NoFen)?;
            hashes.extend((!is_opening(&fen)).then(|| position_hash(fen.as_bytes())));
            Ok(())
        })?;
        Ok(hashes)
    }

    /// Counts its sides, with the repeats of these positions left out.
    fn without(self, held_out: &Positions) -> Result<Self> {
        let mut sides = Vec::with_capacity(self.group.row_count());
        let mut rows = Vec::with_capacity(self.group.row_count());
        let names: &[&str] = if held_out.is_empty() {
            &[]
        } else {
            &["fen", "game"]
        };
        self.scan(names, |side, columns, i| {
            let is_held_out = |fen: &str| held_out.contains(&position_hash(fen.as_bytes()));
            let repeats = side == Side::Training && text_at(&columns.fen, i).is_some_and(is_held_out);
            sides.push(side);
            rows.push((number_at(&columns.game, i), repeats));
            Ok(())
        })?;
        let mut repeats = with_their_games(&rows);
        repeats.retain(|&place| sides[place] == Side::Training);
        let count = |wanted| sides.iter().filter(|&&side| side == wanted).count();
        Ok(SplitGroup {
            training: count(Side::Training) - repeats.len(),
            validation: count(Side::Validation),
            repeats: repeats.into(),
            ..self
        })
    }
}

/// A dataset divided into what is trained on and what is scored.
#[derive(Clone, Debug)]
pub struct Split {
    pub(crate) groups: Vec<SplitGroup>,
    held_out: HeldOut,
}

impl Split {
    /// As training on this dataset alone divides it.
    pub fn of(dataset: &Dataset) -> Result<Self> {
        Split::holding(dataset, HeldOut::usual(dataset, &[])?, SplitOptions::default())
    }

    pub fn holding(dataset: &Dataset, held_out: HeldOut, options: SplitOptions) -> Result<Self> {
        Ok(Split::together(&[(dataset, held_out)], options)?.remove(0))
    }

    /// Divides the datasets of one run. What any of them holds out, none is trained on.
    pub fn together(sources: &[(&Dataset, HeldOut)], options: SplitOptions) -> Result<Vec<Self>> {
        let uncounted = |(dataset, held_out): &(&Dataset, HeldOut)| {
            let held_out = Arc::new(held_out.clone());
            let groups = dataset.groups().iter().map(move |group| SplitGroup {
                group: group.clone(),
                held_out: held_out.clone(),
                has_teacher: options.has_teacher,
                repeats: Arc::default(),
                training: 0,
                validation: 0,
            });
            groups.collect::<Vec<_>>()
        };
        let guarded = sources
            .iter()
            .filter(|(_, held_out)| !held_out.is_nothing() && !options.keeps_repeats);
        let mut positions = Positions::default();
        for hashes in map_ordered(guarded.flat_map(uncounted), |group| group.held_out_positions()) {
            positions.extend(hashes?);
        }
        let positions = Arc::new(positions);
        let split = |source| {
            let positions = positions.clone();
            let groups = map_ordered(uncounted(source), move |group| group.without(&positions));
            Ok(Split {
                groups: groups.collect::<Result<_>>()?,
                held_out: source.1.clone(),
            })
        };
        sources.iter().map(split).collect()
    }

    /// Several as one, which says that it holds out what the first does.
    pub fn join(splits: Vec<Split>) -> Option<Self> {
        splits.into_iter().reduce(|mut all, split| {
            all.groups.extend(split.groups);
            all
        })
    }

    /// Fails if there is nothing to train on.
    pub fn checked(self) -> Result<Self> {
        let advice = match (self.training_positions(), self.repeats()) {
            (0, 0) => "no row has a move or a value to learn from; `chessmarro label` or a teacher adds them",
            (0, _) => "all of one source's games are copies of games that are held out; give more games",
            _ => return Ok(self),
        };
        Err(Error::NoPositions(advice.to_owned()))
    }

    pub fn held_out(&self) -> &HeldOut {
        &self.held_out
    }

    /// Rows to train on: the length of an epoch.
    pub fn training_positions(&self) -> u64 {
        self.groups.iter().map(|group| group.training as u64).sum()
    }

    /// Labelled rows that are held out.
    pub fn validation_positions(&self) -> u64 {
        self.groups.iter().map(|group| group.validation as u64).sum()
    }

    /// Rows that are not trained on, since they repeat held-out positions or games.
    pub fn repeats(&self) -> u64 {
        self.groups.iter().map(|group| group.repeats.len() as u64).sum()
    }

    /// At most `max` held-out rows, spread evenly over the dataset and the same on every call.
    pub fn validation_rows(&self, max: usize) -> Result<Vec<Row>> {
        // Enough groups to be a fair sample; reading more would only delay the first step.
        self.sample(SplitGroup::validation_rows, |group| group.validation, 256, max)
    }

    /// Likewise, of the rows to train on.
    pub fn training_rows(&self, max: usize) -> Result<Vec<Row>> {
        self.sample(SplitGroup::training_rows, |group| group.training, 8, max)
    }

    fn sample(
        &self,
        rows: fn(&SplitGroup) -> Result<Vec<Row>>,
        count: fn(&SplitGroup) -> usize,
        max_groups: usize,
        max: usize,
    ) -> Result<Vec<Row>> {
        let holding: Vec<_> = self
            .groups
            .iter()
            .filter(|group| count(group) > 0)
            .cloned()
            .collect();
        let chosen: Vec<_> = every_nth(&holding, max_groups).cloned().collect();
        let available = chosen.iter().map(count).sum();
        spread(map_ordered(chosen, move |group| rows(&group)), max, available)
    }

    /// The [`position_hash`] of each row to train on, some thousands at a time.
    pub fn trained_positions(&self) -> impl Iterator<Item = Result<Vec<u64>>> + use<> {
        map_ordered(self.groups.clone(), |group| {
            let mut hashes = Vec::with_capacity(group.training);
            group.scan(&["fen"], |side, columns, i| {
                let fen = text_at(&columns.fen, i).filter(|_| side == Side::Training);
                hashes.extend(fen.map(|fen| position_hash(fen.as_bytes())));
                Ok(())
            })?;
            Ok(hashes)
        })
    }
}
