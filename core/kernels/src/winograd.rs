//! A 3×3 convolution by Winograd's method: the board is cut into tiles, each tile is spread over
//! some points, each point is one matrix product, and the results are collected into tiles again.
//!
//! A board is exactly four tiles of 4×4, which take a quarter of the multiplications, or sixteen of
//! 2×2, which take four ninths but have fewer weights to read and round less.

use crate::epilogue::Epilogue;
use crate::lanes::{Block, Lanes, Task};

/// The large tile's points are 0, ±A, ±B and infinity. These lose far fewer digits than 1 and 2.
const A: f32 = 0.625;
const B: f32 = 1.5;
const MAX_POINTS: usize = 6;

/// The side of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    Two = 2,
    Four = 4,
}

impl Tile {
    #[inline]
    pub fn per_board(self) -> usize {
        (8 / self as usize).pow(2)
    }

    #[inline]
    pub fn points(self) -> usize {
        (self as usize + 2).pow(2)
    }

    /// What each of a kernel's nine taps adds to a point.
    pub fn tap_factors(self, point: usize) -> [f32; 9] {
        let along = |point: usize| -> [f64; 3] {
            let finite: &[f32] = if self == Tile::Two {
                &[0.0, 1.0, -1.0]
            } else {
                &[0.0, A, -A, B, -B]
            };
            let Some(&own) = finite.get(point) else {
                return [0.0, 0.0, 1.0];
            };
            let apart: f64 = finite
                .iter()
                .filter(|&&other| other != own)
                .map(|other| f64::from(own - other))
                .product();
            [0, 1, 2].map(|power| f64::from(own).powi(power) / apart)
        };
        let down = along(point / (self as usize + 2));
        let across = along(point % (self as usize + 2));
        std::array::from_fn(|tap| (down[tap / 3] * across[tap % 3]) as f32)
    }
}

#[inline(always)]
fn times_plus<V: Lanes>(factor: f32, x: V, term: V) -> V {
    x.mul_add(V::splat(factor), term)
}

/// From a line of `SIDE + 2` squares to as many points.
#[inline(always)]
fn transform_input_line<V: Lanes, const SIDE: usize>(d: &[V]) -> [V; MAX_POINTS] {
    if SIDE == 2 {
        return [
            d[2].sub(d[0]),
            d[2].add(d[1]),
            d[2].sub(d[1]),
            d[3].sub(d[1]),
            d[0],
            d[0],
        ];
    }
    let even_a = times_plus(-B * B, d[2], d[4]);
    let odd_a = times_plus(-B * B, d[1], d[3]);
    let even_b = times_plus(-A * A, d[2], d[4]);
    let odd_b = times_plus(-A * A, d[1], d[3]);
    [
        times_plus(A * A * B * B, d[0], times_plus(-A * A - B * B, d[2], d[4])),
        times_plus(A, odd_a, even_a),
        times_plus(-A, odd_a, even_a),
        times_plus(B, odd_b, even_b),
        times_plus(-B, odd_b, even_b),
        times_plus(A * A * B * B, d[1], times_plus(-A * A - B * B, d[3], d[5])),
    ]
}

/// From a line of `SIDE + 2` points to `SIDE` squares.
#[inline(always)]
fn transform_output_line<V: Lanes, const SIDE: usize>(m: &[V; MAX_POINTS]) -> [V; 4] {
    let even_a = m[1].add(m[2]);
    let odd_a = m[1].sub(m[2]);
    if SIDE == 2 {
        return [m[0].add(even_a), odd_a.add(m[3]), m[0], m[0]];
    }
    let even_b = m[3].add(m[4]);
    let odd_b = m[3].sub(m[4]);
    [
        m[0].add(even_a).add(even_b),
        times_plus(A, odd_a, odd_b.mul(V::splat(B))),
        times_plus(A * A, even_a, even_b.mul(V::splat(B * B))),
        times_plus(A * A * A, odd_a, times_plus(B * B * B, odd_b, m[5])),
    ]
}

/// Fills each point's matrix, which has a row for each tile and starts `stride` after the last.
pub struct InputTransform<'a> {
    pub tile: Tile,
    pub boards: &'a [Block],
    pub width: usize,
    pub points: &'a mut [Block],
    pub stride: usize,
}

