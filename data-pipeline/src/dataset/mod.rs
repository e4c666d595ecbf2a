//! Datasets: Parquet files with a position in each row.

mod checksums;
pub(crate) mod columns;
mod damage;
pub(crate) mod footer;
mod group;
mod open;
mod sources;

pub(crate) use checksums::Checksums;
pub(crate) use damage::{Damage, without_panic};
pub use footer::{FORMAT_VERSION, Notes};
pub(crate) use group::{GROUP_ROWS, Group};
pub use open::Dataset;
pub(crate) use open::{every_nth, spread};
pub use sources::Sources;
