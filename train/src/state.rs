//! How far a run has come.

use std::num::NonZeroUsize;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::metrics::Record;
use crate::origin::Origin;
use crate::sample_positions::SamplePosition;

/// With so many batches shuffled together, one seldom has two positions of a game.
const WINDOW_BATCHES: usize = 1_024;

/// All that a checkpoint keeps besides tensors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunState {
    pub config: Config,
    pub origin: Origin,
    /// When the run began, in seconds since 1970.
    pub began: f64,
    pub steps: u64,
    /// The loader's. They decide the order of the positions, so they stay as the run began.
    #[serde(default = "one_shard")]
    pub shards: NonZeroUsize,
    /// Likewise. It is 0 for a run that an earlier release began.
    #[serde(default)]
    pub window_batches: usize,
    /// On the clock, validation and saving included.
    pub seconds: f64,
    /// In steps alone, and the part of that spent waiting for the loader.
    pub step_seconds: f64,
    pub wait_seconds: f64,
    pub history: Vec<Record>,
    pub watched: Vec<SamplePosition>,
    /// The record of the model that is saved as the best.
    pub best: Option<Record>,
    /// The hash of the positions that it is scored on. An earlier release's run has none.
    #[serde(default)]
    pub scored_on: Option<u64>,
    /// Whether it had steps left to take, as far as its release recorded that.
    #[serde(default)]
    pub is_unfinished: bool,
    /// False for a run that an earlier release began. See [`Job::has_earlier_split`](crate::Job).
    #[serde(default)]
    pub leaves_out_repeats: bool,
    /// What tells someone's own PyTorch module from another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
}

fn one_shard() -> NonZeroUsize {
    NonZeroUsize::MIN
}

impl RunState {
    /// Before the first step.
    pub fn new(config: Config, origin: Origin, shards: NonZeroUsize, watched: Vec<SamplePosition>) -> Self {
        RunState {
            config,
            origin,
            began: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            steps: 0,
            shards,
            window_batches: WINDOW_BATCHES,
            seconds: 0.0,
            step_seconds: 0.0,
            wait_seconds: 0.0,
            history: Vec::new(),
            watched,
            best: None,
            scored_on: None,
            is_unfinished: true,
            leaves_out_repeats: true,
            module: None,
        }
    }

    /// The records that are of all the held-out positions. Only they decide anything.
    pub fn full_records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.history.iter().filter(|record| record.val_sample.is_none())
    }

    pub fn positions_per_second(&self) -> f64 {
        self.positions() as f64 / self.step_seconds.max(1e-9)
    }

    pub fn positions(&self) -> u64 {
        self.steps * self.config.train.batch_size.get() as u64
    }
}
