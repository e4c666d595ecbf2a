//! Stores networks' answers beside a dataset's own moves and values.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use chessmarro_chess::Observation;
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::{Dataset, Row, Teaching};
use chessmarro_infer::{Blend, Prediction};
use chessmarro_io::journal::KeyedJournal;
use chessmarro_io::{IfExists, OnProgress, Progress};
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Chess;
use xxhash_rust::xxh3::Xxh3Default;

use super::job::{key_of, open_journal};
use super::options::Shard;
use crate::error::{Error, Result};

/// Who teaches, and which rows.
pub struct Teachers {
    pub blend: Blend,
    /// Tells these networks, as they are set up, from any others.
    pub identity: String,
    /// What the dataset is to say of them.
    pub credits: Vec<String>,
    pub shard: Shard,
}

/// The counts of a finished job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TeachReport {
    /// Rows written.
    pub positions: u64,
    /// Those whose answers were in the journal of an earlier run.
    pub resumed: u64,
    /// Of each network's logits, in the blend.
    pub weights: Vec<f32>,
}

/// Writes the dataset's rows to `output`, each with the teachers' answer to it in its context.
///
/// # Errors
/// When a network fails, or `progress` breaks. The answers so far stay in a hidden file beside `output`, and the
/// same call goes on from them.
pub fn teach(
    dataset: &Dataset,
    output: &Path,
    if_exists: IfExists,
    teachers: &Teachers,
    progress: &mut OnProgress,
) -> Result<TeachReport> {
    let Teachers { blend, shard, .. } = teachers;
    let format = Format::of(output)?;
    if format == Format::Epd {
        return Err(Error::NoRoomForTeachers(output.to_owned()));
    }
    if !blend.has_policy() && !blend.has_value() {
        return Err(Error::NothingToTeach);
    }
    let mut writer = Writer::create(output, format, if_exists)?;
    let mut report = TeachReport {
        weights: blend.weights(),
        ..TeachReport::default()
    };
    let settings = format!("{}, weights {:?}", teachers.identity, report.weights);
    let mut journal = open_journal(output, &settings, if_exists)?;
    let mut seen = 0;
    for batch in Prediction::batches(dataset) {
        let (rows, positions) = batch?;
        seen += rows.len() as u64;
        let of_shard = rows
            .into_iter()
            .zip(positions)
            .filter(|(row, _)| shard.has(key_of(row)));
        let (mut rows, positions): (Vec<_>, Vec<_>) = of_shard.unzip();
        let observations: Vec<_> = (rows.par_iter().zip(&positions))
            .map(|(row, position)| row.observation(position))
            .collect();
        let key = batch_key(&rows);
        let teachings = match saved(&journal, key)? {
            Some(teachings) => {
                report.resumed += rows.len() as u64;
                teachings
            }
            None => {
                let teachings = answers(blend, &observations, &positions)?;
                save(&mut journal, key, &teachings)?;
                teachings
            }
        };
        for (row, teaching) in rows.iter_mut().zip(teachings) {
            row.details_mut().teaching = teaching;
        }
        report.positions += rows.len() as u64;
        writer.write(rows)?;
        let answered = report.positions - report.resumed;
        Error::unless_continued(progress(Progress::new(answered, seen, dataset.positions())))?;
    }
    if report.positions == 0 {
        journal.remove()?;
        return Err(Error::EmptyShard(shard.to_string()));
    }
    let mut notes = dataset.notes().clone();
    notes.teachers.extend(teachers.credits.iter().cloned());
    writer.note(&notes);
    writer.finish()?;
    journal.remove()?;
    Ok(report)
}

fn answers(blend: &Blend, observations: &[Observation], positions: &[Chess]) -> Result<Vec<Teaching>> {
    let evaluations = blend.evaluations(observations)?;
    let (has_policy, has_value) = (blend.has_policy(), blend.has_value());
    let teachings = positions
        .par_iter()
        .zip(&evaluations)
        .map(|(position, evaluation)| {
            let Prediction { policy, value } = Prediction::of(position, evaluation, has_value);
            Teaching::new(if has_policy { &policy } else { &[] }, value)
        });
    Ok(teachings.collect())
}

/// The hash of all that the networks are told.
fn batch_key(rows: &[Row]) -> u128 {
    let mut hasher = Xxh3Default::new();
    for row in rows {
        let context = &row.context;
        let told = (
            row.rating,
            context.opponent_rating,
            context.clock,
            context.time_control,
            context.is_best_play,
        );
        hasher.update(format!("{} {} {told:?}", row.fen, context.history).as_bytes());
    }
    hasher.digest128()
}

/// A position's answer in the journal: its policy's bytes, and its value.
type Record = (Vec<u8>, Option<f32>);

fn save(journal: &mut KeyedJournal, key: u128, teachings: &[Teaching]) -> Result<()> {
    let records: Vec<Record> = teachings
        .iter()
        .map(|teaching| (teaching.policy_bytes(), teaching.value))
        .collect();
    journal.put(
        key,
        &BASE64_STANDARD.encode(postcard::to_stdvec(&records).expect("plain data")),
    )?;
    Ok(journal.save()?)
}

/// A record that cannot be read is made again.
fn saved(journal: &KeyedJournal, key: u128) -> Result<Option<Vec<Teaching>>> {
    let teaching = |(bytes, value): Record| {
        let policy = Teaching::moves_in(&bytes).collect::<Option<_>>()?;
        Some(Teaching { policy, value })
    };
    let read = |text: String| {
        let records: Vec<Record> = postcard::from_bytes(&BASE64_STANDARD.decode(text).ok()?).ok()?;
        records.into_iter().map(teaching).collect()
    };
    Ok(journal.get(key)?.and_then(read))
}