impl Task for InputTransform<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        if self.tile == Tile::Two {
            self.with::<V, 2>()
        } else {
            self.with::<V, 4>()
        }
    }
}

impl InputTransform<'_> {
    #[inline(always)]
    fn with<V: Lanes, const SIDE: usize>(self) {
        let width = self.width;
        let across = 8 / SIDE;
        let stride = self.stride;
        let zero = V::splat(0.0);
        let bands = self.boards.len() / (8 * SIDE * width);
        assert!(self.boards.len().is_multiple_of(64 * width));
        assert!(((SIDE + 2).pow(2) - 1) * stride + bands * across * width <= self.points.len());
        // A column of zeros stays on each side.
        let mut lines = [[zero; 10]; MAX_POINTS];
        for band in 0..bands {
            let is_top = band % across == 0;
            let is_bottom = band % across == across - 1;
            for block in 0..width {
                for x in 0..8 {
                    let mut column = [zero; MAX_POINTS];
                    for y in 0..SIDE + 2 {
                        if !(y == 0 && is_top || y == SIDE + 1 && is_bottom) {
                            let square = (band * SIDE + y - 1) * 8 + x;
                            // SAFETY: the square is on this band's board, which is whole.
                            column[y] = V::load(unsafe { self.boards.get_unchecked(square * width + block) });
                        }
                    }
                    let column = transform_input_line::<V, SIDE>(&column);
                    for y in 0..SIDE + 2 {
                        lines[y][x + 1] = column[y];
                    }
                }
                for y in 0..SIDE + 2 {
                    for tile in 0..across {
                        let line = transform_input_line::<V, SIDE>(&lines[y][tile * SIDE..][..SIDE + 2]);
                        for x in 0..SIDE + 2 {
                            let at = (y * (SIDE + 2) + x) * stride + (band * across + tile) * width + block;
                            // SAFETY: the last point's last row was asserted to fit.
                            line[x].store(unsafe { self.points.get_unchecked_mut(at) });
                        }
                    }
                }
            }
        }
    }
}

/// The way back, from the products of the points to finished boards.
pub struct OutputTransform<'a> {
    pub tile: Tile,
    pub points: &'a [Block],
    pub stride: usize,
    pub width: usize,
    pub epilogue: Epilogue<'a>,
    pub boards: &'a mut [Block],
}

impl Task for OutputTransform<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        if self.tile == Tile::Two {
            self.with::<V, 2>()
        } else {
            self.with::<V, 4>()
        }
    }
}

impl OutputTransform<'_> {
    #[inline(always)]
    fn with<V: Lanes, const SIDE: usize>(self) {
        let width = self.width;
        let across = 8 / SIDE;
        let stride = self.stride;
        let zero = V::splat(0.0);
        let bands = self.boards.len() / (8 * SIDE * width);
        assert!(((SIDE + 2).pow(2) - 1) * stride + bands * across * width <= self.points.len());
        for band in 0..bands {
            let out = &mut self.boards[band * 8 * SIDE * width..][..8 * SIDE * width];
            for tile in 0..across {
                for block in 0..width {
                    let mut lines = [[zero; MAX_POINTS]; 4];
                    for x in 0..SIDE + 2 {
                        let mut column = [zero; MAX_POINTS];
                        for y in 0..SIDE + 2 {
                            let at = (y * (SIDE + 2) + x) * stride + (band * across + tile) * width + block;
                            // SAFETY: the last point's last row was asserted to fit.
                            column[y] = V::load(unsafe { self.points.get_unchecked(at) });
                        }
                        let column = transform_output_line::<V, SIDE>(&column);
                        for y in 0..SIDE {
                            lines[y][x] = column[y];
                        }
                    }
                    for y in 0..SIDE {
                        let line = transform_output_line::<V, SIDE>(&lines[y]);
                        for x in 0..SIDE {
                            line[x].store(&mut out[(8 * y + tile * SIDE + x) * width + block]);
                        }
                    }
                }
            }
            self.epilogue.apply::<V>(None, out, band * 8 * SIDE, width);
        }
    }
}
