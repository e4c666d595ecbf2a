//! Which of a suite's positions a network was trained on.

use std::collections::HashMap;
use std::ops::ControlFlow;

use chessmarro_data::loader::Split;
use chessmarro_data::loader::repeats::{is_opening, position_hash};
use chessmarro_io::Progress;

use super::report::Overlap;
use super::suite::Suite;
use crate::error::Result;

/// For each position, its rows and those of them that are in a game's opening.
type RowCounts = HashMap<u64, (u64, u64)>;

impl Suite {
    /// Looks for its positions, whatever their move counters, among those that `training` trains on.
    ///
    /// # Errors
    /// When a dataset cannot be read, or when `progress` breaks.
    pub fn overlap(
        &self,
        training: &Split,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Overlap> {
        let (positions, seen) = self.seen_in(training, progress)?;
        Ok(Overlap {
            seen: seen.values().map(|(all, _)| all).sum(),
            positions,
            seen_openings: seen.values().map(|(_, openings)| openings).sum(),
        })
    }

    /// From now on it leaves out the positions past the opening that `training` trains on.
    ///
    /// # Errors
    /// As [`overlap`](Self::overlap).
    pub fn leave_out_trained(
        &mut self,
        training: &Split,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let (_, seen) = self.seen_in(training, progress)?;
        self.trained_on.extend(seen.into_keys());
        Ok(())
    }

    /// The number of its rows, and those that are trained on.
    fn seen_in(
        &self,
        training: &Split,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(u64, RowCounts)> {
        let mut unseen = RowCounts::new();
        self.scan(|rows, _, _| {
            for row in rows {
                let (all, openings) = unseen.entry(position_hash(row.fen.as_bytes())).or_default();
                *all += 1;
                let is_of_game = row.game.is_some() && !row.context.is_best_play;
                *openings += u64::from(is_of_game && is_opening(&row.fen));
            }
            Ok(())
        })?;
        let positions = unseen.values().map(|(all, _)| all).sum();
        let mut seen = RowCounts::new();
        let mut passed = 0;
        for hashes in training.trained_positions() {
            let hashes = hashes?;
            seen.extend(hashes.iter().filter_map(|hash| unseen.remove_entry(hash)));
            passed += hashes.len() as u64;
            if progress(Progress::new(passed, passed, training.training_positions())).is_break() {
                return Err(chessmarro_io::Error::Cancelled.into());
            }
        }
        Ok((positions, seen))
    }
}
