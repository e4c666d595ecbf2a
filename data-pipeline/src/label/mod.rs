//! Adds a UCI engine's moves and values to a dataset.
//!
//! One pass sends each new position to a pool of engines and keeps their answers in a journal; a
//! second writes the rows. The journal is what a killed job resumes from, and what makes equal
//! positions cost one search.

mod analysis;
mod analyst;
mod engine;
mod info;
mod journal;
mod pool;
mod session;

use std::collections::HashSet;
use std::fmt;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, Instant};

pub(crate) use analysis::Analysis;
pub use analyst::{Analyst, Verdict};
pub use info::Variation;
pub(crate) use info::analysis_of;
use journal::Journal;
use pool::Pool;
use serde::Serialize;
pub use session::{Failure, Session};
use xxhash_rust::xxh3::xxh3_128;

use crate::atomic::IfExists;
use crate::error::{Error, Result};
use crate::output::{Format, Writer};
use crate::{Dataset, Progress, Row};

/// The journal reaches the disk this often, so a kill loses no more than this much work.
const SAVE_EVERY: Duration = Duration::from_secs(1);
const POLL_EVERY: Duration = Duration::from_millis(50);
/// An engine that fails on this many positions running is broken, not unlucky.
const MOST_FAILURES_RUNNING: u32 = 4;
const EXAMPLES: usize = 5;

/// How much to search each position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

    fn has(self, key: u128) -> bool {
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

/// The engine and its task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The engine's program.
    pub engine: PathBuf,
    /// What it is started with.
    pub arguments: Vec<std::ffi::OsString>,
    /// How much to search each position.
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
    needs_multipv: bool,
}

