//! The hidden layer of a small network whose inputs change a few at a time, in whole numbers.

use crate::lanes::{Lanes, Task};

/// A number for each hidden unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Units(pub [i16; Units::COUNT]);

impl Units {
    pub const COUNT: usize = 128;
    /// The sum at which a unit is fully on.
    pub const ONE: i16 = 255;
}

/// Brings the units' sums up to date, and adds up their squares, each clipped to 0…[`Units::ONE`] and weighted.
pub struct Accumulate<'a> {
    pub sums: &'a mut Units,
    /// By input.
    pub weights: &'a [Units],
    /// The inputs that have come on, and those that have gone off.
    pub added: &'a [u16],
    pub removed: &'a [u16],
    /// Each is within ±127.
    pub output: &'a Units,
    pub total: &'a mut i32,
}

/// The compiler finds the vectors for these loops itself.
impl Task for Accumulate<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let mut sums = self.sums.0;
        for &input in self.added {
            let weights = &self.weights[usize::from(input)].0;
            for unit in 0..Units::COUNT {
                sums[unit] = sums[unit].wrapping_add(weights[unit]);
            }
        }
        for &input in self.removed {
            let weights = &self.weights[usize::from(input)].0;
            for unit in 0..Units::COUNT {
                sums[unit] = sums[unit].wrapping_sub(weights[unit]);
            }
        }
        self.sums.0 = sums;
        let mut total = 0i32;
        for unit in 0..Units::COUNT {
            let clipped = sums[unit].clamp(0, Units::ONE);
            let weighted = clipped.wrapping_mul(self.output.0[unit]);
            total = total.wrapping_add(i32::from(weighted).wrapping_mul(i32::from(clipped)));
        }
        *self.total = total;
    }
}
