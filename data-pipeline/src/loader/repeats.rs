//! Finds the rows that repeat held-out positions, as when one game comes from two sources.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

use chessmarro_chess::{FenText, Phase};
use xxhash_rust::xxh3::xxh3_64;

/// Different games share their first moves.
const OPENING_PLIES: u32 = 20;
/// Different games share a line of theory or a bare ending now and then, but hardly for so many plies.
const MIN_PLIES_OF_A_COPY: usize = 8;

/// The [`position_hash`]es of some positions.
pub type Positions = HashSet<u64, BuildHasherDefault<AlreadyHashed>>;

#[derive(Default)]
pub struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64(bytes);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}

/// Of the board and the side to move. Some sources leave a FEN's other fields out.
pub fn position_hash(fen: &[u8]) -> u64 {
    let board = memchr::memchr(b' ', fen).unwrap_or(fen.len());
    xxh3_64(&fen[..fen.len().min(board + 2)])
}

/// Whether different games are expected to share it.
pub fn is_opening(fen: &FenText) -> bool {
    let mut ranks = fen.as_str().split('/');
    let [black, white] = [ranks.nth(1), ranks.nth(4)].map(Option::unwrap_or_default);
    let pawns_at_home = black.matches('p').count() + white.matches('P').count();
    match fen.ply() {
        // Also a FEN that came with no move number.
        0 | 1 => fen.phase() == Phase::Opening,
        2..OPENING_PLIES => true,
        // Pieces that go to and fro can bring the first position back.
        _ => pawns_at_home >= 14,
    }
}

/// The places of the repeats, and of all the rows of a game that is a copy. Each row is its game, and whether it repeats.
pub fn with_their_games(rows: &[(Option<i64>, bool)]) -> Vec<usize> {
    let mut places = Vec::new();
    let mut first = 0;
    for game in rows.chunk_by(|a, b| a.0.is_some() && a.0 == b.0) {
        let repeats = game.iter().filter(|(_, repeats)| *repeats).count();
        let past_opening = game.len().saturating_sub(OPENING_PLIES as usize);
        let is_copy = repeats >= past_opening.div_ceil(2).clamp(1, MIN_PLIES_OF_A_COPY);
        places.extend((first..first + game.len()).filter(|&place| is_copy || rows[place].1));
        first += game.len();
    }
    places
}