impl Options {
    /// The whole job, with one move for each position.
    pub fn new(engine: PathBuf, budget: Budget) -> Self {
        Options {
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

    fn keeps_failing(&self, last_problem: &str) -> Error {
        Error::Engine {
            engine: self.engine.clone(),
            problem: format!("it keeps failing; last, {last_problem}"),
        }
    }
}

/// The counts of a finished job.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Rows written.
    pub positions: u64,
    /// Searches made by this run.
    pub searched: u64,
    /// Searches found in the journal of an earlier run.
    pub resumed: u64,
    /// Rows that were left as they were, because the engine gave no usable answer.
    pub failed: u64,
    /// The first few positions on which it failed, and how.
    pub failures: Vec<String>,
    /// Engines started again after a crash or a hang.
    pub restarts: u64,
    /// The share of the searching pass for which the engines had a position to search.
    pub busy: f64,
    /// The name that the engine gives.
    pub engine: String,
}

fn key_of(row: &Row) -> u128 {
    xxh3_128(row.fen.position_key().as_bytes())
}

/// Writes the dataset's rows to `output` with the engine's move and value in place of their own.
///
/// # Errors
/// When the engine cannot be started or keeps failing, or when `progress` breaks. The searches
/// made so far stay in a hidden file beside `output`, and the same call goes on from them.
pub fn label(
    dataset: &Dataset,
    output: &Path,
    if_exists: IfExists,
    options: &Options,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Report> {
    let mut writer = Writer::create(output, Format::of(output)?, if_exists)?;
    let pool = Pool::start(options)?;
    let task = format!(
        "{}, {:?}, multipv {}, {:?}",
        pool.engine_name(),
        options.budget,
        options.multipv,
        options.settings
    );
    let journal = Journal::open(output, &task, if_exists)?;
    let report = Report {
        engine: pool.engine_name().to_owned(),
        resumed: journal.len()?,
        ..Report::default()
    };
    let mut job = Job {
        options,
        pool,
        journal,
        report,
        in_flight: HashSet::new(),
        failed: HashSet::new(),
        failures_running: 0,
        saved: Instant::now(),
        seen: 0,
        total: dataset.positions(),
        progress,
    };
    let searching = job.search(dataset);
    let Job {
        pool,
        mut journal,
        mut report,
        progress,
        total,
        ..
    } = job;
    drop(pool);
    journal.save()?;
    if searching.is_err() && journal.len()? == 0 {
        return journal.remove().and(searching.map(|()| report));
    }
    searching?;

    for rows in dataset.rows() {
        let mut rows = rows?;
        rows.retain(|row| options.shard.has(key_of(row)));
        for row in &mut rows {
            match journal.get(key_of(row))? {
                Some(analysis) => analysis.apply(row),
                None => report.failed += 1,
            }
        }
        report.positions += rows.len() as u64;
        writer.write(rows)?;
        if progress(Progress::new(report.searched, total, total)).is_break() {
            return Err(Error::Cancelled);
        }
    }
    if report.positions == report.failed {
        journal.remove()?;
        return Err(match report.failures.pop() {
            Some(problem) => Error::Engine {
                engine: options.engine.clone(),
                problem,
            },
            None => Error::NoPositions(format!("shard {} of this dataset is empty", options.shard)),
        });
    }
    writer.finish()?;
    journal.remove()?;
    Ok(report)
}

/// The searching pass.
struct Job<'a> {
    options: &'a Options,
    pool: Pool,
    journal: Journal,
    report: Report,
    in_flight: HashSet<u128>,
    failed: HashSet<u128>,
    failures_running: u32,
    saved: Instant,
    /// Rows looked at, and all of them.
    seen: u64,
    total: u64,
    progress: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
}

impl Job<'_> {
    fn search(&mut self, dataset: &Dataset) -> Result<()> {
        /// Enough waiting positions to cover a slow write of the journal.
        const QUEUED_PER_ENGINE: usize = 512;
        let clock = Instant::now();
        for rows in dataset.rows() {
            for row in rows? {
                let key = key_of(&row);
                self.seen += 1;
                if self.options.shard.has(key)
                    && !self.in_flight.contains(&key)
                    && !self.failed.contains(&key)
                    && self.journal.get(key)?.is_none()
                {
                    self.in_flight.insert(key);
                    self.pool.submit(key, row.fen);
                    self.wait_until(QUEUED_PER_ENGINE * self.options.engines)?;
                }
            }
            self.collect()?;
        }
        self.wait_until(0)?;
        self.report.busy =
            (self.report.busy / clock.elapsed().as_secs_f64() / self.options.engines as f64).min(1.0);
        Ok(())
    }

    /// Sleeps between looks: waking for each answer would take a core from an engine each time.
    fn wait_until(&mut self, most_in_flight: usize) -> Result<()> {
        while self.in_flight.len() > most_in_flight {
            std::thread::sleep(POLL_EVERY);
            self.collect()?;
        }
        Ok(())
    }

    fn collect(&mut self) -> Result<()> {
        while let Some(answer) = self.pool.answer() {
            self.in_flight.remove(&answer.key);
            self.report.restarts += answer.restarts;
            self.report.busy += answer.searching.as_secs_f64();
            match answer.analysis {
                Ok(analysis) => {
                    self.journal.put(answer.key, &analysis)?;
                    self.report.searched += 1;
                    self.failures_running = 0;
                }
                Err(problem) if self.failures_running + 1 >= MOST_FAILURES_RUNNING => {
                    return Err(self.options.keeps_failing(&problem));
                }
                Err(problem) => {
                    self.failed.insert(answer.key);
                    self.failures_running += 1;
                    self.report
                        .failures
                        .extend((self.report.failures.len() < EXAMPLES).then_some(problem));
                }
            }
        }
        if self.saved.elapsed() >= SAVE_EVERY {
            self.journal.save()?;
            self.saved = Instant::now();
        }
        let progress = Progress::new(
            self.report.searched,
            self.seen - self.in_flight.len() as u64,
            self.total,
        );
        if (self.progress)(progress).is_break() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}
