//! The training loop, its schedule, checkpoints and reports, and fine-tuning.
//!
//! [`train`] takes a [`Job`], keeps a run folder up to date, and tells a callback of each [`Event`]. Each
//! step comes from a [`Trainer`](chessmarro_network::training::Trainer). [`finetune`] runs the same loop
//! from a trained network, [`train_stages`] runs it for each stage of a [`Recipe`], and all can run in several processes.

mod backend;
mod batch;
pub mod bench;
mod checkpoint;
pub mod compare;
mod config;
mod division;
mod error;
mod finetune;
mod folder;
mod frozen;
mod job;
mod keeper;
mod metrics;
mod module_run;
mod origin;
mod overview;
mod ranks;
mod recorder;
mod report;
pub mod reranking;
mod run;
mod sample_positions;
mod schedule;
mod stages;
mod state;
mod statistics;
mod teacher;
mod tensorboard;
mod usual;
mod validations;

pub use backend::Backend;
pub use chessmarro_network::training::OptimizerKind;
pub use config::{Config, Recipe, Stage};
pub use division::held_out_of;
pub use error::{Error, Result};
pub use finetune::{Change, Estimate, FinetuneSummary, Parent, Strength, finetune};
pub use folder::{CONFIG_FILE, is_run, run_files, starter_of};
pub use job::{Event, Job, Start, Summary};
pub use metrics::{Record, Scores};
pub use module_run::{ModuleRun, ModuleSummary};
pub use overview::RunOverview;
pub use run::train;
pub use stages::{StageJob, train_stages};
