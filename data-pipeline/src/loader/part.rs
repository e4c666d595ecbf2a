//! One rank's share of a batch.

/// Part `number` of `of` has positions `number`, `number + of` and so on, of a batch or of its shards. The parts
/// are disjoint, and together they are the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub(super) number: usize,
    pub(super) of: usize,
}

impl Part {
    /// All of it.
    pub const WHOLE: Part = Part { number: 0, of: 1 };

    /// `None` unless `number` is below `of`.
    pub fn new(number: usize, of: usize) -> Option<Self> {
        (number < of).then_some(Part { number, of })
    }
}
