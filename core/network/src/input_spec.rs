//! The sets of inputs that a network can read.

/// What the learned part of a network takes, and so how it orders its logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputSpec {
    /// The first so many features. Logits are by from-square and to-square on the mover's board.
    Features(usize),
    /// The 77 planes. Logits are by policy index.
    Planes {
        /// Whether Black's positions and moves are mirrored as White's.
        mirror: bool,
    },
}

impl InputSpec {
    #[inline]
    pub fn planes(self) -> usize {
        match self {
            InputSpec::Features(count) => count,
            InputSpec::Planes { .. } => 77,
        }
    }

    /// The bytes that hold one square's planes.
    #[inline]
    pub fn bytes_per_square(self) -> usize {
        self.planes().div_ceil(8)
    }
}
