//! `chessmarro compare`

use std::path::PathBuf;

use anyhow::Result;
use chessmarro_infer::eval::Table;
use chessmarro_io::AtomicFile;
use chessmarro_train::compare::{Comparison, compare};
use clap::Args;

use crate::console::{Console, fitted};
use crate::data::Force;

#[derive(Args)]
pub struct Compare {
    /// Run folders, or folders of them, such as a sweep's
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Write an HTML page with the table and the learning curves
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a CSV file with a row for each group of runs that differ only in their seeds
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

impl Compare {
    pub fn run(self, console: &Console) -> Result<()> {
        let comparison = compare(&self.runs)?;
        let csv = self.csv.iter().map(|path| (path, comparison.to_csv()));
        let html = self
            .html
            .iter()
            .map(|path| (path, comparison.to_html().into_bytes()));
        AtomicFile::write_together(csv.chain(html), self.force.into())?;
        console.result(&comparison, text(&comparison))
    }
}

pub(super) fn text(comparison: &Comparison) -> String {
    let settings = comparison
        .settings()
        .map(|rows| format!("{}\n", fitted(&Table(rows))));
    format!(
        "{}{}{}",
        settings.unwrap_or_default(),
        fitted(&Table(comparison.scores())),
        comparison.verdict()
    )
}
