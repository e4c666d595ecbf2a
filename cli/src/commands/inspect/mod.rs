//! `chessmarro inspect`

mod model;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use chessmarro_data::Input;
use chessmarro_data::inspect::inspect;
use chessmarro_html::count;
use chessmarro_io::AtomicFile;
use chessmarro_io::IfExists;
use clap::Args;

use crate::console::Console;
use crate::data::{Force, Reading};
use crate::wording::data::WORDING;

#[derive(Args)]
pub struct Inspect {
    /// Datasets, or anything that `prepare` reads; or one model or run
    #[arg(value_name = "DATASET", required = true)]
    data: Vec<OsString>,
    /// Treat the argument as a model; without this, hf:user/name means a dataset
    #[arg(long)]
    model: bool,
    /// Also write the statistics as charts on an HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    reading: Reading,
}

impl Inspect {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let paths: Vec<_> = self.data.iter().map(Path::new).collect();
        if self.model || paths.iter().any(|path| model::is_model(path)) {
            anyhow::ensure!(
                paths.len() == 1,
                "inspect takes one model or run at a time, with nothing else"
            );
            anyhow::ensure!(
                self.html.is_none(),
                "--html is for datasets; a run has its own page, report.html"
            );
            return model::describe(paths[0], console);
        }
        let if_exists = IfExists::from(self.force);
        if let Some(path) = &self.html {
            if_exists.check_writable(path)?;
        }
        let data = self.reading.open(&self.data, console)?;
        let bar = console.bar("inspecting");
        let report = inspect(&data.dataset, WORDING, &mut |progress| bar.follow(progress))?;
        drop(bar);
        if let Some(path) = &self.html {
            let names: Vec<_> = self
                .data
                .iter()
                .map(|argument| Input::public_name(argument))
                .collect();
            let page = report.to_html(&names.join(", "));
            AtomicFile::write(path, page.as_bytes(), if_exists)?;
        }
        let mut text = report.summary().join("\n") + "\n";
        for (title, histogram) in report
            .histograms()
            .into_iter()
            .filter(|(_, histogram)| !histogram.0.is_empty())
        {
            text += &format!("\n{title}\n");
            for (label, rows) in &histogram.0 {
                let share = *rows as f64 / report.positions as f64;
                text += &format!(
                    "  {label:15}{:>13} {:5.1}% {}\n",
                    count(*rows),
                    100.0 * share,
                    "█".repeat((30.0 * share).round() as usize)
                );
            }
        }
        text.extend(
            report
                .warnings
                .iter()
                .map(|warning| format!("\nwarning: {warning}")),
        );
        console.result(&report, text)
    }
}
