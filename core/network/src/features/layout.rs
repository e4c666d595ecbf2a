//! Where the groups of features begin and end.

use super::exchanges::EXCHANGES;
use super::threats::THREATS;

/// The number of feature planes.
pub const FEATURES: usize = FIRST_EXCHANGE + EXCHANGES;
pub(super) const FIRST_THREAT: usize = 48;
pub const FIRST_EXCHANGE: usize = FIRST_THREAT + 2 * THREATS.len();
