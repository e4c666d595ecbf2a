//! What `chessmarro-train` 0.1.0 offers.

use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chessmarro_data::Dataset;
use chessmarro_model::torch::{Device, Precision};
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_train::{
    CONFIG_FILE, Config, Error, Event, Family, Job, ModelConfig, OptimizerConfig, OptimizerKind, Parent,
    Record, Scores, Standing, Start, Summary, Team, TrainConfig, Tuned, finetune, train,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tch::TchError;

const _: fn(chessmarro_train::Result<u8>) -> Result<u8, Error> = |same| same;
const _: fn(chessmarro_train::Result<u8, ()>) -> Result<u8, ()> = |same| same;
const _: fn(&Job, &Parent, &mut dyn FnMut(Event<'_>) -> ControlFlow<()>) -> Result<Tuned, Error> = finetune;
const _: &str = CONFIG_FILE;
const _: fn(&Job, &mut dyn FnMut(Event<'_>) -> ControlFlow<()>) -> Result<Summary, Error> = train;

fn config(value: Config) {
    implements!(Config: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: Option<ModelConfig> = value.model;
    let _: TrainConfig = value.train;
    let _: OptimizerConfig = value.optimizer;
    let _: fn(bool, Option<f64>) -> &'static str = Config::preset_for;
    let _: fn(&Path, &[String]) -> Result<Config, Error> = Config::resolve;
    let _: fn(Option<&Path>, &[String]) -> Result<Config, Error> = Config::for_finetuning;
    let _: fn(&Config) -> Result<Architecture, Error> = Config::architecture;
    let _: fn(&Config) -> String = Config::to_toml;
}

fn family() {
    implements!(Family: Copy, Debug, DeserializeOwned, Eq, Send, Serialize, Sync);
    let _ = [Family::Tower, Family::Chessmarro];
}

fn model_config(value: ModelConfig) {
    implements!(ModelConfig: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: Family = value.family;
    let _: Tower = value.tower;
}

fn optimizer_config(value: OptimizerConfig) {
    implements!(OptimizerConfig: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: OptimizerKind = value.kind;
    let _: f64 = value.learning_rate;
    let _: f64 = value.warmup;
    let _: f64 = value.decay;
    let _: f64 = value.weight_decay;
    let _: f64 = value.clip_norm;
}

fn optimizer_kind() {
    implements!(OptimizerKind: Copy, Debug, DeserializeOwned, Eq, Send, Serialize, Sync);
    let _ = [OptimizerKind::AdamW, OptimizerKind::Muon];
}

fn train_config(value: TrainConfig) {
    implements!(TrainConfig: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: NonZeroUsize = value.batch_size;
    let _: usize = value.micro_batch;
    let _: u64 = value.steps;
    let _: f64 = value.epochs;
    let _: f64 = value.seconds;
    let _: u64 = value.least_steps;
    let _: usize = value.patience;
    let _: u64 = value.seed;
    let _: Precision = value.precision;
    let _: f64 = value.value_weight;
    let _: f64 = value.teacher_weight;
    let _: bool = value.mirror;
    let _: u64 = value.averaging;
    let _: usize = value.frozen_stages;
    let _: usize = value.tuned_stages;
    let _: bool = value.frozen_norms;
    let _: f64 = value.replay;
    let _: NonZeroUsize = value.validation_positions;
    let _: f64 = value.checkpoint_seconds;
    let _: u16 = value.snapshots;
}

fn error() {
    implements!(Error: From<TchError>, From<chessmarro_data::Error>, From<chessmarro_model::Error>, Send, Sync, std::error::Error);
    let _: fn(chessmarro_data::Error) -> Error = Error::Data;
    let _: fn(chessmarro_model::Error) -> Error = Error::Model;
    let _ = |source_name: String, problem: String| Error::Config { source_name, problem };
    let _: fn(PathBuf) -> Error = Error::FolderInUse;
    let _ = |folder: PathBuf, problem: String| Error::Resume { folder, problem };
    let _: fn(u64) -> Error = Error::Diverged;
    let _: fn(chessmarro_model::Error) -> Error = Error::OutOfMemory;
    let _ = |rank: usize, cause: String| Error::LostRank { rank, cause };
    let _: fn(String) -> Error = Error::Team;
}

fn parent(value: Parent) {
    implements!(Parent: Clone, Debug, Send, Sync);
    let _: Model = value.model;
    let _: String = value.name;
    let _: Option<Dataset> = value.replay;
    let _: Option<Dataset> = value.general;
    let _: fn(Model, String) -> Parent = Parent::new;
}

fn standing(value: Standing) {
    implements!(Standing: Clone, Debug, Send, Serialize, Sync);
    let _: Option<chessmarro_model::score::Scores> = value.held_out;
    let _: chessmarro_model::score::Scores = value.trained;
    let _: chessmarro_model::score::Scores = value.general;
}

fn tuned(value: Tuned) {
    implements!(Tuned: Clone, Debug, Send, Serialize, Sync);
    let _: Summary = value.summary;
    let _: Standing = value.before;
    let _: Option<Standing> = value.after;
}

fn start() {
    implements!(Start: Copy, Debug, Default, Eq, Send, Sync);
    let _ = [Start::New, Start::Resume, Start::Replace];
    let _: fn(Start, &Path) -> Result<(), Error> = Start::check;
}

fn event<'a>(value: Event<'a>) {
    implements!(Event<'a>: Clone, Debug, Send, Sync);
    if let Event::Preparing { task, done, .. } = &value {
        let _: &&'static str = task;
        let _: f64 = *done;
    }
    if let Event::Started {
        architecture,
        parameters,
        precision,
        training_positions,
        validation_positions,
        first_step,
        ..
    } = &value
    {
        let _: &&'a Architecture = architecture;
        let _: usize = *parameters;
        let _: Precision = *precision;
        let _: u64 = *training_positions;
        let _: usize = *validation_positions;
        let _: u64 = *first_step;
    }
    if let Event::Progress {
        step,
        spent,
        loss,
        positions_per_second,
        time_left,
        ..
    } = &value
    {
        let _: u64 = *step;
        let _: f64 = *spent;
        let _: f64 = *loss;
        let _: f64 = *positions_per_second;
        let _: Duration = *time_left;
    }
    let _: fn(usize) -> Event<'a> = Event::MicroBatch;
    let _: fn(&'a Record) -> Event<'a> = Event::Scored;
    let _ = Event::NoOpenings;
}

fn job(value: Job) {
    implements!(Job: Clone, Debug, Send, Sync);
    let _: Dataset = value.dataset;
    let _: Vec<(Dataset, f64)> = value.mixed_in;
    let _: Config = value.config;
    let _: Device = value.device;
    let _: PathBuf = value.folder;
    let _: Start = value.start;
    let _: Vec<String> = value.data_names;
    let _: Vec<PathBuf> = value.data_paths;
    let _: Option<Model> = value.teacher;
    let _: Option<Team> = value.team;
    let _: fn(Dataset, Config, Device, PathBuf) -> Job = Job::new;
    let _: fn(&Job) -> bool = Job::leads;
}

fn summary(value: Summary) {
    implements!(Summary: Clone, Debug, Send, Serialize, Sync);
    let _: u64 = value.steps;
    let _: u64 = value.positions;
    let _: f64 = value.seconds;
    let _: f64 = value.positions_per_second;
    let _: f64 = value.loader_wait;
    let _: Scores = value.scores;
    let _: usize = value.val_positions;
    let _: String = value.device;
    let _: Precision = value.precision;
    let _: usize = value.micro_batch;
    let _: bool = value.stopped_improving;
    let _: bool = value.finished;
    let _: usize = value.ranks;
    let _: f64 = value.rank_drift;
}

fn record(value: Record) {
    implements!(Record: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: u64 = value.step;
    let _: u64 = value.positions;
    let _: f64 = value.seconds;
    let _: f64 = value.loss;
    let _: Scores = value.scores;
}

fn scores(value: Scores) {
    implements!(Scores: Clone, Debug, Default, DeserializeOwned, From<chessmarro_model::score::Scores>, PartialEq, Send, Serialize, Sync);
    let _: Option<f64> = value.val_top1;
    let _: Option<f64> = value.val_top3;
    let _: Option<f64> = value.val_top1_from_ply_10;
    let _: Option<f64> = value.val_log_loss;
    let _: Option<f64> = value.val_value_mse;
}

fn team() {
    implements!(Team: Clone, Debug, Send, Sync);
    let _: fn(&str, usize, usize) -> Option<Team> = Team::new;
    let _: fn(&Team) -> bool = Team::leads;
    let _: fn(&Team) -> usize = Team::ranks;
}

mod bench {
    use std::fmt::Debug;
    use std::time::Duration;

    use chessmarro_data::Dataset;
    use chessmarro_model::torch::{Device, Precision};
    use chessmarro_train::bench::{StepSpeed, step_speed};
    use chessmarro_train::{Config, Error};
    use serde::Serialize;

    const _: fn(&Dataset, &Config, &Device, Duration) -> Result<StepSpeed, Error> = step_speed;

    fn step_speed_fields(value: StepSpeed) {
        implements!(StepSpeed: Clone, Debug, Send, Serialize, Sync);
        let _: f64 = value.positions_per_second;
        let _: f64 = value.loader_wait;
        let _: Precision = value.precision;
        let _: Config = value.config;
    }
}
