//! Says what a move missed or allowed, and gives hints. It says nothing that it cannot show with a line.

mod motifs;
mod remark;
mod sentence;

pub(crate) use motifs::PROVED_MATE;
pub use motifs::{Fact, Motif, facts};
pub use remark::{Bearing, Hint, Remark};
pub use sentence::Sentence;
