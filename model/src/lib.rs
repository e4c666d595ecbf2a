//! What a Chessmarro network is.
//!
//! An [`Architecture`] unfolds into a [`graph::Graph`] of plain operations, which libtorch, the
//! portable back end and the exporters all walk. A [`Model`] is an architecture with its weights.
//!
//! ```
//! use chessmarro_model::{Architecture, Model, Tower};
//!
//! let model = Model::random(Architecture::Tower(Tower::new(2, 16)), 7)?;
//! let again = Model::from_bytes(&model.to_bytes())?;
//! assert_eq!(again.weights(), model.weights());
//! # Ok::<(), chessmarro_model::Error>(())
//! ```
//!
//! The `torch` feature adds the [`torch`] module, which runs a graph on libtorch.

mod architecture;
mod array;
mod device;
mod error;
pub mod features;
mod fold;
pub mod graph;
mod model;
mod pth;
pub mod score;
pub mod snapshots;
pub mod tensor_file;
#[cfg(feature = "torch")]
pub mod torch;

pub use architecture::{Architecture, Design, Original, Tower};
pub use array::{Array, Storage};
pub use device::DeviceChoice;
pub use error::{Error, Result};
pub use model::{FORMAT_VERSION, MODEL_FILE, Model, Provenance, STARTER};
