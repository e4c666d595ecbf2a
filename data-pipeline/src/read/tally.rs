//! Notices a table whose rows are mostly rejected for one reason. That is the reading's fault, not the rows'.

use std::collections::BTreeMap;

use chessmarro_chess::Reason;

use super::chunk::ParsedChunk;
use super::options::{ReadOptions, Yield};
use super::stop::FileProblem;
use crate::record::Rejection;

/// After so many, the rest of the table is not waited for.
const ENOUGH_REJECTED: u64 = 1_000;

#[derive(Default)]
pub(super) struct Tally {
    rows: u64,
    /// The count, and the first of them.
    rejected: BTreeMap<Reason, (u64, Rejection)>,
}

impl Tally {
    pub fn add(&mut self, chunk: &ParsedChunk, options: &ReadOptions) -> Result<(), FileProblem> {
        let Some(part) = chunk.table_part.filter(|_| !options.lenient) else {
            return Ok(());
        };
        if part.is_first {
            *self = Tally::default();
        }
        self.rows += chunk.records;
        // A variant is a sound record of another game.
        for rejection in chunk
            .rejections
            .iter()
            .filter(|each| each.fault.reason != Reason::Variant)
        {
            self.rejected
                .entry(rejection.fault.reason)
                .or_insert_with(|| (0, rejection.clone()))
                .0 += 1;
        }
        // A class's few rows are better reported one by one.
        let least = if part.is_last && options.yields == Yield::Rows {
            2
        } else {
            ENOUGH_REJECTED
        };
        match self
            .rejected
            .values()
            .find(|(count, _)| *count >= least && 2 * count > self.rows)
        {
            Some((rejected, first)) => Err(FileProblem::MostlyRejected {
                rejected: *rejected,
                rows: self.rows,
                first: first.to_string(),
            }),
            None => Ok(()),
        }
    }
}
