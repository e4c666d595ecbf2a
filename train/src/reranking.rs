//! Fits a trained network's re-ranker, which `--lookahead` uses.

use std::time::Instant;

use chessmarro_data::Row;
use chessmarro_data::loader::{Batch, Split};
use chessmarro_engine::lookahead::{Example, Reranker, Scout};
use chessmarro_model::Model;
use chessmarro_network::Evaluate;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::config::TrainConfig;
use crate::error::Result;
use crate::frozen::Frozen;
use crate::job::Job;

/// With fewer positions, or less time, the re-ranker that it starts from does as well.
const MIN_POSITIONS: usize = 4_000;
const MIN_SECONDS: f64 = 2.0;
const MAX_POSITIONS: usize = 100_000;
/// A position takes about as long as training `small` on so many.
const COST: f64 = 2.0;
/// Of its time. The rest is for the fitting itself.
const SEARCHING_SHARE: f64 = 0.85;
const AT_ONCE: usize = 512;
const PASSES: usize = 2;
const RATE: f32 = 0.001;

/// What a timed run sets aside for it.
pub(crate) fn seconds(config: &TrainConfig) -> f64 {
    let seconds = config.seconds * config.lookahead_share;
    if seconds >= MIN_SECONDS { seconds } else { 0.0 }
}

/// `None` if the run, which has trained on so many positions, is too short to pay for one.
pub(crate) fn fitted(model: &Model, job: &Job, split: &Split, trained: u64) -> Result<Option<Reranker>> {
    let clock = Instant::now();
    let config = &job.config.train;
    let is_timed = config.seconds > 0.0;
    let wanted = ((trained as f64 * config.lookahead_share / COST) as usize).min(MAX_POSITIONS);
    if wanted < MIN_POSITIONS || is_timed && seconds(config) == 0.0 {
        return Ok(None);
    }
    let mut rows = split.training_rows(wanted)?;
    rows.retain(|row| row.played.is_some());
    if rows.len() < MIN_POSITIONS / 2 {
        return Ok(None);
    }
    rows.shuffle(&mut Pcg64Mcg::seed_from_u64(config.seed));
    let has_time = || !is_timed || clock.elapsed().as_secs_f64() < SEARCHING_SHARE * seconds(config);
    let examples = examples(model, job, &rows, has_time)?;
    Ok(Some(model.lookahead().reranker.fitted(&examples, PASSES, RATE)))
}

/// What the model's re-ranker can learn from some rows, which all have a move, for as long as it `has_time`. The
/// model runs on the job's device.
pub fn examples(model: &Model, job: &Job, rows: &[Row], has_time: impl Fn() -> bool) -> Result<Vec<Example>> {
    let network = Frozen::rounded(model, job)?;
    let mut examples = Vec::new();
    for rows in rows.chunks(AT_ONCE).take_while(|_| has_time()) {
        examples.extend(examples_of(model, &network, rows)?);
    }
    Ok(examples)
}

fn examples_of(model: &Model, network: &Frozen, rows: &[Row]) -> Result<Vec<Example>> {
    let batch = Batch::of_rows(rows)?;
    let tells_ratings = model.is_rating_aware();
    let observations = batch.observations().into_iter();
    let observations: Vec<_> = observations
        .map(|observation| observation.telling_ratings(tells_ratings))
        .collect();
    let evaluations = network.evaluations(&observations)?;
    let assumed_rating = model.graph().rating();
    let places = (0..rows.len()).into_par_iter().with_min_len(16);
    let examples = places.map_init(Scout::default, |scout, i| {
        let (_, target) = batch.answers(i, &rows[i]);
        Example::new(scout, &observations[i], assumed_rating, &evaluations[i], &target)
    });
    Ok(examples.collect())
}
