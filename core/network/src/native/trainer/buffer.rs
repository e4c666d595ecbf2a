//! Working memory that is used again in every step.

use chessmarro_kernels::Block;

/// Grows to the most that is asked of it, and so allocates only in the first step.
#[derive(Default)]
pub(super) struct Buffer(Vec<Block>);

impl Buffer {
    pub fn take(&mut self, len: usize) -> &mut [Block] {
        if self.0.len() < len {
            self.0.reserve_exact(len - self.0.len());
            self.0.resize(len, Block::default());
        }
        &mut self.0[..len]
    }

    /// Parts that lie one after another.
    pub fn split<const N: usize>(&mut self, lens: [usize; N]) -> [&mut [Block]; N] {
        let mut rest = self.take(lens.iter().sum());
        lens.map(|len| rest.split_off_mut(..len).expect("their sum was taken"))
    }

    /// What was last written to so many blocks.
    pub fn read(&self, len: usize) -> &[Block] {
        &self.0[..len]
    }
}
