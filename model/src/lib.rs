//! Architectures, model files and `starter`.
//!
//! An [`Architecture`] becomes a graph of plain operations, which every back end and exporter walks. A
//! [`Model`] is an architecture with its weights.
//!
//! ```
//! use chessmarro_model::{Architecture, Model, Tower};
//!
//! let model = Model::random(Architecture::Tower(Tower::new(2, 16)), 7)?;
//! let again = Model::from_bytes(&model.to_bytes())?;
//! assert_eq!(again.weights(), model.weights());
//! # Ok::<(), chessmarro_model::Error>(())
//! ```

mod architecture;
mod credit;
mod error;
mod files;
mod fold;
mod grow;
mod lc0;
pub mod lookahead;
pub mod mirror;
mod model;
pub mod onnx;
mod provenance;
mod pth;
pub mod score;
mod shipped;
pub mod snapshots;
pub mod tensor_file;

pub use architecture::{Architecture, Design, Lc0, OnnxFile, Original, Tower};
pub use error::{Error, Result};
pub use files::model_in;
pub use grow::Growth;
pub use model::{FORMAT_VERSION, MODEL_FILE, MODULE_FILE, Model, OnnxExport};
pub use provenance::{Ancestor, Heads, Provenance, Relation};
pub use pth::script;
pub use shipped::{LICHESS_DATA, STARTER, STOCKFISH_DATA, Shipped};
