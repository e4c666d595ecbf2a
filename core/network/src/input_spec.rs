//! What a network reads of an observation.

use chessmarro_chess::encoding::PLANES;
use chessmarro_chess::{Observation, TOP_RATING};
use serde::{Deserialize, Serialize};

use crate::features::{InputSet, InputSets, lc0};

/// Room for the planes of any spec, in whole bytes for a square.
pub(crate) const MAX_PLANES: usize = 176;

/// What the learned part of a network takes, and so how it orders its logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputSpec {
    /// The first so many features. Logits are by from-square and to-square on the mover's board.
    Features(usize),
    /// Likewise, with the planes of some input sets after the features.
    InContext {
        features: usize,
        sets: InputSets,
        /// Whether best play is wanted wherever no rating is given.
        assumes_best_play: bool,
    },
    /// The 77 planes. Logits are by policy index.
    Planes {
        /// Whether Black's positions and moves are mirrored as White's.
        mirror: bool,
    },
    /// See [`lc0`].
    Lc0,
}

impl InputSpec {
    #[inline]
    pub fn planes(self) -> usize {
        match self {
            InputSpec::Features(count) => count,
            InputSpec::InContext { features, sets, .. } => features + sets.planes(),
            InputSpec::Planes { .. } => PLANES,
            InputSpec::Lc0 => lc0::PLANES,
        }
    }

    /// The bytes that hold one square's planes.
    #[inline]
    pub fn bytes_per_square(self) -> usize {
        self.planes().div_ceil(8)
    }

    /// What it reads beyond the position.
    #[inline]
    pub fn sets(self) -> InputSets {
        match self {
            InputSpec::Features(_) | InputSpec::Planes { .. } => InputSets::default(),
            InputSpec::InContext { sets, .. } => sets,
            InputSpec::Lc0 => InputSets::LC0,
        }
    }

    /// What a rating-aware network is told: the mover's rating, or else the one that it assumes.
    pub fn rating(self, observation: &Observation, assumed: u16) -> f32 {
        if self.wants_best_play(observation) {
            return TOP_RATING.into();
        }
        observation.rating.unwrap_or(assumed).into()
    }

    /// The hash of all that the network reads, so that observations which look the same to it share a key.
    /// `assumed_rating` is `None` unless it is rating-aware.
    pub fn key(self, observation: &Observation, assumed_rating: Option<u16>) -> u128 {
        let mut planes = [0; PLANES + lc0::PLANES];
        planes[..PLANES].copy_from_slice(&observation.planes.0);
        self.write_sets(observation, &mut planes[PLANES..]);
        let bytes = planes.map(u64::to_le_bytes);
        let read = &bytes[..PLANES + self.sets().planes()];
        let rating = assumed_rating.map_or(0.0, |assumed| self.rating(observation, assumed));
        xxhash_rust::xxh3::xxh3_128_with_seed(read.as_flattened(), rating.to_bits().into())
    }

    /// Puts each set's planes into `out`, which is empty, one set after another.
    #[inline]
    pub(crate) fn write_sets(self, observation: &Observation, mut out: &mut [u64]) {
        for set in self.sets().iter() {
            let of_set = out
                .split_off_mut(..set.planes())
                .expect("there is room for all sets");
            set.write(observation, of_set);
            if set == InputSet::BestPlay && self.wants_best_play(observation) {
                of_set.fill(u64::MAX);
            }
        }
    }

    fn wants_best_play(self, observation: &Observation) -> bool {
        let InputSpec::InContext {
            sets,
            assumes_best_play,
            ..
        } = self
        else {
            return false;
        };
        let is_assumed = assumes_best_play && observation.rating.is_none();
        sets.contains(InputSet::BestPlay) && (observation.context.is_best_play || is_assumed)
    }
}

#[cfg(test)]
mod tests {
    use chessmarro_chess::game::Game;

    use super::*;

    fn reading(sets: &str) -> InputSpec {
        InputSpec::InContext {
            features: crate::features::FEATURES,
            sets: sets.parse().unwrap(),
            assumes_best_play: false,
        }
    }

    #[test]
    fn there_is_room_for_every_spec() {
        assert!(8 * reading("all").bytes_per_square() <= MAX_PLANES);
        assert!(InputSets::ALL.planes() <= lc0::PLANES && lc0::PLANES <= MAX_PLANES);
    }

    #[test]
    fn two_paths_share_a_key_only_if_the_network_reads_the_same() {
        let paths = ["e2e4 e7e6 d2d4", "d2d4 e7e6 e2e4"];
        let observed = paths.map(|moves| {
            Game::default()
                .with_moves(moves.split(' '))
                .unwrap()
                .observation()
        });
        let is_shared = |spec: InputSpec| spec.key(&observed[0], None) == spec.key(&observed[1], None);
        assert!(is_shared(InputSpec::Features(80)) && is_shared(reading("castling clock repetition")));
        assert!(!is_shared(reading("moves")) && !is_shared(InputSpec::Lc0));
    }

    #[test]
    fn the_rating_counts_only_for_a_network_that_reads_it() {
        let start = Game::default().observation();
        let key = |rating, assumed| InputSpec::Features(80).key(&start.clone().with_rating(rating), assumed);
        assert_eq!(key(Some(1_200), None), key(None, None));
        assert_eq!(key(Some(1_500), Some(1_500)), key(None, Some(1_500)));
        assert_ne!(key(Some(1_600), Some(1_500)), key(None, Some(1_500)));
    }
}
