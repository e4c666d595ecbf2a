//! The engine and its task.

use std::fmt;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::error::Error;

/// How much to search each position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    Nodes(NonZeroU64),
    Depth(NonZeroU8),
    Time(Duration),
}

/// One of several parts of a job, written `2/4`. Equal positions are in the same part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    of: NonZeroU32,
}

impl Shard {
    /// The whole job.
    pub const WHOLE: Shard = Shard {
        number: 1,
        of: NonZeroU32::MIN,
    };

    pub(super) fn has(self, key: u128) -> bool {
        (key >> 64) as u32 % self.of == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(number, of)| {
            Some(Shard {
                number: number.trim().parse().ok()?,
                of: of.trim().parse().ok()?,
            })
        });
        parsed
            .filter(|shard| (1..=shard.of.get()).contains(&shard.number))
            .ok_or("write it as i/n, with i from 1 to n, such as 2/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

#[derive(Clone, Debug)]
pub struct LabelOptions {
    /// The engine's program.
    pub engine: PathBuf,
    /// What it is started with.
    pub arguments: Vec<std::ffi::OsString>,
    pub budget: Budget,
    /// How many of the best moves to score. More than one gives a soft target.
    pub multipv: NonZeroU8,
    /// UCI options, as names and values.
    pub settings: Vec<(String, String)>,
    /// How many engines run at once; one for each thread of rayon's pool by default.
    pub engines: usize,
    /// The part of the job to do.
    pub shard: Shard,
    /// When a search counts as hung; by default far more than the budget should take.
    pub timeout: Option<Duration>,
    /// Whether an engine with no MultiPV option is refused, where `multipv` is above 1.
    pub(super) needs_multipv: bool,
}

impl LabelOptions {
    /// The whole job, with one move for each position.
    pub fn new(engine: PathBuf, budget: Budget) -> Self {
        LabelOptions {
            engine,
            arguments: Vec::new(),
            budget,
            multipv: NonZeroU8::MIN,
            settings: Vec::new(),
            engines: rayon::current_num_threads(),
            shard: Shard::WHOLE,
            timeout: None,
            needs_multipv: true,
        }
    }

    pub(super) fn keeps_failing(&self, last_problem: &str) -> Error {
        Error::Engine {
            program: self.engine.clone(),
            problem: format!("it keeps failing; last, {last_problem}"),
        }
    }
}
