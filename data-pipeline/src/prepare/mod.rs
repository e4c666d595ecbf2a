//! Any supported file in, a dataset out.
//!
//! ```
//! use chessmarro_data::Input;
//! use chessmarro_data::prepare::{self, PrepareOptions};
//!
//! let game = Input::Bytes(b"1. e4 e5 2. Cf3 Cc6 *".to_vec());
//! let (rows, report) = prepare::read(&[game], &PrepareOptions::default())?;
//! assert_eq!((report.games, report.positions), (1, 4));
//! assert_eq!(rows[2].played, "g1f3".parse().ok());
//! # Ok::<(), chessmarro_data::Error>(())
//! ```

mod collector;
mod critical;
mod dedupe;
mod file_output;
mod job;
mod options;
mod report;

pub(crate) use job::visit_rows;
pub use job::{engine_games, prepare, read, read_games};
pub use options::PrepareOptions;
pub use report::PrepareReport;

pub use crate::files::REJECTED_SUFFIX;
pub use crate::read::{PlayerNames, Selection};
pub use crate::record::{Column, EvalUnit, Filter, ResultUnit, Speed, Viewpoint};
