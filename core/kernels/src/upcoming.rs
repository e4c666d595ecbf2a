//! Memory that is fetched into the cache while a product keeps the multipliers busy.

use std::collections::VecDeque;
use std::ops::Range;

use crate::lanes::Block;

/// What a [`Gemm`](crate::Gemm) asks for with each step of a tile. It is one cache line.
pub(crate) const BYTES_PER_STEP: usize = 64;

/// Addresses that will soon be used, the soonest first. Nothing is read through them, so they may outlive their memory.
#[derive(Default)]
pub struct Upcoming(VecDeque<Range<usize>>);

impl Upcoming {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn push(&mut self, blocks: &[Block]) {
        let Range { start, end } = blocks.as_ptr_range();
        self.0.push_back(start.addr()..end.addr());
    }

    /// Where to fetch from during so many steps.
    #[inline(always)]
    pub(crate) fn take(&mut self, steps: usize) -> Option<*const u8> {
        let range = self.0.front_mut()?;
        let start = range.start;
        range.start += steps * BYTES_PER_STEP;
        if range.start >= range.end {
            self.0.pop_front();
        }
        Some(std::ptr::without_provenance(start))
    }
}
