//! How to review.

use std::path::PathBuf;

use chessmarro_io::{AtPath, hidden_beside};

use super::judge::Judge;
use super::rollouts::Rollouts;
use crate::error::Result;

/// The most games of one review.
pub const MAX_GAMES: usize = 2_000;

#[derive(Clone)]
pub struct ReviewOptions {
    pub judge: Judge,
    /// Whether, and how, to play the positions out.
    pub rollouts: Option<Rollouts>,
    /// The report's file. Finished games are kept in a hidden file beside it, and the same review goes on
    /// from there. [`ReviewOptions::tidy`] removes it.
    pub saved_beside: Option<PathBuf>,
}

impl ReviewOptions {
    /// With no rollouts, and nothing saved.
    pub fn new(judge: Judge) -> Self {
        ReviewOptions {
            judge,
            rollouts: None,
            saved_beside: None,
        }
    }

    pub(super) fn journal_path(&self) -> Option<PathBuf> {
        self.saved_beside
            .as_ref()
            .map(|report| hidden_beside(report, ".review"))
    }

    /// Removes what was saved along the way, once the report is written.
    pub fn tidy(&self) -> Result<()> {
        if let Some(path) = self.journal_path() {
            std::fs::remove_file(&path).at(&path)?;
        }
        Ok(())
    }
}
