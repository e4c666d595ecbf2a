//! A position's input planes.

use shakmaty::Chess;

use super::board::Bitboards;
use super::layout::{FIRST_MOVE_PLANE, PLANES};
use super::legal::fill_planes;

/// A position's planes, packed: bit `row × 8 + column` of each, with row 0 being rank 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planes(pub [u64; PLANES]);

impl Planes {
    pub const EMPTY: Planes = Planes([0; PLANES]);

    #[inline]
    pub fn of(position: &Chess) -> Self {
        Planes::of_board(&Bitboards::of(position))
    }

    #[inline]
    pub fn of_board(board: &Bitboards) -> Self {
        let mut planes = Planes::EMPTY;
        planes.fill(board);
        planes
    }

    /// Encodes into planes that are [`EMPTY`](Self::EMPTY). Copying planes costs a fifth as much as
    /// making them, so batches are filled in place.
    #[inline]
    pub fn fill(&mut self, board: &Bitboards) {
        fill_planes(board, &mut self.0);
    }

    /// The policy indices of the legal moves, in rising order.
    #[inline]
    pub fn legal_indices(&self) -> impl Iterator<Item = u16> + '_ {
        self.0[FIRST_MOVE_PLANE..]
            .iter()
            .zip(0..)
            .flat_map(|(&plane, code)| {
                shakmaty::Bitboard(plane)
                    .into_iter()
                    .map(move |bit| code * 64 + u16::from(bit))
            })
    }

    /// How many there are of [`Self::legal_indices`].
    #[inline]
    pub fn legal_move_count(&self) -> usize {
        self.0[FIRST_MOVE_PLANE..]
            .iter()
            .map(|plane| plane.count_ones() as usize)
            .sum()
    }

    /// How many legal moves have a lower index: a legal move's place in [`Self::legal_indices`].
    #[inline]
    pub fn legal_moves_before(&self, index: u16) -> usize {
        let (earlier, rest) = self.0[FIRST_MOVE_PLANE..].split_at(usize::from(index / 64).min(63));
        let in_plane = rest[0] & ((1 << (index % 64)) - 1);
        earlier
            .iter()
            .chain([&in_plane])
            .map(|plane| plane.count_ones() as usize)
            .sum()
    }

    /// Whether a policy index is a legal move.
    #[inline]
    pub fn is_legal(&self, index: u16) -> bool {
        let plane = self.0.get(FIRST_MOVE_PLANE + usize::from(index / 64));
        plane.is_some_and(|plane| plane >> (index % 64) & 1 == 1)
    }

    /// The 77 × 8 × 8 cells, plane by plane and row by row.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = bool> + '_ {
        self.0
            .iter()
            .flat_map(|plane| (0..64).map(move |bit| plane >> bit & 1 == 1))
    }
}
