//! The arguments of `chessmarro train`. Every build has them; `training` runs them.

#![cfg_attr(not(feature = "torch"), allow(dead_code))]

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::OnDevice;
use crate::data::{Force, Reading};

#[derive(Args)]
pub struct Train {
    /// Datasets, or anything that `prepare` reads
    #[arg(value_name = "DATA", required = true)]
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
    /// Go on from the run's last checkpoint
    #[arg(long, conflicts_with = "force")]
    pub(super) resume: bool,
    #[command(flatten)]
    pub(super) force: Force,
    #[command(flatten)]
    pub(super) on: OnDevice,
    #[command(flatten)]
    pub(super) reading: Reading,
}

#[derive(Args)]
pub(super) struct Settings {
    /// A preset (tiny, small, medium, large) or a TOML file [default: by device and time]
    #[arg(long, value_name = "NAME|FILE")]
    pub config: Option<PathBuf>,
    /// Change one setting, as in model.channels=64; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}
