//! Scores networks and engines on suites of positions, and says which differences are real.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use chessmarro_infer::Runner;
//! use chessmarro_infer::eval::{BuiltIn, Contestant, Suite};
//!
//! let starter = chessmarro_model::Model::load("starter".as_ref())?;
//! let contestant = Contestant::network("starter", Runner::open(&starter, Default::default())?)?;
//! let suite = Suite::new().with_built_in(BuiltIn::Classics, &Default::default())?;
//! let report = suite.score(&[contestant], &mut |_| ControlFlow::Continue(()))?;
//! assert!(report.results[0].scores.top1 > Some(0.3));
//! # Ok::<(), chessmarro_infer::Error>(())
//! ```

mod contestant;
mod examples;
mod html;
mod marks;
mod overlap;
mod pairs;
mod positions;
mod protocol;
mod question;
mod report;
mod scoreboard;
pub mod statistics;
mod suite;
mod tables;

pub use contestant::{Contestant, Verdict};
pub use marks::Scores;
pub use question::Split;
pub use report::{Comparison, EvalReport, EvalWarning, Group, Overlap};
pub use suite::{BuiltIn, Suite, USUAL_MATE_DEPTH, USUAL_RATING_BAND};
pub use tables::Table;
