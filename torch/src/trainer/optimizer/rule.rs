//! What the update rules have in common.

use tch::Tensor;

use crate::error::Result;
use crate::trainer::layout::Slot;

/// The weights that one rule updates, which lie together.
pub(super) struct Section {
    pub slots: Vec<Slot>,
    pub weights: Tensor,
    pub gradients: Tensor,
}

/// The scalars of one step. They stay on the device.
pub(super) struct StepScalars<'a> {
    pub rate: &'a Tensor,
    /// Divide the gradients by this.
    pub divisor: Tensor,
    /// Whether they are not finite; and the same as 1 or 0.
    pub overflowed: Tensor,
    pub skip: Tensor,
    /// The steps taken, with this one.
    pub steps: Tensor,
}

pub(super) trait Rule {
    /// Updates the rule's weights from their gradients.
    fn update(&mut self, scalars: &StepScalars) -> Result<()>;
    /// Views of what a checkpoint must keep, by name.
    fn state(&self) -> Result<Vec<(String, Tensor)>>;
}
