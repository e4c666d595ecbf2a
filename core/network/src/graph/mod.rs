//! A network as a list of operations.

mod builder;
mod fold;
mod network;
mod op;
pub(crate) mod patterns;

pub use builder::Builder;
pub use network::{Graph, GraphIo, Head};
pub use op::{Binary, HEADS, Init, NORM_EPSILON, NORM_MOMENTUM, Node, Op, Role, Unary, Weight, with_batch};
pub use patterns::AttentionPattern;
