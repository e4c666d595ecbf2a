//! Divides a dataset and every batch in the same proportions, so that a rank need read only its own share.

use std::ops::Range;

use super::split::{Split, SplitGroup};

/// One of a series' shards: the places in each batch that it fills.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    pub number: usize,
    pub of: usize,
    pub batch_size: usize,
}

/// Training rows: each group, with those of its own that are meant.
pub(super) type Rows = Vec<(SplitGroup, Range<usize>)>;

impl Shard {
    pub fn places(self) -> Range<usize> {
        let edge = |number| self.batch_size * number / self.of;
        edge(self.number)..edge(self.number + 1)
    }

    /// How many of the series' first `positions` are this shard's.
    pub fn count_in(self, positions: u64) -> u64 {
        positions * self.places().len() as u64 / self.batch_size as u64
    }

    /// The shards' rows are disjoint, and together they are all. One that would get none of a tiny dataset gets all.
    pub fn rows_of(self, split: &Split) -> Rows {
        let whole = split
            .groups
            .iter()
            .map(|group| (group.clone(), 0..group.training));
        let edge =
            |place: usize| (split.training_positions() * place as u64 / self.batch_size as u64) as usize;
        let share = edge(self.places().start)..edge(self.places().end);
        if self.of == 1 || share.is_empty() {
            return whole.collect();
        }
        // Files are often sorted by date or rating, so a shard takes groups from all along one.
        let dealt = (0..self.of).flat_map(|first| whole.clone().skip(first).step_by(self.of));
        let mut passed = 0;
        let cut = |(group, rows): (SplitGroup, Range<usize>)| {
            let [start, end] = [share.start, share.end].map(|edge| edge.saturating_sub(passed).min(rows.end));
            passed += rows.end;
            (start < end).then_some((group, start..end))
        };
        dealt.filter_map(cut).collect()
    }
}
