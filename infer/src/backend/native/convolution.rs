//! A 3×3 layer: which tile it uses for a batch, and how its points share memory and threads.

use rayon::prelude::*;

use super::Batches;
use super::kernels::{Block, Collect, Finish, Kernel, Spread, Tile};
use super::matrix::{Matrices, Weights};

/// With fewer positions, reading the large tile's weights takes longer than they save.
pub(super) const FEWEST_FOR_LARGE_TILES: usize = 4;
/// A smaller layer is done before another thread could join in.
const SMALLEST_SHARED: usize = 1 << 19;

pub(super) struct Convolution {
    small: Matrices,
    /// Bytes are too coarse for the large tile.
    large: Option<Matrices>,
    fewest_for_large: usize,
}

impl Convolution {
    pub fn new(weights: &Weights, input_squares: Option<&[f32]>, batches: Batches, kernel: Kernel) -> Self {
        let has_large = input_squares.is_none() && batches.most_positions >= batches.fewest_for_large_tiles;
        Convolution {
            small: Matrices::new(weights, Some(Tile::Two), input_squares, kernel),
            large: has_large.then(|| Matrices::new(weights, Some(Tile::Four), None, kernel)),
            fewest_for_large: batches.fewest_for_large_tiles,
        }
    }

    pub fn is_worth_sharing(&self) -> bool {
        self.small.size() >= SMALLEST_SHARED
    }

    /// The tile, its weights, the blocks from one point to the next, and the points by which the
    /// inputs lie after the products.
    ///
    /// On one thread each product goes where the point before it was just read from, which is still
    /// in the cache. The odd stride keeps the points from all falling in the same cache sets.
    fn layout(&self, positions: usize, is_shared: bool) -> (Tile, &Matrices, usize, usize) {
        let large = self.large.as_ref().filter(|_| positions >= self.fewest_for_large);
        let (tile, matrices) = large.map_or((Tile::Two, &self.small), |large| (Tile::Four, large));
        let stride = (positions * tile.per_board() * matrices.width.max(matrices.input_width)) | 1;
        (
            tile,
            matrices,
            stride,
            if is_shared && self.is_worth_sharing() {
                tile.points()
            } else {
                1
            },
        )
    }

    pub fn scratch_len(&self, positions: usize, is_shared: bool) -> usize {
        let (tile, _, stride, lead) = self.layout(positions, is_shared);
        (lead + tile.points()) * stride
    }

    /// `is_shared` lets other threads take some of the points.
    pub fn run(
        &self,
        kernel: Kernel,
        boards: &[Block],
        finish: Finish,
        out: &mut [Block],
        scratch: &mut [Block],
        is_shared: bool,
    ) {
        let positions = out.len() / (64 * self.small.width);
        let (tile, matrices, stride, lead) = self.layout(positions, is_shared);
        let rows = positions * tile.per_board();
        let scratch = &mut scratch[..(lead + tile.points()) * stride];
        kernel.run(Spread {
            tile,
            boards,
            width: matrices.input_width,
            points: &mut scratch[lead * stride..],
            stride,
        });
        let multiply = |point: usize, (products, inputs): (&mut [Block], &mut [Block])| {
            let inputs = &mut inputs[..rows * matrices.input_width];
            matrices.prepare(kernel, inputs);
            matrices.multiply(
                kernel,
                point,
                inputs,
                Finish::default(),
                &mut products[..rows * matrices.width],
            );
        };
        if lead > 1 {
            let (products, inputs) = scratch.split_at_mut(lead * stride);
            let points = products.par_chunks_mut(stride).zip(inputs.par_chunks_mut(stride));
            points
                .enumerate()
                .for_each(|(point, matrices)| multiply(point, matrices));
        } else {
            (0..tile.points())
                .for_each(|point| multiply(point, scratch[point * stride..].split_at_mut(stride)));
        }
        kernel.run(Collect {
            tile,
            points: scratch,
            stride,
            width: matrices.width,
            finish,
            boards: out,
        });
    }
}
