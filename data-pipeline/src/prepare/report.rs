//! What `prepare` found.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::Filter;
use crate::rejection::{Reason, Rejection, Repair};

/// Rejections kept in the report. The side file has them all.
const EXAMPLES: usize = 5;

/// The counts of a finished job.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Rows written.
    pub positions: u64,
    /// Games and puzzles kept.
    pub games: u64,
    /// Records that could not be used.
    pub rejected: u64,
    /// Games, table rows and EPD lines read, whatever became of them.
    pub records: u64,
    /// Rows written with neither a move nor a value.
    pub unlabelled: u64,
    /// Rows that were merged into another with the same position.
    pub merged: u64,
    /// The rejections, by kind.
    pub reasons: BTreeMap<Reason, u64>,
    /// The first few rejections.
    pub examples: Vec<Rejection>,
    /// Where every rejection is listed, if there are any.
    pub rejected_file: Option<PathBuf>,
    /// Faults that were put right.
    pub repairs: BTreeMap<Repair, u64>,
    /// Games that the selection left out.
    pub games_left_out: BTreeMap<Filter, u64>,
    /// Positions that the selection left out.
    pub positions_left_out: BTreeMap<Filter, u64>,
    /// How each file was understood, and anything that had to be assumed.
    pub notes: Vec<String>,
}

pub(super) fn add_counts<K: Ord>(total: &mut BTreeMap<K, u64>, part: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in part {
        *total.entry(key).or_default() += count;
    }
}

impl Report {
    pub(super) fn add_rejection(&mut self, rejection: Rejection) {
        self.rejected += 1;
        add_counts(&mut self.reasons, [(rejection.fault.reason, 1)]);
        // A file that was lost in part or whole must be seen, however many records came before.
        let lost_file = matches!(rejection.fault.reason, Reason::CutShort | Reason::UnreadableFile);
        if self.examples.len() < if lost_file { 4 * EXAMPLES } else { EXAMPLES } {
            self.examples.push(rejection);
        }
    }

    /// Why nothing was kept.
    pub(super) fn explain_nothing(&self) -> String {
        let mut causes = vec![format!(
            "{} records read, {} rejected",
            self.records, self.rejected
        )];
        causes.extend(
            self.games_left_out
                .iter()
                .map(|(filter, count)| format!("{count} games left out by {filter}")),
        );
        causes.extend(
            self.positions_left_out
                .iter()
                .map(|(filter, count)| format!("{count} positions left out by {filter}")),
        );
        if self.games > 0 && causes.len() == 1 {
            causes.push(format!("{} games have no moves", self.games));
        }
        causes.extend(self.examples.iter().map(Rejection::to_string));
        causes.join("\n  ")
    }
}
