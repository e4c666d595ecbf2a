//! Batches of positions, packed for the learned part of a network.

use chessmarro_chess::Observation;

use super::bits::{bits, features};
use super::geometry::{FIRST_MOVE_PLANE, TURN_PLANE, mirrored_cell, mirrored_index};
use super::lc0;
use crate::input_spec::{InputSpec, MAX_PLANES};

const USUAL_MOVES: usize = 40;
/// No position that a game can reach has more.
const MAX_MOVES: usize = 218;

/// A batch of positions, ready for the inner part of a network.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    bytes: Vec<u8>,
    occupied: Vec<u64>,
    logits: Vec<u16>,
    logit_ends: Vec<usize>,
}

impl Inputs {
    /// No positions, and room for so many.
    pub fn with_capacity(spec: InputSpec, positions: usize) -> Self {
        Inputs {
            bytes: Vec::with_capacity(positions * 64 * spec.bytes_per_square()),
            occupied: Vec::with_capacity(positions),
            logits: Vec::with_capacity(positions * MAX_MOVES),
            logit_ends: Vec::with_capacity(positions),
        }
    }

    /// Replaces the positions by those of some observations, in the same memory.
    pub fn encode(&mut self, spec: InputSpec, observations: &[Observation]) {
        self.logits
            .reserve((observations.len() * USUAL_MOVES).saturating_sub(self.logits.len()));
        let Inputs {
            bytes,
            occupied,
            logits,
            logit_ends,
        } = self;
        let width = spec.bytes_per_square();
        bytes.resize(observations.len() * 64 * width, 0);
        occupied.clear();
        logits.clear();
        logit_ends.clear();
        for (observation, squares) in observations.iter().zip(bytes.chunks_mut(64 * width)) {
            let planes = &observation.planes.0;
            let is_blacks = planes[TURN_PLANE] == 0;
            let mut seen = [0; MAX_PLANES];
            match spec {
                InputSpec::Features(count) | InputSpec::InContext { features: count, .. } => {
                    seen[..count].copy_from_slice(&features(planes, count, logits)[..count]);
                    spec.write_sets(observation, &mut seen[count..]);
                }
                InputSpec::Planes { mirror } => {
                    logits.extend(legal_indices(planes, mirror && is_blacks));
                    seen[..77].copy_from_slice(&bare(planes, mirror && is_blacks));
                }
                InputSpec::Lc0 => {
                    let first = logits.len();
                    logits.extend(legal_indices(planes, is_blacks));
                    lc0::place_logits(&observation.planes, &mut logits[first..]);
                    spec.write_sets(observation, &mut seen);
                }
            }
            write_by_square(&seen[..8 * width], squares);
            occupied.push(seen[..12].iter().fold(0, |all, men| all | men));
            logit_ends.push(logits.len());
        }
    }

    pub fn len(&self) -> usize {
        self.logit_ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.logit_ends.is_empty()
    }

    /// `[position, square, byte]`, with plane `8 × byte + bit` in each bit. Expanding the bits in
    /// order gives a channels-last tensor.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For each position, the squares that are set in any of its first twelve planes.
    pub fn occupied(&self) -> &[u64] {
        &self.occupied
    }

    /// Where the logits of a position's legal moves are, in the order of their policy indices.
    pub fn legal_logits(&self, position: usize) -> &[u16] {
        let start = position
            .checked_sub(1)
            .map_or(0, |before| self.logit_ends[before]);
        &self.logits[start..self.logit_ends[position]]
    }
}

fn legal_indices(planes: &[u64; 77], mirror: bool) -> impl Iterator<Item = u16> {
    let move_planes = planes[FIRST_MOVE_PLANE..].iter().enumerate();
    move_planes
        .flat_map(|(code, &plane)| bits(plane).map(move |from| 64 * code + from))
        .map(move |index| if mirror { mirrored_index(index) } else { index } as u16)
}

/// The planes themselves.
fn bare(planes: &[u64; 77], mirror: bool) -> [u64; 77] {
    std::array::from_fn(|plane| match plane {
        _ if !mirror => planes[plane],
        TURN_PLANE => u64::MAX,
        _ => planes[mirrored_cell(64 * plane) / 64].swap_bytes(),
    })
}

/// From a word for each feature to a bit for each feature, eight features and one row at a time.
fn write_by_square(features: &[u64], squares: &mut [u8]) {
    let width = features.len() / 8;
    for (byte, eight) in features.as_chunks::<8>().0.iter().enumerate() {
        // Swapping bit b of word w with bit w of word b, in every row's byte at once.
        let mut columns = *eight;
        for (distance, low) in [
            (1, 0x5555_5555_5555_5555),
            (2, 0x3333_3333_3333_3333),
            (4, 0x0f0f_0f0f_0f0f_0f0f),
        ] {
            for word in (0..8).filter(|word| word & distance == 0) {
                let differing = (columns[word] >> distance ^ columns[word + distance]) & low;
                columns[word] ^= differing << distance;
                columns[word + distance] ^= differing;
            }
        }
        for (column, rows) in columns.into_iter().enumerate() {
            for (row, bits) in rows.to_le_bytes().into_iter().enumerate() {
                squares[(8 * row + column) * width + byte] = bits;
            }
        }
    }
}
