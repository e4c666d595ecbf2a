//! `chessmarro eval`

use std::ffi::OsString;
use std::path::PathBuf;

use chessmarro_data::page::count;
use chessmarro_infer::eval::Suite;
use chessmarro_model::score::Scores;
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::OnDevice;
use crate::console::{Console, decimal, percent};
use crate::data::Reading;
use crate::models::Loading;

#[derive(Args)]
pub struct Eval {
    /// Model files, run folders, .pth files or starter
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// A dataset, or anything that `prepare` reads; may be repeated
    #[arg(long = "on", value_name = "SUITE", required = true)]
    suites: Vec<OsString>,
    /// Score only the games that training on this data holds out
    #[arg(long)]
    held_out: bool,
    #[command(flatten)]
    on: OnDevice,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    loading: Loading,
}

#[derive(Serialize)]
struct Entry {
    model: String,
    #[serde(flatten)]
    scores: Scores,
}

impl Eval {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let models =
            self.models.iter().map(|path| self.loading.load(path, console)).collect::<Result<Vec<_>, _>>()?;
        let data = self.reading.open(&self.suites, console)?;
        let suite = if self.held_out {
            Suite::held_out(data.dataset.clone())?
        } else {
            Suite::whole(data.dataset.clone())
        };
        let suite = if self.loading.elo.is_some() { suite.without_ratings() } else { suite };
        let (mut results, mut device) = (Vec::new(), self.on.device);
        for (path, model) in self.models.iter().zip(&models) {
            let (runner, bar) = (self.on.load(model, console)?, console.bar("scoring"));
            results.push(Entry {
                model: path.display().to_string(),
                scores: suite.score(&runner, &mut |progress| bar.follow(progress))?,
            });
            device = runner.device();
        }
        let width = results.iter().map(|entry| entry.model.chars().count()).fold(5, usize::max);
        let line = |model: &str, cells: [String; 6]| {
            format!("{model:width$}{}\n", cells.map(|cell| format!("{cell:>13}")).concat())
        };
        let mut text = line(
            "model",
            ["positions", "top-1", "top-3", "from ply 10", "log-loss", "value error"].map(str::to_owned),
        );
        for Entry { model, scores } in &results {
            let [top1, top3, later] = [scores.top1, scores.top3, scores.top1_from_ply_10].map(percent);
            text += &line(
                model,
                [
                    count(scores.positions),
                    top1,
                    top3,
                    later,
                    decimal(scores.log_loss),
                    decimal(scores.value_mse),
                ],
            );
        }
        console.result(&json!({ "results": results, "device": device.to_string() }), text)
    }
}
