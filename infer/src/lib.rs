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

mod backend;
pub mod bench;
mod error;
pub mod eval;
pub mod export;
mod load;
pub mod mate;
mod precision;
mod predict;
pub mod probe;
pub mod publish;

pub use backend::{BackendChoice, Evaluation, Kernel, Options, Rounding, Runner, Setup};
pub use error::{Error, Result, set_way_to_torch};
pub use load::{Loaded, load};
pub use precision::Precision;
pub use predict::Prediction;
