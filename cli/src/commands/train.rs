//! The arguments of `chessmarro train` and `finetune`. `training` runs them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_infer::BackendChoice;
use clap::Args;

use crate::data::{Force, Reading};
use crate::models::Loading;
use crate::running::OnDevice;

#[derive(Args)]
pub struct Finetune {
    /// The network to start from: a model file, a run folder, a .pth or .onnx file, hf:user/repo or starter
    pub(super) model: PathBuf,
    /// Data to mix in against forgetting [default: the network's games against itself]
    #[arg(long, value_name = "DATA")]
    pub(super) replay: Option<OsString>,
    /// Games to measure general play on [default: those that --replay holds out, or engine games]
    #[arg(long, value_name = "DATA")]
    pub(super) general: Option<OsString>,
    #[command(flatten)]
    pub(super) run: Train,
    #[command(flatten)]
    pub(super) loading: Loading,
}

#[derive(Args)]
pub struct Train {
    /// Datasets, or anything that `prepare` reads
    #[arg(value_name = "DATA", required_unless_present = "config")]
    pub(super) data: Vec<OsString>,
    /// The run folder to write
    #[arg(long, short, value_name = "RUN")]
    pub(super) output: PathBuf,
    #[command(flatten)]
    pub(super) settings: Settings,
    /// Train for this many steps
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    pub(super) steps: Option<i64>,
    /// Train for this many passes over the data
    #[arg(long, value_name = "N")]
    pub(super) epochs: Option<f64>,
    /// Train for this long, such as 90s, 10m or 1h30m
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub(super) time: Option<Duration>,
    /// Decides the first weights and the order of the data
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    pub(super) seed: Option<i64>,
    /// Draw from each DATA in these proportions, as in 9,1 [default: by their sizes]
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',', value_parser = parse_weight)]
    pub(super) mix: Vec<f64>,
    /// Also learn from this network's answers
    #[arg(long, value_name = "MODEL")]
    pub(super) teacher: Option<PathBuf>,
    /// Score on this data, and hold none of DATA out
    #[arg(long, value_name = "DATA")]
    pub(super) val: Option<OsString>,
    /// Score after every so many steps [default: as often as 2% of the time allows]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(i64).range(1..))]
    pub(super) val_every: Option<i64>,
    /// Also follow the top-1 on this suite, such as pre-mate or puzzles; may be repeated
    #[arg(long, value_name = "SUITE")]
    pub(super) watch: Vec<OsString>,
    /// Share each batch among so many of this machine's GPUs; with --device cpu, among processes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub(super) gpus: Option<u8>,
    /// Go on from the run's last checkpoint
    #[arg(long, conflicts_with = "force")]
    pub(super) resume: bool,
    #[command(flatten)]
    pub(super) force: Force,
    #[command(flatten)]
    pub(super) on: OnDevice,
    /// native or libtorch [default: native on a CPU, libtorch on a GPU or in several processes]
    #[arg(long)]
    pub(super) backend: Option<BackendChoice>,
    #[command(flatten)]
    pub(super) reading: Reading,
}

fn parse_weight(text: &str) -> Result<f64, &'static str> {
    let weight = text
        .trim()
        .parse()
        .ok()
        .filter(|weight| (1e-6..=1e6).contains(weight));
    weight.ok_or("give numbers above 0, such as 9,1")
}

#[derive(Args)]
pub(super) struct Settings {
    /// A preset (lines-small, lines-medium, lines-large, tiny, small, medium, gpu, starter, large, chessmarro-6, chessmarro-12, pupil) or a TOML file of settings or stages [default: by the device, the length and the data]
    #[arg(long, value_name = "NAME|FILE")]
    pub config: Option<PathBuf>,
    /// Change one setting, as in model.channels=64; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}
