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
    /// Data to mix in, so that the network does not forget what it knew [default: the network's games against itself]
    #[arg(long, value_name = "DATA")]
    pub(super) replay: Option<OsString>,
    /// Games on which to check that its general play has not got worse [default: the held-out part of --replay, or
    /// engine games]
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
    /// The folder for the trained network, its checkpoints and its report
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
    /// The random seed, for the initial weights and the order of the data
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    pub(super) seed: Option<i64>,
    /// Sample from each DATA in these proportions, as in 9,1 [default: in proportion to their sizes]
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',', value_parser = parse_weight)]
    pub(super) mix: Vec<f64>,
    /// Also learn from this network's predictions (distillation)
    #[arg(long, value_name = "MODEL")]
    pub(super) teacher: Option<PathBuf>,
    /// Validate on this data, instead of holding out part of DATA
    #[arg(long, value_name = "DATA")]
    pub(super) val: Option<OsString>,
    /// The number of steps between validations [default: chosen so that validation takes about 2% of the time]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(i64).range(1..))]
    pub(super) val_every: Option<i64>,
    /// Also track top-1 accuracy on this suite, such as pre-mate or puzzles; may be repeated
    #[arg(long, value_name = "SUITE")]
    pub(super) watch: Vec<OsString>,
    /// Split each batch across this many of this machine's GPUs; with --device cpu, across this many processes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub(super) gpus: Option<u8>,
    /// Continue from the run's last checkpoint
    #[arg(long, conflicts_with = "force")]
    pub(super) resume: bool,
    #[command(flatten)]
    pub(super) force: Force,
    #[command(flatten)]
    pub(super) on: OnDevice,
    /// What does the training: native (built in) or libtorch (PyTorch's library) [default: native on a CPU, libtorch
    /// on a GPU or in several processes]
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
    /// A preset (lines-small, lines-medium, lines-large, tiny, small, medium, gpu, starter, large, chessmarro-6, chessmarro-12, pupil) or a TOML file of settings or stages [default: chosen to suit the device, the training time and the data]
    #[arg(long, value_name = "NAME|FILE")]
    pub config: Option<PathBuf>,
    /// Change one setting, as in model.channels=64; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}
