//! The one pass over a dataset that makes its report.

use chessmarro_io::{OnProgress, Progress};
use polars_core::prelude::PolarsError;
use xxhash_rust::xxh3::xxh3_64;

use super::counts::Counts;
use super::games::GameCounter;
use super::repeats::Repeats;
use super::report::{Histogram, InspectReport};
use super::topic::Topic;
use crate::dataset::Dataset;
use crate::dataset::columns::Columns;
use crate::error::{Error, Result};
use crate::hint::Wording;
use crate::loader::{Side, Split, SplitGroup};
use crate::parallel::map_ordered;

/// Reads the whole dataset. `wording` names the settings that the warnings speak of.
///
/// # Errors
/// When it is damaged, or when `progress` breaks.
pub fn inspect(dataset: &Dataset, wording: Wording, progress: &mut OnProgress) -> Result<InspectReport> {
    let split = Split::of(dataset)?;
    let total = dataset.positions();
    let mut positions = 0;
    let mut counts = Counts::of(&[]).map_err(counting_failed)?;
    let mut repeats = Repeats::default();
    let mut games = GameCounter::default();
    for summary in map_ordered(split.groups.clone(), |group| GroupSummary::of(&group)) {
        let summary = summary?;
        positions += summary.keys.len() as u64;
        counts = counts.plus(&summary.counts).map_err(counting_failed)?;
        for (key, side) in summary.keys {
            repeats.add(key, side);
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
        left_out_positions: split.repeats(),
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
    Error::input("the dataset", error.to_string())
}

struct GroupSummary {
    counts: Counts,
    /// Each row's position, hashed, and its side of the split.
    keys: Vec<(u64, Side)>,
    /// Each run of rows with one game and one side of the split.
    games: Vec<(i64, bool)>,
}

impl GroupSummary {
    fn of(group: &SplitGroup) -> Result<Self> {
        let mut rows = Vec::new();
        let mut keys = Vec::new();
        let mut games = Vec::new();
        group.scan(&Columns::names(), |side, columns, i| {
            let row = rows.push_mut(columns.row(i)?);
            keys.push((xxh3_64(row.fen.position_key().as_bytes()), side));
            games.extend(row.game.map(|game| (game, group.is_held_out(row))));
            Ok(())
        })?;
        games.dedup();
        Ok(GroupSummary {
            counts: Counts::of(&rows).map_err(counting_failed)?,
            keys,
            games,
        })
    }
}
