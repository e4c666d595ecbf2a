//! How a value is laid out in memory.

use chessmarro_kernels::blocks_for;

/// How one position's share of a value is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// 64 rows of so many channels.
    Board(usize),
    /// One row of so many floats.
    Flat(usize),
}

impl Shape {
    /// How a value of a graph's [shape](crate::graph::Graph::shapes) is laid out.
    pub fn of(axes: &[usize]) -> Self {
        match *axes {
            [1, channels, 8, 8] => Shape::Board(channels),
            _ => Shape::Flat(axes.iter().product()),
        }
    }

    /// The floats in a row.
    pub fn len(self) -> usize {
        let (Shape::Board(len) | Shape::Flat(len)) = self;
        len
    }

    pub fn width(self) -> usize {
        blocks_for(self.len())
    }

    pub fn is_board(self) -> bool {
        matches!(self, Shape::Board(_))
    }

    pub fn blocks(self) -> usize {
        self.width() * if self.is_board() { 64 } else { 1 }
    }
}
