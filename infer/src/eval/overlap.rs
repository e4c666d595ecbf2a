//! Which of a suite's positions a network was trained on.

use std::ops::ControlFlow;

use chessmarro_data::loader::Split;
use chessmarro_data::loader::repeats::{Positions, is_opening, position_hash};
use chessmarro_io::Progress;

use super::report::Overlap;
use super::suite::Suite;
use crate::error::Result;

impl Suite {
    /// Those of its positions, whatever their move counters, that `training` trains on.
    ///
    /// # Errors
    /// When a dataset cannot be read, or when `progress` breaks.
    pub fn seen_in(
        &self,
        training: &Split,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Positions> {
        let mut unseen = Positions::default();
        self.scan(|rows, _, _| {
            unseen.extend(rows.iter().map(|row| position_hash(row.fen.as_bytes())));
            Ok(())
        })?;
        let mut seen = Positions::default();
        let mut passed = 0;
        for hashes in training.trained_positions() {
            let hashes = hashes?;
            seen.extend(hashes.iter().filter_map(|hash| unseen.take(hash)));
            passed += hashes.len() as u64;
            Progress::new(passed, passed, training.training_positions()).report(progress)?;
        }
        Ok(seen)
    }

    /// How many of its rows have one of these positions.
    pub fn overlap(&self, seen: &Positions) -> Result<Overlap> {
        let mut overlap = Overlap {
            seen: 0,
            positions: 0,
            seen_openings: 0,
        };
        self.scan(|rows, _, _| {
            overlap.positions += rows.len() as u64;
            for row in rows
                .iter()
                .filter(|row| seen.contains(&position_hash(row.fen.as_bytes())))
            {
                let is_of_game = row.game.is_some() && !row.context.is_best_play;
                overlap.seen += 1;
                overlap.seen_openings += u64::from(is_of_game && is_opening(&row.fen));
            }
            Ok(())
        })?;
        Ok(overlap)
    }

    /// From now on it leaves out the games that have one of these positions past the opening.
    pub fn leave_out(&mut self, seen: &Positions) {
        self.trained_on.extend(seen);
    }
}
