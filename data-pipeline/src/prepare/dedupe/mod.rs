//! Merges rows that have the same position, in fixed memory. Rows are dealt into piles on disk by
//! their position's hash, so that each pile can be merged alone; a pile too large is dealt again.

mod merge;
mod pile;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use merge::{Merged, merge};
use pile::Pile;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::report::add_counts;
use super::{Filter, Report};
use crate::Progress;
use crate::dataset::Row;
use crate::error::{AtPath, Error, Result};
use crate::parallel::Ordered;

const PILES: usize = 64;
/// The most rows merged at once; they take about 20 MB.
const MOST_ROWS: u64 = 100_000;
/// After this many deals a large pile is one position many times over, which merges into nothing.
const MOST_DEALS: u64 = 4;

pub(super) struct Dedupe {
    folder: PathBuf,
    piles: Vec<Pile>,
    deals: u64,
    most_rows: u64,
}

impl Dedupe {
    /// The piles go in `folder`, with no names, so that even a kill leaves nothing behind.
    pub fn new(folder: &Path) -> Result<Self> {
        let piles = (0..PILES)
            .map(|_| Pile::new(folder).at(folder))
            .collect::<Result<_>>()?;
        Ok(Dedupe {
            folder: folder.to_owned(),
            piles,
            deals: 1,
            most_rows: MOST_ROWS,
        })
    }

    pub fn add(&mut self, rows: Vec<Row>) -> Result<()> {
        rows.iter().try_for_each(|row| self.deal(row))
    }

    fn deal(&mut self, row: &Row) -> Result<()> {
        let hash = xxh3_64_with_seed(row.fen.position_key().as_bytes(), self.deals);
        self.piles[hash as usize % PILES].push(row).at(&self.folder)
    }

    pub fn finish(
        self,
        report: &mut Report,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
        out: &mut dyn FnMut(Vec<Row>, &mut Report) -> Result<()>,
    ) -> Result<()> {
        let total = self.piles.iter().map(Pile::rows).sum();
        let mut done = 0;
        let folder = self.folder.clone();
        let mut merging = Ordered::with_capacity(2);
        let mut take = |merged: std::io::Result<Merged>| {
            let Merged {
                rows,
                repeats,
                held_out,
            } = merged.at(&folder)?;
            done += rows.len() as u64 + repeats + held_out;
            report.merged += repeats;
            add_counts(
                &mut report.positions_left_out,
                (held_out > 0).then_some((Filter::HeldOutRepeat, held_out)),
            );
            out(rows, report)?;
            if progress(Progress::new(done, done, total)).is_break() {
                Err(Error::Cancelled)
            } else {
                Ok(())
            }
        };
        self.each_small_pile(&mut |pile| {
            merging
                .push(move || merge(pile.read()?))
                .map_or(Ok(()), &mut take)
        })?;
        std::iter::from_fn(|| merging.pop()).try_for_each(take)
    }

    fn each_small_pile(self, visit: &mut dyn FnMut(Pile) -> Result<()>) -> Result<()> {
        for pile in self.piles.into_iter().filter(|pile| pile.rows() > 0) {
            if pile.rows() <= self.most_rows || self.deals == MOST_DEALS {
                visit(pile)?;
                continue;
            }
            let mut again = Dedupe {
                deals: self.deals + 1,
                most_rows: self.most_rows,
                ..Dedupe::new(&self.folder)?
            };
            pile.read()
                .at(&self.folder)?
                .try_for_each(|row| again.deal(&row.at(&self.folder)?))?;
            again.each_small_pile(visit)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Input, prepare};

    #[test]
    fn dealing_again_changes_nothing_but_the_order() {
        let sample = Input::File(concat!(env!("CARGO_MANIFEST_DIR"), "/../sample/test-games.pgn.zst").into());
        let (rows, _) = prepare::read(&[sample], &prepare::Options::default()).unwrap();
        let merged = |most_rows| {
            let mut dedupe = Dedupe {
                most_rows,
                ..Dedupe::new(&std::env::temp_dir()).unwrap()
            };
            dedupe.add(rows.clone()).unwrap();
            let mut all = Vec::new();
            let mut report = Report::default();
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
