//! Chess files in; Parquet datasets and 77-plane batches out.
//!
//! - [`prepare`] reads PGN, tables and EPD, from files, archives or the web, into a [`Dataset`].
//! - [`label`] adds an engine's moves and values, and [`inspect`] describes a dataset.
//! - [`loader`] turns a dataset into shuffled batches of [`encoding::Planes`].
//!
//! Parallel work runs on rayon's global pool, and its results never depend on the pool's size.
//! Long jobs report [`Progress`] to a callback, which can stop them.

pub mod atomic;
pub mod classroom;
mod dataset;
mod epd;
mod error;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod game;
mod input;
#[cfg(feature = "inspect")]
pub mod inspect;
pub mod label;
pub mod limits;
pub mod loader;
pub mod output;
pub mod page;
mod parallel;
mod pgn;
pub mod prepare;
mod rejection;
#[cfg(feature = "download")]
mod remote;
mod table;

pub use chessmarro_chess::{
    FenText, Language, Phase, WrittenGame, centipawns_of, encoding, parse_fen, parse_move,
    value_of_centipawns,
};
pub use dataset::{Dataset, Details, FOLDS, FORMAT_VERSION, Row, Sources};
pub use error::{Error, Result};
pub use input::Input;
pub use input::text::{clean as clean_text, read_text};
pub use parallel::use_pool;
pub use rejection::{Fault, Place, Reason, Rejection, Repair};
#[cfg(feature = "download")]
pub use remote::hub;

/// How far a long job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Positions handled so far.
    pub positions: u64,
    /// Work done, in bytes or rows.
    pub done: u64,
    /// All the work, in the same unit; 0 when it is not known.
    pub total: u64,
}

impl Progress {
    /// Takes the fields in order.
    pub fn new(positions: u64, done: u64, total: u64) -> Self {
        Progress {
            positions,
            done,
            total,
        }
    }
}
