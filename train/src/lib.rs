//! Trains networks with libtorch, by one code path on a CPU or a GPU.
//!
//! [`train`] is the loop. It takes a [`Job`], keeps a run folder up to date, and tells a callback
//! of each [`Event`].

mod batch;
pub mod bench;
mod config;
mod error;
mod folder;
mod metrics;
mod optimizer;
mod report;
mod run;
mod schedule;
mod step;

pub use config::{Config, OptimizerConfig, OptimizerKind, TrainConfig};
pub use error::{Error, Result};
pub use folder::{CONFIG_FILE, Start};
pub use metrics::{Record, Scores};
pub use run::{Event, Job, Summary, train};
