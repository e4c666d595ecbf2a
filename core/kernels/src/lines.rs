//! Sums along the lines on which chessmen move.

use crate::lanes::{Block, Lanes, Task};

/// (columns, rows) for one direction of each line.
const STRAIGHT: [(i32, i32); 2] = [(1, 0), (0, 1)];
const DIAGONAL: [(i32, i32); 2] = [(1, 1), (-1, 1)];
const KNIGHT: [(i32, i32); 4] = [(1, 2), (2, 1), (-1, 2), (-2, 1)];

/// Gives each square the sum of the squares that a rook would attack from it, in its first `per_piece` blocks, then
/// likewise for a bishop and for a knight. The other blocks are copied.
///
/// One square attacks another exactly if that one attacks it, so this is its own backward pass.
pub struct SumAlongLines<'a> {
    pub boards: &'a [Block],
    /// For each board, a bit for each square that has a man.
    pub occupied: &'a [u64],
    pub width: usize,
    pub per_piece: usize,
    pub out: &'a mut [Block],
}

impl Task for SumAlongLines<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let boards = self.boards.chunks_exact(64 * width);
        let outs = self.out.chunks_exact_mut(64 * width);
        let mut cells = [V::splat(0.0); 64];
        for ((board, out), &occupied) in boards.zip(outs).zip(self.occupied) {
            let mut open = [0.0; 64];
            for square in 0..64 {
                open[square] = (!occupied >> square & 1) as f32;
            }
            for block in 0..width {
                let piece = block / self.per_piece;
                if piece > 2 {
                    for square in 0..64 {
                        out[square * width + block] = board[square * width + block];
                    }
                    continue;
                }
                for square in 0..64 {
                    cells[square] = V::load(&board[square * width + block]);
                }
                let mut sums = [V::splat(0.0); 64];
                match piece {
                    0 => slide(&cells, &open, &const { rays(STRAIGHT) }, &mut sums),
                    1 => slide(&cells, &open, &const { rays(DIAGONAL) }, &mut sums),
                    _ => leap(&cells, &mut sums),
                }
                for square in 0..64 {
                    sums[square].store(&mut out[square * width + block]);
                }
            }
        }
    }
}

/// The square that a step leads to, or 64 off the board.
const fn neighbour(square: usize, (columns, rows): (i32, i32)) -> u8 {
    let column = square as i32 % 8 + columns;
    let row = square as i32 / 8 + rows;
    if column < 0 || column > 7 || row < 0 || row > 7 {
        64
    } else {
        (8 * row + column) as u8
    }
}

/// For each of four directions, the squares of one line after another, with 64 after each line.
const fn rays(steps: [(i32, i32); 2]) -> [[u8; 64 + 15]; 4] {
    let mut rays = [[64; 64 + 15]; 4];
    let mut direction = 0;
    while direction < 4 {
        let sign = if direction < 2 { 1 } else { -1 };
        let step = (sign * steps[direction % 2].0, sign * steps[direction % 2].1);
        let mut len = 0;
        let mut start = 0;
        while start < 64 {
            if neighbour(start, (-step.0, -step.1)) == 64 {
                let mut square = start as u8;
                while square < 64 {
                    rays[direction][len] = square;
                    len += 1;
                    square = neighbour(square as usize, step);
                }
                len += 1;
            }
            start += 1;
        }
        direction += 1;
    }
    rays
}

#[inline(always)]
fn slide<V: Lanes>(cells: &[V; 64], open: &[f32; 64], rays: &[[u8; 64 + 15]; 4], sums: &mut [V; 64]) {
    for ray in rays {
        let mut carried = V::splat(0.0);
        for &square in ray {
            let square = usize::from(square);
            if square < 64 {
                sums[square] = sums[square].add(carried);
                carried = carried.mul_add(V::splat(open[square]), cells[square]);
            } else {
                carried = V::splat(0.0);
            }
        }
    }
}

#[inline(always)]
fn leap<V: Lanes>(cells: &[V; 64], sums: &mut [V; 64]) {
    for (columns, rows) in KNIGHT {
        for row in 0..8 - rows {
            for column in 0.max(-columns)..8.min(8 - columns) {
                let from = (8 * row + column) as usize;
                let to = (8 * (row + rows) + column + columns) as usize;
                sums[from] = sums[from].add(cells[to]);
                sums[to] = sums[to].add(cells[from]);
            }
        }
    }
}
