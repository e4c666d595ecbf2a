//! Merges rows that have the same position, in fixed memory. Rows are split into partitions on disk by
//! their position's hash, so that each can be merged alone; one that is too large is split again.

mod merge;
mod partition;

use std::path::{Path, PathBuf};

use chessmarro_io::{OnProgress, Progress};
use merge::{Merged, merge};
use partition::Partition;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::report::PrepareReport;
use crate::error::{AtPath, Result};
use crate::parallel::OrderedJobs;
use crate::record::{Filter, Row};

const PARTITIONS: usize = 64;
/// The most rows merged at once; they take about 20 MB.
const MAX_ROWS: u64 = 100_000;
/// After this many splits a large partition is one position many times over, which merges into nothing.
const MAX_DEPTH: u64 = 4;

pub(super) struct Dedupe {
    folder: PathBuf,
    partitions: Vec<Partition>,
    depth: u64,
    max_rows: u64,
}

impl Dedupe {
    /// The partitions go in `folder`, with no names, so that even a kill leaves nothing behind.
    pub fn new(folder: &Path) -> Result<Self> {
        let partitions = (0..PARTITIONS)
            .map(|_| Partition::new(folder).at(folder))
            .collect::<Result<_>>()?;
        Ok(Dedupe {
            folder: folder.to_owned(),
            partitions,
            depth: 1,
            max_rows: MAX_ROWS,
        })
    }

    pub fn add(&mut self, rows: Vec<Row>) -> Result<()> {
        rows.iter().try_for_each(|row| self.add_row(row))
    }

    fn add_row(&mut self, row: &Row) -> Result<()> {
        let hash = xxh3_64_with_seed(row.fen.position_key().as_bytes(), self.depth);
        self.partitions[hash as usize % PARTITIONS]
            .push(row)
            .at(&self.folder)
    }

    pub fn finish(
        self,
        report: &mut PrepareReport,
        progress: &mut OnProgress,
        out: &mut dyn FnMut(Vec<Row>, &mut PrepareReport) -> Result<()>,
    ) -> Result<()> {
        let total = self.partitions.iter().map(Partition::rows).sum();
        let mut done = 0;
        let folder = self.folder.clone();
        let mut merging = OrderedJobs::with_capacity(2);
        let mut take = |merged: std::io::Result<Merged>| {
            let Merged {
                rows,
                repeats,
                held_out,
            } = merged.at(&folder)?;
            done += rows.len() as u64 + repeats + held_out;
            report.merged += repeats;
            report.leave_out_positions(Filter::HeldOutRepeat, held_out);
            out(rows, report)?;
            Ok(Progress::new(done, done, total).report(progress)?)
        };
        self.each_small_partition(&mut |partition| {
            merging
                .push(move || merge(partition.read()?))
                .map_or(Ok(()), &mut take)
        })?;
        std::iter::from_fn(|| merging.pop()).try_for_each(take)
    }

    fn each_small_partition(self, visit: &mut dyn FnMut(Partition) -> Result<()>) -> Result<()> {
        for partition in self
            .partitions
            .into_iter()
            .filter(|partition| partition.rows() > 0)
        {
            if partition.rows() <= self.max_rows || self.depth == MAX_DEPTH {
                visit(partition)?;
                continue;
            }
            let mut again = Dedupe {
                depth: self.depth + 1,
                max_rows: self.max_rows,
                ..Dedupe::new(&self.folder)?
            };
            partition
                .read()
                .at(&self.folder)?
                .try_for_each(|row| again.add_row(&row.at(&self.folder)?))?;
            again.each_small_partition(visit)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::{Input, prepare};

    #[test]
    fn splitting_again_changes_nothing_but_the_order() {
        let sample = Input::File(concat!(env!("CARGO_MANIFEST_DIR"), "/../sample/test-games.pgn.zst").into());
        let (rows, _) = prepare::read(&[sample], &prepare::PrepareOptions::default()).unwrap();
        let merged = |max_rows| {
            let mut dedupe = Dedupe {
                max_rows,
                ..Dedupe::new(&std::env::temp_dir()).unwrap()
            };
            dedupe.add(rows.clone()).unwrap();
            let mut all = Vec::new();
            let mut report = PrepareReport::default();
            dedupe
                .finish(&mut report, &mut |_| ControlFlow::Continue(()), &mut |rows, _| {
                    all.extend(rows);
                    Ok(())
                })
                .unwrap();
            all.sort_by(|a, b| a.fen.as_str().cmp(b.fen.as_str()));
            (all, report.merged)
        };
        let (whole, repeats) = merged(u64::MAX);
        assert!(repeats >= 199, "every game has the start position");
        assert_eq!(merged(100), (whole, repeats));
    }
}
