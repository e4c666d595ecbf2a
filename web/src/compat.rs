//! Names of the first release that have since changed.

#[doc(hidden)]
pub use crate::options::ServerOptions as Options;
