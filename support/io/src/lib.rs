//! What every long job needs from files: writes that a kill cannot spoil, and a way to go on afterwards.
//!
//! - [`AtomicFile`] makes a file appear whole or not at all, and [`open_locked`] keeps other processes out.
//! - [`replacement`] does the same for a folder of results.
//! - [`journal`] saves a job's work piece by piece, so that the next run resumes it.
//! - [`Progress`] goes to a callback, which can cancel the job. [`events`] carries it to another process.

mod atomic;
mod error;
pub mod events;
mod files;
pub mod journal;
mod progress;
mod rename;
pub mod replacement;
mod scratch;

pub use atomic::{AtomicFile, IfExists};
pub use error::{AtPath, Error, Result};
pub use files::{
    folder_of, hidden_beside, is_clutter, link_target, make_folder, open_locked, read_limited, with_suffix,
};
pub use progress::{CancelToken, OnProgress, Progress};
pub use rename::rename_over;
pub use scratch::Scratch;
