//! Trains networks with libtorch, by one code path on a CPU or a GPU.
//!
//! [`train`] is the loop. It takes a [`Job`], keeps a run folder up to date, and tells a callback
//! of each [`Event`]. [`finetune`] runs the same loop from a trained network, and a [`Team`] runs
//! either in several processes.

mod answers;
mod average;
mod batch;
pub mod bench;
mod config;
mod error;
mod finetune;
mod folder;
mod job;
mod ledger;
mod loss;
mod metrics;
mod optimizer;
mod report;
mod run;
mod schedule;
mod step;
mod team;
mod tensorboard;
mod watch;

pub use config::{Config, Family, ModelConfig, OptimizerConfig, OptimizerKind, TrainConfig};
pub use error::{Error, Result};
pub use finetune::{Parent, Standing, Tuned, finetune};
pub use folder::{CONFIG_FILE, Start};
pub use job::{Event, Job, Summary};
pub use metrics::{Record, Scores};
pub use run::train;
pub use team::Team;
