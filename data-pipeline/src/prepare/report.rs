//! What `prepare` found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chessmarro_chess::{Reason, Repair, plural};
use serde::{Serialize, Serializer};

use crate::hint::{Hint, Wording};
use crate::read::PlayerNames;
use crate::record::{Filter, Rejection, Row};

/// Rejections kept in the report. The side file has them all.
const EXAMPLES: usize = 5;

/// The counts of a finished job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PrepareReport {
    /// Rows written.
    pub positions: u64,
    /// Games and puzzles that gave a position.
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
    #[serde(serialize_with = "as_text")]
    pub rejected_file: Option<PathBuf>,
    /// Faults that were put right.
    pub repairs: BTreeMap<Repair, u64>,
    /// For each kind of text that was not understood, the first such text and its file.
    pub repair_examples: BTreeMap<Repair, String>,
    /// What was selected, here or for a dataset that was read, in words that name nobody.
    pub filters: BTreeSet<String>,
    #[serde(skip)]
    pub(super) teachers: BTreeSet<String>,
    /// Only if they were asked for.
    #[serde(skip)]
    pub players: PlayerNames,
    /// Games that the selection left out.
    pub games_left_out: BTreeMap<Filter, u64>,
    /// Positions that the selection left out.
    pub positions_left_out: BTreeMap<Filter, u64>,
    /// How each file was understood.
    pub notes: Vec<String>,
}

/// JSON cannot hold a name that is not UTF-8, so such bytes become U+FFFD.
fn as_text<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref()
        .map(|path| path.to_string_lossy())
        .serialize(serializer)
}

pub(super) fn add_counts<K: Ord>(total: &mut BTreeMap<K, u64>, part: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in part {
        *total.entry(key).or_default() += count;
    }
}

impl PrepareReport {
    pub(super) fn count_rows(&mut self, written: &[Row]) {
        self.positions += written.len() as u64;
        self.unlabelled += written.iter().filter(|row| !row.is_labelled()).count() as u64;
    }

    pub(super) fn leave_out_positions(&mut self, filter: Filter, count: u64) {
        if count > 0 {
            add_counts(&mut self.positions_left_out, [(filter, count)]);
        }
    }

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
    pub(super) fn explain_nothing(&self, wording: Wording) -> String {
        let mut causes = vec![format!(
            "{} read, {} rejected",
            plural(self.records, "record"),
            self.rejected
        )];
        for (what, left_out) in [
            ("game", &self.games_left_out),
            ("position", &self.positions_left_out),
        ] {
            for (&filter, count) in left_out {
                let setting = wording.of(Hint::FilterSetting(filter));
                causes.push(format!("{} left out by {setting}", plural(count, what)));
            }
        }
        causes.extend(self.examples.iter().map(Rejection::to_string));
        causes.join("\n  ")
    }
}
