//! The one way in which the native runtime can fail.

use crate::graph::Op;

/// An operation that the native runtime cannot run, or not in that place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the native runtime cannot run {0}")]
pub struct Unsupported(pub String);

impl Unsupported {
    pub(crate) fn op(op: &Op) -> Self {
        Unsupported(format!("{:.80}", format!("{op:?}")))
    }
}
