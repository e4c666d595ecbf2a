//! Turns files into records.
//!
//! `container` unpacks an input and `sniff` picks its reader. A reader cuts its file into jobs and
//! submits them to the `ReadPipeline`. Each job fills a [`ParsedChunk`] on rayon's pool, and the
//! chunks reach a [`ChunkSink`] in the file's order.

mod chunk;
pub mod classroom;
mod container;
mod epd;
mod game;
mod input;
mod lines;
mod meaning;
mod options;
mod pgn;
mod pipeline;
mod plain;
#[cfg(feature = "download")]
mod remote;
mod selection;
mod sniff;
mod source;
mod stop;
mod successive;
mod table;
mod tally;

pub(crate) use chunk::ParsedChunk;
pub use chunk::PlayerNames;
pub use input::Input;
pub(crate) use options::{ReadOptions, Yield};
pub(crate) use pipeline::ChunkSink;
pub use selection::Selection;
pub(crate) use sniff::TextFormat;
pub(crate) use source::read_inputs;
