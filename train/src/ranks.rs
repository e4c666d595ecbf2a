//! How the processes of one job stay in step.
//!
//! Every rank holds the whole network, and takes its own part of each batch. Rank 0 leads: it alone
//! reads the clock, scores and writes, and before each step it tells the others what to do.

use std::num::NonZeroUsize;
use std::time::Duration;

use chessmarro_data::Dataset;
use chessmarro_network::Precision;
use chessmarro_network::training::{Collective, Trainer};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::backend::Backend;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::folder::checkpoint_in;
use crate::job::{Job, Start};

/// Before the first step, a slower machine may still be preparing its data.
const START_TIMEOUT: Duration = Duration::from_secs(6 * 3_600);

/// What the leader tells the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RankCommand {
    /// Take a step at this learning rate.
    Step(f64),
    /// Take the leader's state.
    Synchronize,
    /// The leader is still there, and scoring.
    Wait,
    Stop,
}

impl RankCommand {
    /// For the leader.
    pub fn send(self, ranks: &dyn Collective) -> Result<()> {
        let (code, rate) = match self {
            RankCommand::Step(rate) => (0, rate),
            RankCommand::Synchronize => (1, 0.0),
            RankCommand::Wait => (2, 0.0),
            RankCommand::Stop => (3, 0.0),
        };
        let mut bytes = [code; 9];
        bytes[1..].copy_from_slice(&rate.to_le_bytes());
        Ok(ranks.broadcast(&mut bytes)?)
    }

    /// For the others.
    pub fn receive(ranks: &dyn Collective) -> Result<Self> {
        let mut bytes = [0; 9];
        ranks.broadcast(&mut bytes)?;
        Ok(match bytes {
            [0, rate @ ..] => RankCommand::Step(f64::from_le_bytes(rate)),
            [1, ..] => RankCommand::Synchronize,
            [2, ..] => RankCommand::Wait,
            _ => RankCommand::Stop,
        })
    }
}

/// Where in which series of batches a run stands.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Place {
    pub steps: u64,
    pub shards: NonZeroUsize,
    pub window_batches: usize,
}

/// Gives every rank the leader's state, once all are ready. Returns the leader's place, which only it gives.
pub(crate) fn start_together(
    ranks: &dyn Collective,
    trainer: &mut impl Trainer,
    place: Option<Place>,
) -> Result<Place> {
    let place = leaders_value(ranks, &place)?;
    trainer.synchronize()?;
    Ok(place.expect("the leader has a place"))
}

/// Gives every rank the leader's state. Returns how far they had drifted from it, in all.
pub(crate) fn synchronize(ranks: &dyn Collective, trainer: &mut impl Trainer) -> Result<f64> {
    let mut drift = [trainer.synchronize()?];
    ranks.sum(&mut drift)?;
    Ok(drift[0])
}

/// The leader's value, however long any rank takes to come here.
pub(crate) fn leaders_value<T: Serialize + DeserializeOwned>(ranks: &dyn Collective, local: &T) -> Result<T> {
    ranks.barrier(START_TIMEOUT)?;
    let mut text = serde_json::to_vec(local).expect("plain data");
    let mut length = (text.len() as u64).to_le_bytes();
    ranks.broadcast(&mut length)?;
    text.resize(u64::from_le_bytes(length) as usize, 0);
    ranks.broadcast(&mut text)?;
    serde_json::from_slice(&text).map_err(|_| Error::RanksDiffer {
        rank: ranks.rank(),
        what: "version of Chessmarro",
    })
}

/// What all ranks must have in common.
#[derive(Serialize, Deserialize)]
struct SharedSettings {
    config: Config,
    /// Gradients in fp16 are scaled, so they could not be added to others.
    precision: Precision,
    /// Each dataset's size, its fingerprint, and its weight.
    data: Vec<(u64, u64, f64)>,
    uses_gpu: bool,
    uses_libtorch: bool,
    teacher: Option<u64>,
    has_earlier_split: bool,
}

/// The job with the leader's settings, which only its machine may have the run folder for.
pub(crate) fn with_leaders_settings(job: &Job) -> Result<Job> {
    let mut job = job.clone();
    if job.leads() && job.start == Start::Resume {
        let checkpoint = checkpoint_in(&job.start.working_folder(&job.folder));
        // Opening the run says what is wrong with a checkpoint that cannot be read.
        job.has_earlier_split = checkpoint
            .ok()
            .flatten()
            .is_some_and(|checkpoint| !checkpoint.state.leaves_out_repeats);
    }
    if job.ranks.is_none() {
        return Ok(job);
    }
    let ranks = job.collective();
    let fingerprint = |dataset: &Dataset, weight| -> Result<_> {
        Ok((dataset.positions(), dataset.fingerprint()?, weight))
    };
    let mut data = vec![fingerprint(&job.dataset, 1.0)?];
    for (dataset, weight) in &job.mixed_in {
        data.push(fingerprint(dataset, *weight)?);
    }
    let local = SharedSettings {
        config: job.config.clone(),
        precision: job.device.precision,
        data,
        uses_gpu: job.device.is_cuda(),
        uses_libtorch: job.chosen_backend()? == Backend::Libtorch,
        teacher: job.teacher.as_ref().map(|(model, _)| model.fingerprint()),
        has_earlier_split: job.has_earlier_split,
    };
    let leaders = leaders_value(ranks, &local)?;
    let differences = [
        (leaders.data != local.data, "data"),
        (leaders.uses_gpu != local.uses_gpu, "kind of device"),
        (leaders.uses_libtorch != local.uses_libtorch, "back end"),
        (leaders.teacher != local.teacher, "teacher"),
    ];
    if let Some((_, what)) = differences.into_iter().find(|&(differs, _)| differs) {
        return Err(Error::RanksDiffer {
            rank: ranks.rank(),
            what,
        });
    }
    let min = 2 * ranks.ranks();
    if leaders.config.train.batch_size.get() < min {
        return Err(Error::BatchTooSmallForRanks { min });
    }
    job.has_earlier_split = leaders.has_earlier_split;
    job.config = leaders.config;
    job.device.precision = leaders.precision;
    Ok(job)
}
