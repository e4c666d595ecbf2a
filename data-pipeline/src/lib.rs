//! Chess files in; Parquet datasets and 77-plane batches out.
//!
//! - [`prepare`] reads PGN, tables and EPD, from files, archives or the web, into a [`Dataset`].
//! - [`inspect`] describes a dataset.
//! - [`loader`] turns a dataset into shuffled batches of planes.
//! - [`scenarios`] reads a class's scenarios and answers.
//!
//! Imports point one way: `record` ← `dataset` ← `output` ← `read` ← `prepare` ← `scenarios`. The
//! loader and `inspect` work on datasets and know nothing of readers.
//!
//! Parallel work runs on rayon's global pool, and its results never depend on the pool's size.
//! Long jobs report [`chessmarro_io::Progress`] to a callback, which can stop them.

mod dataset;
mod error;
mod files;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod hint;
#[cfg(feature = "inspect")]
pub mod inspect;
pub mod limits;
pub mod loader;
pub mod output;
mod parallel;
pub mod prepare;
mod read;
mod record;
pub mod scenarios;
mod text;

pub use dataset::{Dataset, FORMAT_VERSION, Notes, Sources};
pub use error::{Error, Result};
pub use hint::{Hint, Setting, Wording};
pub use parallel::use_pool;
pub use read::Input;
pub use record::{Analysis, FOLDS, Place, Rejection, Row, Teaching};
pub use text::read_text;
