//! A 3×3 layer: which tile it uses for a batch, and how its points share memory and threads.

use super::matrix::{Matrices, Rounding, Weights};
use crate::threads::{Threads, for_each_chunk_pair};
use chessmarro_kernels::{Block, Epilogue, InputTransform, Kernel, LANES, OutputTransform, Tile};

/// With fewer positions, reading the large tile's weights takes longer than they save.
pub const MIN_FOR_LARGE_TILES: usize = 4;
/// But in int16, so many at each point are read as fast as one position is multiplied by them.
const MAX_CHEAP_WEIGHTS: usize = 64 * 64;
/// A layer with fewer at each point is done before another thread could join in.
const MIN_SHARED_BYTES: usize = 1 << 15;

/// More positions at a time would share the reading of the weights further, but outgrow the cache.
const MAX_GROUP: usize = 16;

/// The groups of positions that a program is made for. It packs no weights that they would not use.
#[derive(Clone, Copy)]
pub struct GroupLimits {
    pub(super) max_positions: usize,
    is_repeatable: bool,
}

impl GroupLimits {
    /// The tiles round differently, so repeatable answers take one of them for every group.
    pub fn new(max_batch: Option<usize>, is_repeatable: bool) -> Self {
        let max_positions = max_batch.unwrap_or(MAX_GROUP).clamp(1, MAX_GROUP);
        GroupLimits {
            max_positions,
            is_repeatable,
        }
    }
}

pub(super) struct Convolution {
    /// The tile for the fewest positions.
    first: (Tile, Matrices),
    /// The large tile, if the first is the small one and enough positions can come.
    large: Option<Matrices>,
}

impl Convolution {
    pub fn new(weights: &Weights, rounding: Rounding, limits: GroupLimits, kernel: Kernel) -> Self {
        let of = |tile| Matrices::new(weights, Some(tile), rounding, kernel);
        let (first, has_both) = match rounding {
            // They are too coarse for the large tile.
            Rounding::Bytes(_) => (Tile::Two, false),
            _ if limits.is_repeatable => (Tile::Four, false),
            Rounding::Int16 if weights.inputs * weights.width * LANES <= MAX_CHEAP_WEIGHTS => {
                (Tile::Four, false)
            }
            _ => (Tile::Two, limits.max_positions >= MIN_FOR_LARGE_TILES),
        };
        Convolution {
            first: (first, of(first)),
            large: has_both.then(|| of(Tile::Four)),
        }
    }

    pub fn is_worth_sharing(&self) -> bool {
        let (tile, matrices) = &self.first;
        matrices.size() / tile.points() >= MIN_SHARED_BYTES
    }

    /// The tile, its weights, the blocks from one point to the next, and the points by which the
    /// inputs lie after the products.
    ///
    /// On one thread each product goes where the point before it was just read from, which is still
    /// in the cache. The odd stride keeps the points from all falling in the same cache sets.
    fn layout(&self, positions: usize, is_shared: bool) -> (Tile, &Matrices, usize, usize) {
        let large = self.large.as_ref().filter(|_| positions >= MIN_FOR_LARGE_TILES);
        let (tile, matrices) = large.map_or((self.first.0, &self.first.1), |large| (Tile::Four, large));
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
        let positions = out.len() / (64 * self.first.1.width);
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
            matrices.prepare(kernel, None, inputs);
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
