//! Devices, and libtorch on them.
//!
//! Loading libtorch takes over half a second and some 500 MB, and many machines have none. So all the code that
//! needs it is in a library, `chessmarro-torch`, which this crate loads at the first call. [`Inference`] evaluates,
//! [`LibtorchTrainer`] trains, and [`ProcessGroup`] joins processes.

pub mod abi;
mod crossing;
mod device;
pub mod driver;
mod error;
mod group;
mod inference;
mod library;
mod survey;
mod trainer;
mod trial;

pub use device::{Device, DeviceChoice};
pub use error::{Error, Result};
pub use group::ProcessGroup;
pub use inference::Inference;
pub use library::{TORCH_VERSION, has_libtorch, set_finder, set_threads};
pub use survey::Survey;
pub use trainer::LibtorchTrainer;
pub use trial::{first_moves, train_briefly};
