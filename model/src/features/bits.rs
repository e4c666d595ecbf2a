//! The features, by bit operations on packed planes.

use super::geometry::{DIAGONAL, FIRST_MOVE_PLANE, KNIGHT, LINES, PAWN, STRAIGHT, Step, TURN_PLANE, pair_of};
use super::{BYTES_PER_SQUARE, FEATURES};

/// A batch of positions, ready for the inner part of a network.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    bytes: Vec<u8>,
    pairs: Vec<u16>,
    pair_ends: Vec<usize>,
}

impl Inputs {
    /// Takes each position as its 77 planes, with bit `row × 8 + column` for a square.
    pub fn of<'a>(positions: impl ExactSizeIterator<Item = &'a [u64; 77]>) -> Self {
        let count = positions.len();
        let mut inputs = Inputs {
            bytes: Vec::with_capacity(count * 64 * BYTES_PER_SQUARE),
            pairs: Vec::with_capacity(count * 40),
            pair_ends: Vec::with_capacity(count),
        };
        for planes in positions {
            let features = features(planes, &mut inputs.pairs);
            inputs.bytes.extend_from_slice(by_square(&features).as_flattened());
            inputs.pair_ends.push(inputs.pairs.len());
        }
        inputs
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.pair_ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.pair_ends.is_empty()
    }

    /// `[position, square, byte]`, with feature `8 × byte + bit` in each bit. Expanding the bits in
    /// order gives a channels-last tensor.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where the logits of a position's legal moves are, in the order of their policy indices.
    pub fn legal_pairs(&self, position: usize) -> &[u16] {
        let start = position.checked_sub(1).map_or(0, |before| self.pair_ends[before]);
        &self.pairs[start..self.pair_ends[position]]
    }
}

#[inline(always)]
fn shift(squares: u64, (right, up): Step) -> u64 {
    let columns_kept: u64 = if right >= 0 { 0xff >> right } else { 0xff << -right & 0xff };
    let (kept, offset) = (squares & (0x0101_0101_0101_0101 * columns_kept), right - 8 * up);
    if offset >= 0 { kept << offset } else { kept >> -offset }
}

/// The squares along one line up to and with the first piece, doubling the reach at each step.
#[inline(always)]
fn ray(mut reached: u64, mut open: u64, (right, up): Step) -> u64 {
    for times in [1, 2, 4] {
        reached |= open & shift(reached, (right * times, up * times));
        open &= shift(open, (right * times, up * times));
    }
    shift(reached, (right, up))
}

/// The squares that are attacked at least once, twice and three times.
#[derive(Default)]
struct Attacked([u64; 3]);

impl Attacked {
    /// Counts one attack for each step, and returns the squares that any of them hits.
    #[inline(always)]
    fn by<const N: usize>(&mut self, steps: [Step; N], attack: impl Fn(Step) -> u64) -> u64 {
        let mut any = 0;
        for step in steps {
            let (squares, [once, twice, thrice]) = (attack(step), self.0);
            self.0 = [once | squares, twice | once & squares, thrice | twice & squares];
            any |= squares;
        }
        any
    }
}

/// Fills in what one side attacks and where its king can be checked from. Returns all it attacks.
#[inline(always)]
fn attack_maps<const SIDE: usize>(features: &mut [u64; FEATURES], empty: u64) -> u64 {
    let [pawns, knights, bishops, rooks, queens, king] =
        std::array::from_fn(|role| features[2 * role + SIDE]);
    let mut attacked = Attacked::default();
    let by_role = [
        attacked.by(PAWN[SIDE], |step| shift(pawns, step)),
        attacked.by(KNIGHT, |step| shift(knights, step)),
        attacked.by(DIAGONAL, |step| ray(bishops, empty, step)),
        attacked.by(STRAIGHT, |step| ray(rooks, empty, step)),
        attacked.by(LINES, |step| ray(queens, empty, step)),
        attacked.by(LINES, |step| shift(king, step)),
    ];
    for (role, squares) in by_role.into_iter().enumerate() {
        features[12 + 2 * role + SIDE] = squares;
    }
    let [once, twice, thrice] = attacked.0;
    (features[24 + SIDE], features[26 + SIDE]) = (twice, thrice);
    features[28 + 4 * SIDE..][..4].copy_from_slice(&[
        attacked.by(PAWN[SIDE], |step| shift(king, step)),
        attacked.by(KNIGHT, |step| shift(king, step)),
        attacked.by(DIAGONAL, |step| ray(king, empty, step)),
        attacked.by(STRAIGHT, |step| ray(king, empty, step)),
    ]);
    once
}

fn features(planes: &[u64; 77], pairs: &mut Vec<u16>) -> [u64; FEATURES] {
    let white_moves = planes[TURN_PLANE] != 0;
    let mut features = [0; FEATURES];
    for piece in 0..12 {
        features[piece] = if white_moves { planes[piece] } else { planes[piece ^ 1].swap_bytes() };
    }
    let side = |side: usize| (0..6).fold(0, |squares, role| squares | features[2 * role + side]);
    let (ours, theirs) = (side(0), side(1));
    attack_maps::<0>(&mut features, !(ours | theirs));
    let safe = !attack_maps::<1>(&mut features, !(ours | theirs));

    let mut destinations = [0u64; 64];
    let move_planes = &planes[FIRST_MOVE_PLANE..];
    let codes =
        move_planes.iter().enumerate().fold(0, |codes, (code, &plane)| codes | u64::from(plane != 0) << code);
    for code in bits(codes) {
        for pair in bits(move_planes[code]).filter_map(|from| pair_of(64 * code + from, white_moves)) {
            destinations[pair / 64] |= 1 << (pair % 64);
            pairs.push(pair as u16);
        }
    }
    for role in 0..6 {
        for from in bits(features[2 * role]) {
            features[36 + role] |= destinations[from];
            for (kind, wanted) in [u64::MAX, theirs, safe, theirs & safe].into_iter().enumerate() {
                features[42 + kind] |= u64::from(destinations[from] & wanted != 0) << from;
            }
        }
    }
    features[46] = features[10] & !safe;
    features[47] = planes[TURN_PLANE];
    features
}

fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}

/// From a word for each feature to a bit for each feature, eight features and one row at a time.
fn by_square(features: &[u64; FEATURES]) -> [[u8; BYTES_PER_SQUARE]; 64] {
    let mut squares = [[0; BYTES_PER_SQUARE]; 64];
    for (byte, eight) in features.as_chunks::<8>().0.iter().enumerate() {
        // Swapping bit b of word w with bit w of word b, in every row's byte at once.
        let mut columns = *eight;
        for (distance, low) in
            [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0f0f_0f0f_0f0f_0f0f)]
        {
            for word in (0..8).filter(|word| word & distance == 0) {
                let differing = (columns[word] >> distance ^ columns[word + distance]) & low;
                columns[word] ^= differing << distance;
                columns[word + distance] ^= differing;
            }
        }
        for (column, rows) in columns.into_iter().enumerate() {
            for (row, bits) in rows.to_le_bytes().into_iter().enumerate() {
                squares[8 * row + column][byte] = bits;
            }
        }
    }
    squares
}
