//! Processes that train one network together, over a process group of PyTorch's c10d.
//!
//! Every rank holds the whole network, and takes its own part of each batch. Rank 0 leads: it alone
//! reads the clock, scores and writes, and before each step it tells the others what to do.

use std::ffi::CString;
use std::time::Duration;

use chessmarro_data::Dataset;
use chessmarro_data::loader::Part;
use chessmarro_model::torch::bridge::{self, Sharing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::job::Job;

/// As in PyTorch's DistributedDataParallel.
const BUCKET_BYTES: usize = 25 << 20;
/// Before the first step, a slower machine may still be preparing its data.
const SETTING_OUT: Duration = Duration::from_secs(6 * 3_600);

/// This process's place in a group.
#[derive(Clone, Debug)]
pub struct Team {
    group: CString,
    rank: usize,
    ranks: usize,
}

/// What the leader tells the others.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    /// Take a step at this learning rate.
    Step(f64),
    /// Take the leader's weights.
    Align,
    /// The leader is still there, and scoring.
    Wait,
    Stop,
}

/// What all ranks must have in common.
#[derive(Serialize, Deserialize)]
struct Terms {
    config: Config,
    data: Vec<(u64, Vec<String>, f64)>,
    uses_gpu: bool,
    has_teacher: bool,
}

impl Team {
    /// `group` names a process group that is registered in this process. It must take tensors on the
    /// CPU as well as on the job's device. `None` unless `rank` is below `ranks`.
    pub fn new(group: &str, rank: usize, ranks: usize) -> Option<Self> {
        Some(Team {
            group: CString::new(group).ok()?,
            rank,
            ranks,
        })
        .filter(|_| rank < ranks)
    }

    /// Whether this is rank 0.
    pub fn leads(&self) -> bool {
        self.rank == 0
    }

    /// How many processes there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    pub(crate) fn part(&self) -> Part {
        Part::new(self.rank, self.ranks).expect("it was checked")
    }

    pub(crate) fn share(&self, tensors: &[Tensor], sharing: Sharing) -> Result<()> {
        self.share_within(tensors, sharing, None)
    }

    fn share_within(&self, tensors: &[Tensor], sharing: Sharing, patience: Option<Duration>) -> Result<()> {
        bridge::share(&self.group, tensors, sharing, BUCKET_BYTES, patience).map_err(|cause| {
            Error::LostRank {
                rank: self.rank,
                cause: gist(&cause.to_string()),
            }
        })
    }

    /// The leader's value, however long it takes to have one.
    pub(crate) fn leaders<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<T> {
        let mut bytes = serde_json::to_vec(own).expect("plain data");
        let length = [Tensor::f_from_slice(&[bytes.len() as i64])?];
        self.share_within(&length, Sharing::First, Some(SETTING_OUT))?;
        bytes.resize(length[0].f_int64_value(&[0])? as usize, 0);
        let text = [Tensor::f_from_slice(&bytes)?];
        self.share(&text, Sharing::First)?;
        serde_json::from_slice(&Vec::try_from(&text[0])?).map_err(|_| self.differs("version of Chessmarro"))
    }

    /// The leader's order. The others pass anything.
    pub(crate) fn order(&self, own: Order) -> Result<Order> {
        let numbers = [Tensor::f_from_slice(&match own {
            Order::Step(rate) => [0.0, rate],
            Order::Align => [1.0, 0.0],
            Order::Wait => [2.0, 0.0],
            Order::Stop => [3.0, 0.0],
        })?];
        self.share(&numbers, Sharing::First)?;
        Ok(match Vec::<f64>::try_from(&numbers[0])?[..] {
            [0.0, rate] => Order::Step(rate),
            [1.0, _] => Order::Align,
            [2.0, _] => Order::Wait,
            _ => Order::Stop,
        })
    }

    /// Returns when every rank has come here.
    pub(crate) fn wait_for_all(&self) -> Result<()> {
        self.share_within(&[Tensor::f_from_slice(&[0f32])?], Sharing::Sum, Some(SETTING_OUT))
    }

    fn differs(&self, what: &str) -> Error {
        Error::Team(format!(
            "rank {}'s {what} is not rank 0's; give every machine the same",
            self.rank
        ))
    }
}

/// Gloo's messages begin with a place in its source, and end with a page of advice.
fn gist(message: &str) -> String {
    let own = message.split_once("] ").map_or(message, |(_, own)| own);
    own.lines()
        .next()
        .and_then(|line| line.split(". ").next())
        .unwrap_or_default()
        .to_owned()
}

impl Job {
    /// The job with the leader's settings, which only its machine may have the run folder for.
    pub(crate) fn agreed(&self) -> Result<Job> {
        let Some(team) = &self.team else {
            return Ok(self.clone());
        };
        let mark = |dataset: &Dataset, weight| -> Result<_> {
            let some = dataset.sample(4)?.into_iter().map(|row| row.fen.to_string());
            Ok((dataset.positions(), some.collect(), weight))
        };
        let others = self
            .mixed_in
            .iter()
            .map(|(dataset, weight)| mark(dataset, *weight));
        let own = Terms {
            config: self.config.clone(),
            data: [mark(&self.dataset, 1.0)]
                .into_iter()
                .chain(others)
                .collect::<Result<_>>()?,
            uses_gpu: self.device.handle.is_cuda(),
            has_teacher: self.teacher.is_some(),
        };
        // Gradients in fp16 are scaled, so they could not be added to others.
        let precision = team.leaders(&self.device.precision)?;
        let leaders = team.leaders(&own)?;
        let differences = [
            (leaders.data != own.data, "data"),
            (leaders.uses_gpu != own.uses_gpu, "kind of device"),
            (leaders.has_teacher != own.has_teacher, "teacher"),
        ];
        if let Some((_, what)) = differences.into_iter().find(|&(differs, _)| differs) {
            return Err(team.differs(what));
        }
        if leaders.config.train.batch_size.get() < 2 * team.ranks {
            let least = 2 * team.ranks;
            return Err(Error::Team(format!(
                "the ranks share each batch; --set batch_size={least} or more"
            )));
        }
        let mut job = Job {
            config: leaders.config,
            ..self.clone()
        };
        job.device.precision = precision;
        Ok(job)
    }

    /// Whether this process writes the run folder.
    pub fn leads(&self) -> bool {
        self.team.as_ref().is_none_or(Team::leads)
    }

    pub(crate) fn ranks(&self) -> usize {
        self.team.as_ref().map_or(1, Team::ranks)
    }
}
