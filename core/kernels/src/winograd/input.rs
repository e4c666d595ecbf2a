//! From boards to points, and the gradient's way back.

use super::{A, B, MAX_POINTS, Tile, point_offset, times_plus};
use crate::lanes::{Block, Lanes, Task};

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

/// The transpose of [`transform_input_line`], for a large tile.
#[inline(always)]
fn transform_input_line_backward<V: Lanes>(v: &[V]) -> [V; MAX_POINTS] {
    let even_a = v[1].add(v[2]);
    let odd_a = v[1].sub(v[2]);
    let even_b = v[3].add(v[4]);
    let odd_b = v[3].sub(v[4]);
    let product = V::splat(A * A * B * B);
    let sum = V::splat(-A * A - B * B);
    [
        v[0].mul(product),
        times_plus(
            -A * B * B,
            odd_a,
            times_plus(-B * A * A, odd_b, v[5].mul(product)),
        ),
        times_plus(-B * B, even_a, times_plus(-A * A, even_b, v[0].mul(sum))),
        times_plus(A, odd_a, times_plus(B, odd_b, v[5].mul(sum))),
        v[0].add(even_a).add(even_b),
        v[5],
    ]
}

/// Two tiles read the middle squares, and the squares beyond the edge are only padding.
#[inline(always)]
fn squares_of_points<V: Lanes>(points: &[V; 12]) -> [V; 8] {
    let a = transform_input_line_backward(&points[..6]);
    let b = transform_input_line_backward(&points[6..]);
    [a[1], a[2], a[3], a[4].add(b[0]), a[5].add(b[1]), b[2], b[3], b[4]]
}

/// From the gradient of the large tile's points to that of the boards.
pub struct InputTransformBackward<'a> {
    pub points: &'a [Block],
    pub stride: usize,
    pub width: usize,
    pub boards: &'a mut [Block],
}

impl Task for InputTransformBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let positions = self.boards.len() / (64 * width);
        assert!(35 * self.stride + positions * 4 * width <= self.points.len());
        let zero = V::splat(0.0);
        let mut columns = [[zero; 12]; 8];
        for (position, board) in self.boards.chunks_exact_mut(64 * width).enumerate() {
            for block in 0..width {
                let first = position * 4 * width + block;
                for y in 0..12 {
                    let mut line = [zero; 12];
                    for x in 0..12 {
                        let at = first + point_offset(y, x, self.stride, width);
                        // SAFETY: the last point's last row was asserted to fit.
                        line[x] = V::load(unsafe { self.points.get_unchecked(at) });
                    }
                    let line = squares_of_points(&line);
                    for x in 0..8 {
                        columns[x][y] = line[x];
                    }
                }
                for x in 0..8 {
                    let column = squares_of_points(&columns[x]);
                    for y in 0..8 {
                        column[y].store(&mut board[(8 * y + x) * width + block]);
                    }
                }
            }
        }
    }
}
