//! What the update rules have in common.

use tch::Tensor;

use crate::error::Result;

pub(super) type NamedWeights = (Vec<String>, Vec<Tensor>);

/// The scalars of one step. They stay on the device.
pub(super) struct StepScalars {
    /// Divide the gradients by this.
    pub divisor: Tensor,
    /// 1 if they are not finite, else 0.
    pub skip: Tensor,
    /// The steps taken, with this one.
    pub steps: Tensor,
}

pub(super) trait Rule {
    /// Updates the rule's weights from their gradients.
    fn update(&mut self, gradients: &[Tensor], rate: f64, scalars: &StepScalars) -> Result<()>;
    fn weights(&self) -> &[Tensor];
    /// Views of what a checkpoint must keep, by name.
    fn state(&self) -> Result<Vec<(String, Tensor)>>;
}
