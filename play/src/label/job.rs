//! The two passes of `label`.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use chessmarro_data::Dataset;
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::{Analysis, Row};
use chessmarro_io::IfExists;
use chessmarro_io::journal::{JournalError, KeyedJournal};
use chessmarro_io::{OnProgress, Progress, hidden_beside};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

use super::options::LabelOptions;
use super::pool::{MAX_FAILURES_IN_A_ROW, POLL_EVERY, Pool};
use crate::error::{Error, Result};

/// The journal reaches the disk this often, so a kill loses no more than this much work.
const SAVE_EVERY: Duration = Duration::from_secs(1);
const EXAMPLES: usize = 5;

/// The counts of a finished job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct LabelReport {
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

pub(super) fn key_of(row: &Row) -> u128 {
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
    options: &LabelOptions,
    progress: &mut OnProgress,
) -> Result<LabelReport> {
    let mut writer = Writer::create(output, Format::of(output)?, if_exists)?;
    let pool = Pool::start(options)?;
    // This text is stored and compared, so any change to it stops unfinished runs from going on.
    let settings = format!(
        "{}, {:?}, multipv {}, {:?}",
        pool.engine_name(),
        options.budget,
        options.multipv,
        options.settings
    );
    let journal = open_journal(output, &settings, if_exists)?;
    let report = LabelReport {
        engine: pool.engine_name().to_owned(),
        resumed: journal.count()?,
        ..LabelReport::default()
    };
    let mut job = Job {
        options,
        pool,
        journal,
        report,
        in_flight: HashSet::new(),
        failed: HashSet::new(),
        failures_in_a_row: 0,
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
    if searching.is_err() && journal.count()? == 0 {
        journal.remove()?;
        return searching.map(|()| report);
    }
    searching?;

    for rows in dataset.rows() {
        let mut rows = rows?;
        rows.retain(|row| options.shard.has(key_of(row)));
        for row in &mut rows {
            match saved_analysis(&journal, key_of(row))? {
                Some(analysis) => analysis.apply(row),
                None => report.failed += 1,
            }
        }
        report.positions += rows.len() as u64;
        writer.write(rows)?;
        Error::unless_continued(progress(Progress::new(report.searched, total, total)))?;
    }
    if report.positions == report.failed {
        journal.remove()?;
        return Err(match report.failures.pop() {
            Some(problem) => Error::Engine {
                program: options.engine.clone(),
                problem,
            },
            None => Error::EmptyShard(options.shard.to_string()),
        });
    }
    writer.note(dataset.notes());
    writer.finish()?;
    journal.remove()?;
    Ok(report)
}

/// The answers so far, in a hidden file beside the output.
pub(super) fn open_journal(output: &Path, settings: &str, if_exists: IfExists) -> Result<KeyedJournal> {
    let path = hidden_beside(output, ".journal");
    KeyedJournal::open(&path, output, settings, if_exists).map_err(|error| match error {
        JournalError::OtherSettings { difference, .. } => Error::OtherLabelSettings {
            path: output.to_owned(),
            difference,
        },
        other => other.into(),
    })
}

fn saved_analysis(journal: &KeyedJournal, key: u128) -> Result<Option<Analysis>> {
    Ok(journal.get(key)?.and_then(|text| Analysis::from_text(&text)))
}

/// The searching pass.
struct Job<'a> {
    options: &'a LabelOptions,
    pool: Pool,
    journal: KeyedJournal,
    report: LabelReport,
    in_flight: HashSet<u128>,
    failed: HashSet<u128>,
    failures_in_a_row: u32,
    saved: Instant,
    /// Rows looked at, and all of them.
    seen: u64,
    total: u64,
    progress: &'a mut OnProgress<'a>,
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
                if self.needs_search(key)? {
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

    fn needs_search(&self, key: u128) -> Result<bool> {
        let is_tried = self.in_flight.contains(&key) || self.failed.contains(&key);
        Ok(self.options.shard.has(key) && !is_tried && saved_analysis(&self.journal, key)?.is_none())
    }

    /// Sleeps between looks: waking for each answer would take a core from an engine each time.
    fn wait_until(&mut self, max_in_flight: usize) -> Result<()> {
        while self.in_flight.len() > max_in_flight {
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
                    self.journal.put(answer.key, &analysis.to_text())?;
                    self.report.searched += 1;
                    self.failures_in_a_row = 0;
                }
                Err(problem) if self.failures_in_a_row + 1 >= MAX_FAILURES_IN_A_ROW => {
                    return Err(self.options.keeps_failing(&problem));
                }
                Err(problem) => {
                    self.failed.insert(answer.key);
                    self.failures_in_a_row += 1;
                    if self.report.failures.len() < EXAMPLES {
                        self.report.failures.push(problem);
                    }
                }
            }
        }
        if self.saved.elapsed() >= SAVE_EVERY {
            self.journal.save()?;
            self.saved = Instant::now();
        }
        let done = self.seen - self.in_flight.len() as u64;
        let progress = Progress::new(self.report.searched, done, self.total);
        Error::unless_continued((self.progress)(progress))
    }
}
