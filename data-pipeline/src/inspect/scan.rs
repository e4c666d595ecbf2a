//! The one pass over a dataset that makes its report.

use chessmarro_io::{OnProgress, Progress};
use polars_core::prelude::PolarsError;
use xxhash_rust::xxh3::xxh3_64;

use super::counts::Counts;
use super::games::GameCounter;
use super::repeats::Repeats;
use super::report::{Histogram, InspectReport};
use super::topic::Topic;
use crate::dataset::{Dataset, Group};
use crate::error::{Error, Result};
use crate::hint::Wording;
use crate::loader::Split;
use crate::parallel::map_ordered;
use crate::record::Row;

/// Reads the whole dataset.
///
/// # Errors
/// When it is damaged, or when `progress` breaks.
pub fn inspect(dataset: &Dataset, progress: &mut OnProgress) -> Result<InspectReport> {
    inspect_with_wording(dataset, Wording::default(), progress)
}

/// As [`inspect`], with a front end's names for the settings that the warnings speak of.
pub fn inspect_with_wording(
    dataset: &Dataset,
    wording: Wording,
    progress: &mut OnProgress,
) -> Result<InspectReport> {
    let split = Split::of(dataset)?;
    let held_out = split.held_out_fold();
    let total = dataset.positions();
    let mut positions = 0;
    let mut counts = Counts::of(&[]).map_err(counting_failed)?;
    let mut repeats = Repeats::default();
    let mut games = GameCounter::default();
    for summary in map_ordered(dataset.groups().to_vec(), move |group| {
        GroupSummary::of(&group, held_out)
    }) {
        let summary = summary?;
        positions += summary.keys.len() as u64;
        counts = counts.plus(&summary.counts).map_err(counting_failed)?;
        for (key, is_held_out) in summary.keys {
            repeats.add(key, is_held_out);
        }
        for (game, is_held_out) in summary.games {
            games.add(game, is_held_out);
        }
        Progress::new(positions, positions, total).report(progress)?;
    }
    let histogram = |topic: Topic| -> Result<Histogram> {
        let bins = counts.by(topic).map_err(counting_failed)?.into_iter();
        Ok(Histogram(
            bins.map(|(bin, rows)| (topic.label(bin), rows)).collect(),
        ))
    };
    let (duplicates, leaked_positions, estimated) = repeats.totals(positions, split.validation_positions());
    let mut report = InspectReport {
        positions,
        games: games.games,
        training_positions: split.training_positions(),
        validation_positions: split.validation_positions(),
        duplicates,
        leaked_positions,
        leaked_games: games.leaked_games,
        estimated,
        labels: histogram(Topic::Label)?,
        sides: histogram(Topic::Side)?,
        phases: histogram(Topic::Phase)?,
        ratings: histogram(Topic::Rating)?,
        values: histogram(Topic::Value)?,
        results: histogram(Topic::Result)?,
        mates: histogram(Topic::Mate)?,
        warnings: Vec::new(),
    };
    report.warnings = report.find_warnings(dataset.has_openings()?, wording);
    Ok(report)
}

fn counting_failed(error: PolarsError) -> Error {
    Error::input("the dataset", error)
}

struct GroupSummary {
    counts: Counts,
    /// Each row's position, hashed, and whether the row is held out.
    keys: Vec<(u64, bool)>,
    /// Each run of rows with one game and one side of the split.
    games: Vec<(i64, bool)>,
}

impl GroupSummary {
    fn of(group: &Group, held_out: Option<u8>) -> Result<Self> {
        let rows = group.rows(|_| true)?;
        let is_held_out = |row: &Row| Some(row.fold) == held_out;
        let key = |row: &Row| (xxh3_64(row.fen.position_key().as_bytes()), is_held_out(row));
        let mut games: Vec<_> = rows
            .iter()
            .filter_map(|row| Some((row.game?, is_held_out(row))))
            .collect();
        games.dedup();
        Ok(GroupSummary {
            counts: Counts::of(&rows).map_err(counting_failed)?,
            keys: rows.iter().map(key).collect(),
            games,
        })
    }
}
