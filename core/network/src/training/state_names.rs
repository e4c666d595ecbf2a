//! The names of a trainer's state in a checkpoint, which every back end shares.
//!
//! A weight is stored under its own name. Whatever is kept for a weight has that weight's shape, and the
//! constants here name scalars.

/// The steps that AdamW has taken, without those that overflowed.
pub const STEPS: &str = "optimizer.steps";
/// What the loss is multiplied by in fp16; else 1.
pub const LOSS_SCALE: &str = "optimizer.loss_scale";
/// The steps since the loss scale last changed.
pub const CLEAN_STEPS: &str = "optimizer.clean_steps";

/// A weight's moving average.
pub fn average(weight: &str) -> String {
    format!("average.{weight}")
}

/// AdamW's moving averages of a weight's gradient, and of its square.
pub fn moments(weight: &str) -> [String; 2] {
    ["first", "second"].map(|which| format!("optimizer.{weight}.{which}_moment"))
}

/// Muon's moving average of a weight's gradient.
pub fn momentum(weight: &str) -> String {
    format!("optimizer.{weight}.momentum")
}
