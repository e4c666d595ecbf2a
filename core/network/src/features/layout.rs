//! Where the groups of features begin and end.

use super::threats::THREATS;

/// The number of feature planes.
pub const FEATURES: usize = FIRST_THREAT + 2 * THREATS.len();
pub(super) const FIRST_THREAT: usize = 48;
