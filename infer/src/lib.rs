//! Using a trained network: predicting, scoring, exporting and publishing.
//!
//! ```
//! use chessmarro_infer::Runner;
//! use chessmarro_model::{Architecture, Model, Tower};
//!
//! let model = Model::random(Architecture::Tower(Tower::new(1, 8)), 0)?;
//! let prediction = Runner::open(&model, Default::default())?.predict(&shakmaty::Chess::new())?;
//! assert_eq!(prediction.policy.len(), 20);
//! # Ok::<(), chessmarro_infer::Error>(())
//! ```

mod anonymous;
mod backend;
pub mod bench;
mod blend;
mod difference;
mod error;
pub mod eval;
pub mod export;
mod load;
mod predict;
pub mod probe;
pub mod publish;
mod samples;
mod setting;

pub use backend::{BackendChoice, Isolation, RunOptions, Runner, Setup, answer_isolated};
pub use blend::Blend;
pub use chessmarro_kernels::Kernel;
pub use chessmarro_network::Evaluation;
pub use error::{Error, Result};
pub use load::{LoadOptions, Loaded, load};
pub use predict::Prediction;
pub use setting::Setting;
