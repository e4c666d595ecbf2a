//! Several datasets drawn from in fixed proportions.

use std::num::NonZeroUsize;

use super::part::Part;
use super::shuffle::{MAX_WINDOW_ROWS, WINDOW_ROWS};
use super::split::Split;

/// What a loader draws from.
#[derive(Clone, Debug)]
pub struct Mix {
    /// Each dataset, with a weight above 0. Its share of every batch is its share of the weights.
    pub sources: Vec<(Split, f64)>,
    /// Swap left and right in half of the positions that have no castling right.
    pub mirror: bool,
    /// Whether batches get what the rows know beyond the planes and the rating. It takes time and memory.
    pub reads_context: bool,
    /// Whether they get the opponent's replies.
    pub reads_replies: bool,
    /// The share that a stored teacher gives of a target that the row has too. `None` leaves its answers unread.
    pub teacher_share: Option<f32>,
    /// The share of positions in which each part of that is made unknown, and likewise all of it together.
    pub context_dropout: f64,
    /// Whether the next million rows are decoded while these are in use. That holds twice the memory, and saves
    /// time only if the step leaves the cores free, as on a GPU.
    pub decodes_ahead: bool,
    /// The part of each batch to make.
    pub part: Part,
    /// Each dataset is cut into so many shards, which are shuffled apart and each fill their share of every
    /// batch. It is part of what decides the series. If it is a multiple of the number of parts, a part is whole
    /// shards, and its loader reads no others.
    pub shards: NonZeroUsize,
    /// Rows are shuffled so many batches at a time, but no fewer than a million of each dataset and no more than four.
    /// That is part of what decides the series too.
    pub window_batches: usize,
}

impl Mix {
    /// These datasets, as they are.
    pub fn new(sources: Vec<(Split, f64)>) -> Self {
        Mix {
            sources,
            mirror: false,
            reads_context: false,
            reads_replies: false,
            teacher_share: None,
            context_dropout: 0.0,
            decodes_ahead: true,
            part: Part::WHOLE,
            shards: NonZeroUsize::MIN,
            window_batches: 0,
        }
    }

    /// A shard for each part, unless the first dataset is so small that it is decoded only once anyway.
    pub fn usual_shards(&self) -> NonZeroUsize {
        let is_large = |(split, _): &(Split, f64)| split.training_positions() > WINDOW_ROWS as u64;
        let parts = NonZeroUsize::new(self.part.of).filter(|_| self.sources.first().is_some_and(is_large));
        parts.unwrap_or(NonZeroUsize::MIN)
    }

    /// For the source of this weight.
    pub(super) fn window_rows(&self, weight: f64, batch_size: usize) -> usize {
        let share = weight / self.weights().iter().sum::<f64>();
        ((share * (self.window_batches * batch_size) as f64) as usize).clamp(WINDOW_ROWS, MAX_WINDOW_ROWS)
    }

    pub(super) fn weights(&self) -> Vec<f64> {
        self.sources.iter().map(|&(_, weight)| weight).collect()
    }
}

impl From<&Split> for Mix {
    fn from(split: &Split) -> Self {
        Mix::new(vec![(split.clone(), 1.0)])
    }
}

/// How many of the series' first `positions` come from each source. Each takes its share of what
/// the earlier ones leave, so no count ever falls as the series grows.
pub(super) fn drawn(weights: &[f64], mut positions: u64) -> Vec<u64> {
    let take = |source: usize| {
        let share = weights[source] / weights[source..].iter().sum::<f64>();
        let taken = (u128::from(positions) * (share * 2f64.powi(32)) as u128).div_ceil(1 << 32) as u64;
        positions -= taken;
        taken
    };
    (0..weights.len()).map(take).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_position_adds_one_to_one_source() {
        let weights = [0.3, 7.0, 1.0, 0.001];
        for positions in (0..3_000).chain(1 << 40..(1 << 40) + 3_000) {
            let before = drawn(&weights, positions);
            let after = drawn(&weights, positions + 1);
            assert!(before.iter().zip(&after).all(|(before, after)| before <= after));
            assert_eq!(after.iter().sum::<u64>(), positions + 1);
        }
        assert_eq!(drawn(&[3.0, 1.0], 400), [300, 100]);
    }
}
