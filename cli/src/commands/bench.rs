//! `chessmarro bench`

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_html::count;
use chessmarro_infer::bench::Workload;
use chessmarro_infer::eval::Table;
use chessmarro_infer::{BackendChoice, RunOptions, Runner, Setup};
use chessmarro_network::Precision;
use chessmarro_play::bench::search;
use chessmarro_play::{EngineKind, Evaluator};
use chessmarro_torch_client::DeviceChoice;
use clap::Args;
use serde_json::json;

use super::train::Settings;
use super::training;
use crate::console::{Console, percent};
use crate::data::Reading;
use crate::models::{Loading, MODEL_HELP};
use crate::running::{Running, tell_rounding, with_setup};

#[derive(Args)]
pub struct Bench {
    #[arg(help = MODEL_HELP, default_value = "starter", conflicts_with_all = ["train", "config", "set"])]
    model: PathBuf,
    /// The batch sizes to time
    #[arg(
        long,
        value_name = "N",
        value_delimiter = ',',
        default_value = "1,16,256",
        conflicts_with = "train"
    )]
    batch: Vec<NonZeroU16>,
    /// Time the training step on this data, instead of inference
    #[arg(long, value_name = "DATA", conflicts_with_all = ["precision", "calibrate"])]
    train: Option<OsString>,
    /// Time tree search and the classic engine, instead of inference
    #[arg(long, conflicts_with_all = ["train", "batch", "config", "set"])]
    search: bool,
    /// The number of nodes in each tree search
    #[arg(long, value_name = "N", default_value_t = 800, requires = "search")]
    nodes: u64,
    #[command(flatten)]
    settings: Settings,
    /// How long each measurement takes
    #[arg(long, default_value = "1s", value_parser = humantime::parse_duration)]
    time: Duration,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

impl Bench {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        if let Some(data) = self.train {
            let data = Reading::default().open(&[data], console)?;
            let (json, text) = training::step_speed(&data.dataset, &self.settings, &self.running, self.time)?;
            return console.result(&json!({ "training": json }), text);
        }
        anyhow::ensure!(
            self.settings.config.is_none() && self.settings.set.is_empty(),
            "--config and --set go with --train DATA"
        );
        let model = self.loading.load(&self.model, console)?;
        let loader = if self.search {
            self.running.loader_for_play(console)?
        } else {
            self.running.loader(console)?
        };
        let first = loader.load(&model, &self.model, console)?;
        let workload = Workload::measure(&model, self.time / 4);
        if self.search {
            let raw = workload.inference(&first, 256, self.time)?.positions_per_second;
            return self.time_searches(loader.share(model, &self.model, console)?, raw, console);
        }
        let setup = first.setup().clone();
        let others = others(&loader.options, first.setup());
        let others = others.iter().map(|options| {
            Runner::with(&model, options).inspect(|runner| tell_rounding(runner.setup(), console))
        });

        let header = ["back end", "batch", "latency", "positions/s", "of CPU peak"].map(str::to_owned);
        let mut backends = Vec::new();
        let mut table = Table(vec![header.into()]);
        for runner in [Ok(first)].into_iter().chain(others) {
            let runner = runner?;
            let mut speeds = Vec::new();
            for batch in &self.batch {
                anyhow::ensure!(console.flow().is_continue(), chessmarro_io::Error::Cancelled);
                let speed = speeds.push_mut(workload.inference(&runner, batch.get().into(), self.time)?);
                let latency = format!("{:.3} ms", speed.latency_ms);
                let rate = count(speed.positions_per_second as u64);
                table.0.push(vec![
                    runner.setup().to_string(),
                    batch.to_string(),
                    latency,
                    rate,
                    percent(speed.share_of_peak),
                ]);
            }
            backends.push(with_setup(json!({ "inference": speeds }), runner.setup()));
        }
        let text = format!(
            "{table}The network is defined with {:.1} million multiply-adds per position, and this CPU can do at most {:.0} billion a second.",
            workload.multiply_adds as f64 / 1e6,
            workload.peak_multiply_adds_per_second / 1e9
        );
        let json =
            json!({ "inference": backends[0]["inference"], "backends": backends, "yardstick": workload });
        console.result(&with_setup(json, &setup), text)
    }

    /// `raw` is the back end's own positions a second.
    fn time_searches(&self, evaluator: Evaluator, raw: f64, console: &Console) -> anyhow::Result<()> {
        let tree = search(
            &EngineKind::Network(evaluator.clone()),
            Some(self.nodes),
            self.time,
        )?;
        let classic = search(&EngineKind::Classic, None, self.time)?;
        let evaluations = tree.evaluations_per_second.unwrap_or(0.0);
        let text = format!(
            "tree search: {} nodes/s, with {} evaluations/s, {} of the back end's {} at batch 256\nclassic: {} nodes/s on one thread",
            count(tree.nodes_per_second as u64),
            count(evaluations as u64),
            percent(Some(evaluations / raw)),
            count(raw as u64),
            count(classic.nodes_per_second as u64)
        );
        let json = json!({ "search": tree, "classic": classic, "raw_positions_per_second": raw });
        console.result(&with_setup(json, evaluator.setup()), text)
    }
}

/// The other back ends for the same device, unless the user chose one.
fn others(chosen: &RunOptions, first: &Setup) -> Vec<RunOptions> {
    let on_cpu = [
        (BackendChoice::Native, Precision::Int8),
        (BackendChoice::Libtorch, Precision::Fp32),
    ];
    let kinds = match first.device {
        _ if first.backend == BackendChoice::Rten => &[][..],
        _ if chosen.backend.is_some() || chosen.precision.is_some() || chosen.kernel.is_some() => &[],
        DeviceChoice::Cpu => &on_cpu[..1 + usize::from(chessmarro_torch_client::has_libtorch())],
        _ if first.precision == Precision::Fp32 => &[],
        _ => &on_cpu[1..],
    };
    let options = kinds.iter().map(|&(backend, precision)| RunOptions {
        device: first.device,
        backend: Some(backend),
        precision: Some(precision),
        ..RunOptions::default()
    });
    options.collect()
}
