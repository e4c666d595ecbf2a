//! The numbers of training that no setting changes, and that every back end shares.

/// Batch norm learns nothing of use from fewer positions.
pub const MIN_MICRO_BATCH: usize = 2;

/// The soft head's target is the policy's to this power, which brings out the lesser moves.
pub const SOFTENING: f64 = 0.25;

pub mod adamw {
    pub const BETAS: [f64; 2] = [0.9, 0.98];
    pub(crate) const EPSILON: f64 = 1e-8;
}

pub mod muon {
    pub const MOMENTUM: f64 = 0.95;
    /// The quintic Newton-Schulz iteration of Muon's authors.
    pub const COEFFICIENTS: [f64; 3] = [3.4445, -4.7750, 2.0315];
    pub const ITERATIONS: usize = 5;
    /// The root mean square of an update, chosen near AdamW's so that both share one learning rate.
    pub const UPDATE_SIZE: f64 = 0.2;
}
