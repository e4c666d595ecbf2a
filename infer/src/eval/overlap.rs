//! Which of a suite's positions a network was trained on.

use std::collections::HashMap;
use std::ops::ControlFlow;

use chessmarro_data::{Dataset, Row};
use chessmarro_io::Progress;

use xxhash_rust::xxh3::xxh3_64;

use super::report::Overlap;
use super::suite::Suite;
use crate::error::Result;

const OPENING_PLIES: u32 = 20;

fn key_of(row: &Row) -> u64 {
    xxh3_64(row.fen.position_key().as_bytes())
}

impl Suite {
    /// Looks for its positions, whatever their move counters, among the rows of `training` outside
    /// the fold that was held out.
    ///
    /// # Errors
    /// When a dataset cannot be read, or when `progress` breaks.
    pub fn overlap(
        &self,
        training: &Dataset,
        held_out_fold: Option<u8>,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Overlap> {
        // For each position, its rows and those of them that are in an opening.
        let mut unseen: HashMap<u64, (u64, u64)> = HashMap::new();
        self.scan(|rows, _, _| {
            for row in rows {
                let (all, openings) = unseen.entry(key_of(row)).or_default();
                *all += 1;
                let is_of_game = row.game.is_some() && !row.context.is_best_play;
                *openings += u64::from(is_of_game && row.fen.ply() < OPENING_PLIES);
            }
            Ok(())
        })?;
        let mut overlap = Overlap {
            seen: 0,
            positions: unseen.values().map(|(all, _)| all).sum(),
            seen_openings: 0,
        };
        let mut passed = 0;
        for rows in training.rows() {
            let rows = rows?;
            let trained = rows
                .iter()
                .filter(|row| row.is_labelled() && Some(row.fold) != held_out_fold);
            for (all, openings) in trained.filter_map(|row| unseen.remove(&key_of(row))) {
                overlap.seen += all;
                overlap.seen_openings += openings;
            }
            passed += rows.len() as u64;
            if progress(Progress::new(passed, passed, training.positions())).is_break() {
                return Err(chessmarro_data::Error::Cancelled.into());
            }
        }
        Ok(overlap)
    }
}
