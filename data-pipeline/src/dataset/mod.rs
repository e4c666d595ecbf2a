//! Datasets: Parquet files with a position in each row.

pub(crate) mod columns;
mod damage;
mod group;
mod open;
mod sources;

pub(crate) use damage::{Damage, without_panic};
pub use group::FORMAT_VERSION;
pub(crate) use group::{GROUP_ROWS, Group, VERSION_KEY, check_version};
pub use open::Dataset;
pub(crate) use open::{every_nth, spread};
pub use sources::Sources;
