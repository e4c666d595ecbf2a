//! The transposition table.

use shakmaty::Move;

use super::scores::MIN_MATE;

/// A move in fifteen bits. No move is 0.
#[inline]
pub(super) fn packed(played: Move) -> u16 {
    let from = played.from().map_or(0, u16::from);
    from | u16::from(played.to()) << 6 | played.promotion().map_or(0, |role| role as u16) << 12
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Bound {
    #[default]
    Exact,
    AtLeast,
    AtMost,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub key: u64,
    pub score: i32,
    pub best: u16,
    pub depth: u8,
    pub bound: Bound,
}

impl Entry {
    /// Whether it shows on which side of `beta` the true score lies.
    #[inline]
    pub fn decides(self, beta: i32) -> bool {
        let useless = if self.score >= beta {
            Bound::AtMost
        } else {
            Bound::AtLeast
        };
        self.bound != useless
    }
}

pub(super) struct Table {
    entries: Box<[Entry]>,
    /// Changing it empties the table at no cost.
    salt: u64,
}

/// Mates are stored as plies from their own position, and searched as plies from the root.
fn shifted(score: i32, plies: i32) -> i32 {
    if score.abs() >= MIN_MATE {
        score + score.signum() * plies
    } else {
        score
    }
}

impl Table {
    pub fn new(megabytes: usize) -> Self {
        Table {
            entries: vec![Entry::default(); ((megabytes << 20) / size_of::<Entry>()).max(1)].into(),
            salt: 1,
        }
    }

    pub fn clear(&mut self) {
        self.salt = self.salt.wrapping_add(0x9e37_79b9_7f4a_7c15);
    }

    fn place(&self, key: u64) -> usize {
        ((u128::from(key) * self.entries.len() as u128) >> 64) as usize
    }

    #[inline]
    pub fn get(&self, key: u64, ply: usize) -> Option<Entry> {
        let entry = self.entries[self.place(key)];
        (entry.key == key ^ self.salt).then_some(Entry {
            score: shifted(entry.score, -(ply as i32)),
            ..entry
        })
    }

    pub fn put(&mut self, entry: Entry, ply: usize) {
        self.entries[self.place(entry.key)] = Entry {
            key: entry.key ^ self.salt,
            score: shifted(entry.score, ply as i32),
            ..entry
        };
    }
}
