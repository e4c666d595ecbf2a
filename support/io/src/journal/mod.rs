//! A long job's finished work, saved piece by piece so that a kill loses little and the next run goes on.
//!
//! A journal remembers the settings that it was begun with, and refuses to mix in work done with others.
//! [`Journal`] is a file of JSON lines, read from start to end. [`KeyedJournal`] is for a job that looks up
//! single records among more than fit in memory.

mod error;
mod keyed;
mod lines;

pub use error::JournalError;
pub use keyed::KeyedJournal;
pub use lines::Journal;
