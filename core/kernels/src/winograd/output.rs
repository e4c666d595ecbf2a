//! From the points' products to boards, and the gradient's way back.

use super::{A, B, MAX_POINTS, Tile, point_offset, times_plus};
use crate::epilogue::Epilogue;
use crate::lanes::{Block, Lanes, Task};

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

/// The transpose of [`transform_output_line`], for the two large tiles of a line.
#[inline(always)]
fn points_of_squares<V: Lanes>(squares: &[V; 8]) -> [V; 12] {
    let mut points = [squares[0]; 12];
    for tile in 0..2 {
        let y = &squares[4 * tile..];
        let even_a = times_plus(A * A, y[2], y[0]);
        let odd_a = times_plus(A * A, y[3], y[1]);
        let even_b = times_plus(B * B, y[2], y[0]);
        let odd_b = times_plus(B * B, y[3], y[1]);
        points[6 * tile] = y[0];
        points[6 * tile + 1] = times_plus(A, odd_a, even_a);
        points[6 * tile + 2] = times_plus(-A, odd_a, even_a);
        points[6 * tile + 3] = times_plus(B, odd_b, even_b);
        points[6 * tile + 4] = times_plus(-B, odd_b, even_b);
        points[6 * tile + 5] = y[3];
    }
    points
}

/// From the gradient of the boards to that of the large tile's products.
pub struct OutputTransformBackward<'a> {
    pub boards: &'a [Block],
    pub width: usize,
    pub points: &'a mut [Block],
    pub stride: usize,
}

impl Task for OutputTransformBackward<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let positions = self.boards.len() / (64 * width);
        assert!(35 * self.stride + positions * 4 * width <= self.points.len());
        let zero = V::splat(0.0);
        let mut lines = [[zero; 8]; 12];
        for (position, board) in self.boards.chunks_exact(64 * width).enumerate() {
            for block in 0..width {
                for x in 0..8 {
                    let mut column = [zero; 8];
                    for y in 0..8 {
                        column[y] = V::load(&board[(8 * y + x) * width + block]);
                    }
                    let column = points_of_squares(&column);
                    for y in 0..12 {
                        lines[y][x] = column[y];
                    }
                }
                let first = position * 4 * width + block;
                for y in 0..12 {
                    let line = points_of_squares(&lines[y]);
                    for x in 0..12 {
                        let at = first + point_offset(y, x, self.stride, width);
                        // SAFETY: the last point's last row was asserted to fit.
                        line[x].store(unsafe { self.points.get_unchecked_mut(at) });
                    }
                }
            }
        }
    }
}
