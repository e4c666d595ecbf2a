//! A network as a list of operations.

mod builder;
mod fold;
mod lines;
mod network;
mod op;
mod primitives;
mod shapes;

pub use builder::Builder;
pub use network::{Graph, GraphIo, Head};
pub use op::{
    Attention, Binary, HEADS, Init, Lines, NORM_EPSILON, NORM_MOMENTUM, Node, Op, Role, Unary, Weight,
    with_batch,
};
