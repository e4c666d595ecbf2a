//! What a training loop asks of a back end. The loop is in `chessmarro-train`.

mod batch;
mod collective;
mod constants;
mod settings;
pub mod state_names;
mod trainer;

pub use batch::{BatchSpec, PackedPositions, TrainingBatch};
pub use collective::{Collective, LostRank, SingleProcess};
pub use constants::{MIN_MICRO_BATCH, SOFTENING, adamw, muon};
pub use settings::{OptimizerKind, TrainerSettings, UpdateRule};
pub use trainer::{Stager, Trainer, TrainerError};
