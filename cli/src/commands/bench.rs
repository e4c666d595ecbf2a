//! `chessmarro bench`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_data::page::count;
use chessmarro_infer::bench;
use chessmarro_model::{Architecture, Model, Tower};
use clap::Args;
use serde_json::json;

use super::train::Settings;
use super::{OnDevice, training};
use crate::console::Console;
use crate::data::Reading;
use crate::models::Loading;

const BATCH_SIZES: [usize; 3] = [1, 16, 256];

#[derive(Args)]
pub struct Bench {
    /// A model file, a run folder, a .pth or starter [default: an untrained network of 4 blocks × 48 channels]
    #[arg(conflicts_with_all = ["train", "config", "set"])]
    model: Option<PathBuf>,
    /// Time the training step on this data, instead of inference
    #[arg(long, value_name = "DATA")]
    train: Option<OsString>,
    #[command(flatten)]
    settings: Settings,
    /// How long each measurement takes
    #[arg(long, default_value = "1s", value_parser = humantime::parse_duration)]
    time: Duration,
    #[command(flatten)]
    on: OnDevice,
    #[command(flatten)]
    loading: Loading,
}

impl Bench {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        if let Some(data) = self.train {
            let data = Reading::default().open(&[data], console)?;
            let (json, text) = training::step_speed(&data.dataset, &self.settings, self.on, self.time)?;
            return console.result(&json!({ "training": json }), text);
        }
        anyhow::ensure!(
            self.settings.config.is_none() && self.settings.set.is_empty(),
            "--config and --set go with --train DATA"
        );
        let untrained = || Ok(Model::random(Architecture::Tower(Tower::new(4, 48)), 0)?);
        let runner = self.on.load(
            &self.model.as_deref().map_or_else(untrained, |path| self.loading.load(path, console))?,
            console,
        )?;
        let speeds = BATCH_SIZES
            .into_iter()
            .map(|batch| bench::inference(&runner, batch, self.time))
            .collect::<Result<Vec<_>, _>>()?;
        let lines = speeds.iter().map(|speed| {
            format!("batch {:3}: {} positions/s\n", speed.batch, count(speed.positions_per_second as u64))
        });
        console.result(
            &json!({ "inference": speeds, "device": runner.device().to_string() }),
            lines.collect::<String>(),
        )
    }
}
