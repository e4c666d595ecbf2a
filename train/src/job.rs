//! What a run is asked to do, and what it tells of itself.

use std::path::PathBuf;
use std::time::Duration;

use chessmarro_data::Dataset;
use chessmarro_data::loader::Split;
use chessmarro_model::{Architecture, Heads, Model};
use chessmarro_network::Precision;
use chessmarro_network::training::{Collective, SingleProcess};
use chessmarro_torch_client::Device;
use chessmarro_torch_client::ProcessGroup;
use serde::Serialize;

use crate::backend::Backend;
use crate::config::Config;
use crate::error::Result;
use crate::metrics::{Record, Scores, SourceScores};

/// What to do about a run that is already in the folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// Refuse to touch it.
    #[default]
    New,
    /// Go on from its last checkpoint, or start if it has none yet.
    Resume,
    /// Replace its files. If it has a model, they stay until the new run has finished.
    Replace,
}

/// A run to be trained.
#[derive(Clone, Debug)]
pub struct Job {
    /// What to learn from. An epoch is one pass over it, and its held-out games are what is scored.
    pub dataset: Dataset,
    /// More to learn from, each with its positions in a batch for one of `dataset`'s.
    pub mixed_in: Vec<(Dataset, f64)>,
    /// What to score on in place of held-out games. Its positions are not trained on.
    pub validation: Option<Dataset>,
    /// More to score on at each validation, with their names. They decide nothing.
    pub watched: Vec<(String, Dataset)>,
    pub config: Config,
    pub device: Device,
    /// By default the native one, and libtorch on a GPU.
    pub backend: Option<Backend>,
    pub folder: PathBuf,
    /// What to do about a run that is already there.
    pub start: Start,
    /// The data's names, for the model's provenance.
    pub data_names: Vec<String>,
    /// Where the data is, for the run folder's note of it.
    pub data_paths: Vec<PathBuf>,
    /// A network whose answers are blended into the targets, and what the user called it.
    pub teacher: Option<(Model, String)>,
    /// The processes that run this job together. Only the leader's folder, settings and callback count.
    pub ranks: Option<ProcessGroup>,
    /// Whether it resumes a run that held out one fold of each dataset, and trained on repeats of those games.
    pub(crate) has_earlier_split: bool,
    /// What earlier stages trained on, before they knew of some of this one's data. It is not scored on that.
    pub(crate) trained_before: Vec<Split>,
    /// Whether it keeps a checkpoint to go back to, and counts a loss that leaps up as diverging.
    pub(crate) can_go_back: bool,
    /// Whether best moves are learned as the network's usual play too.
    pub(crate) makes_best_play_usual: bool,
}

impl Job {
    pub fn new(dataset: Dataset, config: Config, device: Device, folder: PathBuf) -> Self {
        Job {
            dataset,
            mixed_in: Vec::new(),
            validation: None,
            watched: Vec::new(),
            config,
            device,
            backend: None,
            folder,
            start: Start::New,
            data_names: Vec::new(),
            data_paths: Vec::new(),
            teacher: None,
            ranks: None,
            has_earlier_split: false,
            trained_before: Vec::new(),
            can_go_back: false,
            makes_best_play_usual: false,
        }
    }

    /// Whether this process writes the run folder.
    pub fn leads(&self) -> bool {
        self.collective().rank() == 0
    }

    /// The rows of all its datasets.
    pub fn positions(&self) -> u64 {
        self.datasets().map(Dataset::positions).sum()
    }

