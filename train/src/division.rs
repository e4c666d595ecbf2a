//! Divides a job's data into what is trained on and what is held out.

use chessmarro_data::loader::repeats::{Positions, is_opening, position_hash};
use chessmarro_data::loader::{HeldOut, Split, SplitOptions};
use chessmarro_data::{Dataset, FOLDS, Row};
use chessmarro_model::Provenance;

use crate::error::{Error, Result};
use crate::job::Job;

/// What a model's training held out, if its file says.
pub fn held_out_of(provenance: &Provenance) -> Option<HeldOut> {
    Some(HeldOut {
        folds: provenance.held_out_folds.clone()?,
        from_date: provenance.held_out_from,
    })
}

/// What the user has said to hold out, if they have.
pub(crate) fn chosen_held_out(job: &Job) -> Option<HeldOut> {
    let config = &job.config.train;
    if config.train_on_all || job.validation.is_some() {
        return Some(HeldOut::default());
    }
    let folds = (config.held_out_share * f64::from(FOLDS)).round().max(1.0) as u8;
    (config.held_out_share > 0.0).then(|| HeldOut::of_folds(0..folds))
}

/// The user's own validation data, as a source that is held out whole.
pub(crate) fn validation_source(job: &Job) -> Option<(&Dataset, HeldOut)> {
    Some((job.validation.as_ref()?, HeldOut::of_folds(0..FOLDS)))
}

/// What the job holds out, unless there is a reason for something else.
pub(crate) fn usual_held_out(job: &Job) -> Result<HeldOut> {
    if let Some(chosen) = chosen_held_out(job) {
        return Ok(chosen);
    }
    if job.has_earlier_split {
        return Ok(HeldOut::lowest_fold(&job.dataset)?);
    }
    Ok(HeldOut::usual(
        &job.dataset,
        &job.datasets().skip(1).collect::<Vec<_>>(),
    )?)
}

/// A split for each of the job's datasets, which all hold out the same, and then one for `replay`.
pub(crate) fn divide(job: &Job, held_out: HeldOut, replay: Option<&Dataset>) -> Result<Vec<Split>> {
    let mut sources: Vec<_> = job
        .datasets()
        .map(|dataset| (dataset, held_out.clone()))
        .collect();
    if let Some(replay) = replay {
        sources.push((replay, HeldOut::usual(replay, &[])?));
    }
    if job.has_earlier_split {
        for (dataset, held_out) in &mut sources[1..] {
            *held_out = HeldOut::lowest_fold(dataset)?;
        }
    }
    let options = SplitOptions {
        has_teacher: job.is_taught()? && !job.has_earlier_split,
        keeps_repeats: job.has_earlier_split,
    };
    let trained = sources.len();
    sources.extend(validation_source(job));
    let splits = Split::together(&sources, options)?;
    Ok(splits
        .into_iter()
        .take(trained)
        .map(Split::checked)
        .collect::<Result<_, _>>()?)
}

/// At most `max` rows of one of the splits, to score on. Positions that have been trained on all the same are left
/// out: by a recipe's earlier stages, or by a run that an earlier release began.
pub(crate) fn validation_rows(job: &Job, splits: &[Split], source: usize, max: usize) -> Result<Vec<Row>> {
    let mut rows = match validation_source(job).filter(|_| source == 0) {
        Some((dataset, all)) => {
            Split::holding(dataset, all, SplitOptions::default())?.validation_rows(max)?
        }
        None => splits[source].validation_rows(max)?,
    };
    if rows.is_empty() && source == 0 && job.validation.is_some() {
        return Err(Error::NothingToValidateOn);
    }
    let trained = if job.has_earlier_split {
        splits
    } else {
        &job.trained_before
    };
    let hash = |row: &Row| position_hash(row.fen.as_bytes());
    let mut unseen: Positions = rows.iter().map(hash).collect();
    for hashes in trained.iter().flat_map(Split::trained_positions) {
        for trained in hashes? {
            unseen.remove(&trained);
        }
    }
    rows.retain(|row| is_opening(&row.fen) || unseen.contains(&hash(row)));
    Ok(rows)
}
