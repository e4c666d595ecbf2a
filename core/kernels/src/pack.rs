//! Lays out the right side of a product, panel by panel.

use crate::gemm::{Numbers, panels};
use crate::int16::{column_steps, rounded_pair};
use crate::lanes::{Block, LANES, Lanes, Task};

/// In 16 bits, its rows go together as the left side's columns do: eight pairs for each of that side's blocks.
pub struct PackRight<'a> {
    pub rows: &'a [Block],
    pub width: usize,
    /// Bytes must be in their lanes already.
    pub numbers: Numbers<'a>,
    pub packed: &'a mut [Block],
}

impl Task for PackRight<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.width;
        let depth = self.packed.len() / width;
        let cell =
            |row: usize, block: usize| self.rows.get(row * width + block).unwrap_or(&Block([0.0; LANES]));
        for (first, panel) in panels(width, V::PANEL) {
            let packed = &mut self.packed[first * depth..][..panel * depth];
            for block in 0..panel {
                let column = first + block;
                let mut count = depth;
                let mut per_step = V::splat(1.0);
                if let Numbers::Int16 = self.numbers {
                    count -= 1;
                    let steps = column_steps::<V>(self.rows, width, column);
                    steps.store(&mut packed[count * panel + block]);
                    per_step = per_step.div(steps);
                }
                for row in 0..count {
                    let low = row / LANES * 2 * LANES + row % LANES;
                    let is_in_odd_block = row >= count / LANES * LANES;
                    let high = low + if is_in_odd_block { LANES / 2 } else { LANES };
                    let lanes = match self.numbers {
                        Numbers::Bf16 => V::load(cell(low, column)).pair(V::load(cell(high, column))),
                        Numbers::Int16 => {
                            rounded_pair(V::load(cell(low, column)), V::load(cell(high, column)), per_step)
                        }
                        Numbers::Floats | Numbers::Bytes { .. } => V::load(cell(row, column)),
                    };
                    lanes.store(&mut packed[row * panel + block]);
                }
            }
        }
    }
}
