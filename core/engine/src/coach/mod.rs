//! Says what a move missed or allowed, and gives hints. It says nothing that it cannot show with a line.

mod motifs;
mod played_line;
pub(crate) mod reasons;
mod remark;
mod sentence;
mod spoils;
mod tactics;

pub(crate) use motifs::PROVED_MATE;
pub use motifs::{Fact, Motif, facts};
pub use remark::{Bearing, Hint, Remark};
