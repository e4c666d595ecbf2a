//! A 3×3 layer: which tile it uses for a batch, and how its points share memory and threads.

use super::matrix::{Matrices, Rounding, Weights};
use crate::threads::{Threads, for_each_chunk_pair};
use chessmarro_kernels::{Block, Epilogue, InputTransform, Kernel, OutputTransform, Tile};

/// With fewer positions, reading the large tile's weights takes longer than they save.
pub const MIN_FOR_LARGE_TILES: usize = 4;
/// A smaller layer is done before another thread could join in.
const MIN_SHARED_BYTES: usize = 1 << 19;

/// More positions at a time would share the reading of the weights further, but outgrow the cache.
const MAX_GROUP: usize = 16;

/// The groups of positions that a program is made for. It packs no weights that they would not use.
#[derive(Clone, Copy)]
pub struct GroupLimits {
    pub(super) max_positions: usize,
    min_for_large_tiles: usize,
}

impl GroupLimits {
    /// The tiles round differently, so repeatable answers take one of them for every group.
    pub fn new(max_batch: Option<usize>, is_repeatable: bool) -> Self {
        let max_positions = max_batch.unwrap_or(MAX_GROUP).clamp(1, MAX_GROUP);
        GroupLimits {
            max_positions,
            min_for_large_tiles: if is_repeatable { 1 } else { MIN_FOR_LARGE_TILES },
        }
    }
}

pub(super) struct Convolution {
    small: Matrices,
    /// Bytes are too coarse for the large tile.
    large: Option<Matrices>,
    min_for_large: usize,
}

impl Convolution {
    pub fn new(weights: &Weights, rounding: Rounding, limits: GroupLimits, kernel: Kernel) -> Self {
        let has_large =
            !matches!(rounding, Rounding::Bytes(_)) && limits.max_positions >= limits.min_for_large_tiles;
        Convolution {
            small: Matrices::new(weights, Some(Tile::Two), rounding, kernel),
            large: has_large.then(|| Matrices::new(weights, Some(Tile::Four), rounding, kernel)),
            min_for_large: limits.min_for_large_tiles,
        }
    }

    pub fn is_worth_sharing(&self) -> bool {
        self.small.size() >= MIN_SHARED_BYTES
    }

    /// The tile, its weights, the blocks from one point to the next, and the points by which the
    /// inputs lie after the products.
    ///
    /// On one thread each product goes where the point before it was just read from, which is still
    /// in the cache. The odd stride keeps the points from all falling in the same cache sets.
    fn layout(&self, positions: usize, is_shared: bool) -> (Tile, &Matrices, usize, usize) {
        let large = self.large.as_ref().filter(|_| positions >= self.min_for_large);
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

    /// `threads` may take some of the points.
    pub fn run(
        &self,
        kernel: Kernel,
        boards: &[Block],
        epilogue: Epilogue,
        out: &mut [Block],
        scratch: &mut [Block],
        threads: Option<&dyn Threads>,
    ) {
        let is_shared = threads.is_some();
        let positions = out.len() / (64 * self.small.width);
        let (tile, matrices, stride, lead) = self.layout(positions, is_shared);
        let rows = positions * tile.per_board();
        let scratch = &mut scratch[..(lead + tile.points()) * stride];
        kernel.run(InputTransform {
            tile,
            boards,
            width: matrices.input_width,
            points: &mut scratch[lead * stride..],
            stride,
        });
        let multiply = |point: usize, products: &mut [Block], inputs: &mut [Block]| {
            let inputs = &mut inputs[..rows * matrices.input_width];
            matrices.prepare(kernel, inputs);
            matrices.multiply(
                kernel,
                point,
                inputs,
                Epilogue::default(),
                &mut products[..rows * matrices.width],
            );
        };
        if let Some(threads) = threads.filter(|_| lead > 1) {
            let (products, inputs) = scratch.split_at_mut(lead * stride);
            for_each_chunk_pair(threads, products, inputs, [stride, stride], &multiply);
        } else {
            for point in 0..tile.points() {
                let (products, inputs) = scratch[point * stride..].split_at_mut(stride);
                multiply(point, products, inputs);
            }
        }
        kernel.run(OutputTransform {
            tile,
            points: scratch,
            stride,
            width: matrices.width,
            epilogue,
            boards: out,
        });
    }
}
