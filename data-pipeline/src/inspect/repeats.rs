//! Counts repeated positions: exactly while they fit, and then from a sample chosen by hash, in
//! which each position has all of its rows or none. A group-by would have to hold every position.

use rustc_hash::FxHashMap;

use crate::loader::Side;

const MAX_POSITIONS: usize = 1_500_000;

#[derive(Default)]
pub(super) struct Repeats {
    /// By position: whether it is trained on, and its held-out rows.
    seen: FxHashMap<u64, (bool, u32)>,
    /// A position is in the sample if its hash ends in this many zero bits.
    halvings: u32,
}

impl Repeats {
    pub fn add(&mut self, key: u64, side: Side) {
        if key.trailing_zeros() < self.halvings {
            return;
        }
        let (is_trained_on, held_out) = self.seen.entry(key).or_default();
        *is_trained_on |= side == Side::Training;
        *held_out = held_out.saturating_add((side == Side::Validation).into());
        if self.seen.len() > MAX_POSITIONS {
            self.halvings += 1;
            self.seen.retain(|key, _| key.trailing_zeros() >= self.halvings);
        }
    }

    /// Duplicates, leaked rows, and whether they are estimates.
    pub fn totals(&self, rows: u64, held_out_rows: u64) -> (u64, u64, bool) {
        // A few openings hold most of the repeats, and a sample may miss them. So both figures are
        // scaled up from what is spread evenly: distinct positions, and held-out rows that are new.
        let sum = |trained_on: bool| {
            self.seen
                .values()
                .filter(|seen| seen.0 == trained_on)
                .map(|seen| u64::from(seen.1))
                .sum::<u64>()
        };
        let leaked = if self.halvings == 0 {
            sum(true)
        } else {
            held_out_rows.saturating_sub(sum(false) << self.halvings)
        };
        (
            rows.saturating_sub((self.seen.len() as u64) << self.halvings),
            leaked,
            self.halvings > 0,
        )
    }
}
