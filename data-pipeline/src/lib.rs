//! Chess files in; Parquet datasets and 77-plane batches out.
//!
//! - [`prepare`] reads PGN, tables and EPD, from files, archives or the web, into a [`Dataset`].
//! - [`label`] adds an engine's moves and values, and [`inspect`] describes a dataset.
//! - [`loader`] turns a dataset into shuffled batches of planes.
//! - [`classroom`] stores a class's scenarios and answers.
//!
//! Imports point one way: `record` ← `dataset` ← `output` ← `read` ← `prepare` ← `classroom`. The
//! loader, `label` and `inspect` work on datasets and know nothing of readers.
//!
//! Parallel work runs on rayon's global pool, and its results never depend on the pool's size.
//! Long jobs report [`chessmarro_io::Progress`] to a callback, which can stop them.

pub mod classroom;
mod dataset;
mod error;
mod files;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod hint;
#[cfg(feature = "inspect")]
pub mod inspect;
pub mod label;
pub mod limits;
pub mod loader;
pub mod output;
mod parallel;
pub mod prepare;
mod read;
mod record;
mod text;

pub use dataset::{Dataset, FORMAT_VERSION, Sources};
pub use error::{Error, Result};
pub use files::IfExists;
pub use hint::{Hint, Wording};
pub use parallel::use_pool;
pub use read::Input;
pub use record::{Details, FOLDS, Place, Rejection, Row};
pub use text::read_text;