    /// Its own, and then those that are mixed in.
    pub(crate) fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        let mixed_in = self.mixed_in.iter().map(|(dataset, _)| dataset);
        [&self.dataset].into_iter().chain(mixed_in)
    }

    /// Whether it has a teacher, or data that holds one's answers.
    pub(crate) fn is_taught(&self) -> Result<bool> {
        Ok(self.teacher.is_some() || self.stored_teaching()? != Heads::default())
    }

    /// Whether the teacher's answers replace the data's own, so that held-out moves cannot judge what it learns.
    pub(crate) fn only_imitates(&self) -> Result<bool> {
        Ok(self.config.train.teacher_weight >= 1.0 && self.validation.is_none() && self.is_taught()?)
    }

    /// The share of the answers that its data holds. At 0 they are not read.
    pub(crate) fn stored_teachers_share(&self) -> Option<f32> {
        Some(self.config.train.teacher_weight as f32).filter(|&share| share > 0.0)
    }

    /// What it learns from those answers.
    pub(crate) fn stored_teaching(&self) -> Result<Heads> {
        self.datasets()
            .filter(|_| self.stored_teachers_share().is_some())
            .try_fold(Heads::default(), |heads, dataset| {
                let [policy, value] = dataset.teaching()?;
                Ok(heads.or(Heads { policy, value }))
            })
    }

    pub(crate) fn chosen_backend(&self) -> Result<Backend> {
        Backend::choose(self.backend, &self.device)
    }

    pub(crate) fn collective(&self) -> &dyn Collective {
        self.ranks.as_ref().map_or(&SingleProcess, |group| group)
    }
}

/// What happens during a run.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    /// Work before or after the steps; `done` runs from 0 to 1.
    Preparing { task: &'static str, done: f64 },
    /// A recipe's stage, counted from 1, is next.
    Stage { number: usize, of: usize },
    /// The stage diverged by this step, and goes back to its last sound checkpoint with this peak learning rate.
    WentBack { step: u64, learning_rate: f64 },
    /// The first step is next. `first_step` is above 0 for a resumed run.
    Started {
        architecture: &'a Architecture,
        parameters: usize,
        precision: Precision,
        training_positions: u64,
        validation_positions: usize,
        /// The rows that are not trained on, since they repeat held-out games.
        repeats: u64,
        first_step: u64,
    },
    /// No dataset shows how games begin.
    NoOpenings,
    /// Neither the data nor a teacher or parent gives the policy anything to learn.
    NoMoves,
    /// The teacher has only the other output to teach.
    TeacherLacks(&'static str),
    /// Sent a few times a second; `spent` runs from 0 to 1.
    Progress {
        step: u64,
        spent: f64,
        loss: f64,
        positions_per_second: f64,
        time_left: Duration,
    },
    /// The device ran out of memory, so each batch now goes through in parts of this size.
    MicroBatch(usize),
    /// The steps take longer than they could on this device, for this reason.
    Slowdown(String),
    /// The held-out positions were scored.
    Scored(&'a Record),
    /// The run has ended with a value that cannot tell a queen up from a queen down.
    DeadValue,
    /// The run has ended with a policy that gives every move the same share.
    DeadPolicy,
}

/// How a run ended. Only the leader of several ranks has scores and times.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Steps taken, over all of its starts.
    pub steps: u64,
    /// Those of them that learned nothing, since their gradients overflowed. In fp16 a few in a thousand do.
    pub skipped_steps: u64,
    /// Positions trained on, repeats included.
    pub positions: u64,
    /// Seconds on the clock.
    pub seconds: f64,
    /// The speed of the steps, with any wait for the loader.
    pub positions_per_second: f64,
    /// The share of that time spent waiting for the loader.
    pub loader_wait: f64,
    /// The saved model's scores.
    #[serde(flatten)]
    pub scores: Scores,
    /// Of a mix, those on each source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceScores>,
    /// Those on each suite that was watched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<SourceScores>,
    /// How many held-out positions they are from.
    pub val_positions: usize,
    /// The log-loss there of giving every legal move the same share.
    pub guessing_log_loss: Option<f64>,
    /// Whether those are enough to choose a network by, and are what it learns. If not, the latest is kept.
    pub is_chosen_by_held_out: bool,
    /// The step of the saved model, and the passes over the data by then.
    pub kept_step: Option<u64>,
    pub kept_epochs: Option<f64>,
    /// The log-loss, or else the value error, at the last validation, if that was clearly worse than the saved model's.
    pub worse_last_loss: Option<f64>,
    pub device: String,
    pub backend: Backend,
    pub precision: Precision,
    /// The positions that went through the network at a time.
    pub micro_batch: usize,
    /// Whether it ended because the held-out loss had stopped falling.
    pub stopped_improving: bool,
    /// False if the callback stopped the run early; it can then be resumed.
    pub finished: bool,
    /// The processes that trained.
    pub ranks: usize,
    /// How far their weights ever were from the leader's, before a checkpoint made them equal. On equal
    /// machines it is 0.
    pub rank_drift: f64,
}
