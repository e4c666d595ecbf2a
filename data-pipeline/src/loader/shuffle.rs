//! The order in which training sees a dataset of any size, in fixed memory.
//!
//! An epoch is a series of windows. Each window takes one row group from every part of the
//! dataset, since files are often sorted by date or rating, and is shuffled in memory. The order
//! depends on the seed alone, so a run can resume from a count of positions.

use std::ops::Range;
use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::sample::{Sample, Wanted};
use super::shard::{Rows, Shard};
use super::split::{Side, Split, SplitGroup};
use crate::dataset::GROUP_ROWS;
use crate::error::Result;
use crate::parallel::map_ordered;

/// About a million rows, or 100 MB, and 160 MB with their context: some fifteen thousand games.
pub(super) const WINDOW_ROWS: usize = 16 * GROUP_ROWS;
pub(super) const MAX_WINDOW_ROWS: usize = 4 * WINDOW_ROWS;

/// Decoded rows, and the order to take them in.
pub(super) struct Window {
    pub groups: Arc<[Vec<Sample>]>,
    /// (group, row) pairs.
    pub order: Vec<(u32, u32)>,
}

/// A shard's windows without end, from `skip` of its positions on. The split must have training rows.
pub(super) fn windows(
    split: &Split,
    shard: Shard,
    seed: u64,
    mut skip: u64,
    window_rows: usize,
    wanted: Wanted,
) -> impl Iterator<Item = Result<Window>> + use<> {
    let rows = shard.rows_of(split);
    let per_epoch: usize = rows.iter().map(|(_, range)| range.len()).sum();
    let first_epoch = skip / per_epoch as u64;
    skip %= per_epoch as u64;
    // All the shards' windows together hold what a single one would.
    let count = per_epoch.div_ceil((window_rows / shard.of).max(GROUP_ROWS));
    // Rows that fit one window are decoded once, however many epochs they have.
    let fits = count == 1;
    let mut kept = None;
    let seed = seed ^ (shard.number as u64) << 48;
    let plans = (first_epoch..).flat_map(move |epoch| plan_epoch(&rows, count, seed, epoch));
    plans.filter_map(move |mut plan| {
        if skip >= plan.rows {
            skip -= plan.rows;
            return None;
        }
        let skipped = std::mem::take(&mut skip) as usize;
        let decoded = map_ordered(plan.groups, move |(group, rows)| decode(&group, rows, wanted));
        let groups: Arc<[_]> = match kept.clone().map_or_else(|| decoded.collect(), Ok) {
            Ok(groups) => groups,
            Err(error) => return Some(Err(error)),
        };
        kept = fits.then(|| groups.clone());
        let mut order = Vec::with_capacity(plan.rows as usize);
        for (group, samples) in (0..).zip(groups.iter()) {
            order.extend((0..samples.len() as u32).map(|row| (group, row)));
        }
        order.shuffle(&mut plan.rng);
        order.drain(..skipped.min(order.len()));
        Some(Ok(Window { groups, order }))
    })
}

struct Plan {
    groups: Rows,
    rows: u64,
    rng: Pcg64Mcg,
}

fn plan_epoch(rows: &Rows, count: usize, seed: u64, epoch: u64) -> Vec<Plan> {
    let mut rng = Pcg64Mcg::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(&epoch.to_le_bytes(), seed));
    let mut plans: Vec<_> = (0..count)
        .map(|_| Plan {
            groups: Vec::new(),
            rows: 0,
            rng: Pcg64Mcg::from_rng(&mut rng),
        })
        .collect();
    for neighbours in rows.chunks(count) {
        plans.shuffle(&mut rng);
        for (plan, (group, range)) in plans.iter_mut().zip(neighbours) {
            plan.groups.push((group.clone(), range.clone()));
            plan.rows += range.len() as u64;
        }
    }
    plans
}

fn decode(group: &SplitGroup, rows: Range<usize>, wanted: Wanted) -> Result<Vec<Sample>> {
    let mut samples = Vec::with_capacity(rows.len());
    let mut passed = 0;
    group.scan(&wanted.columns(), |side, columns, i| {
        if side == Side::Training {
            if rows.contains(&passed) {
                samples.push(Sample::read(columns, i, wanted)?);
            }
            passed += 1;
        }
        Ok(())
    })?;
    Ok(samples)
}
