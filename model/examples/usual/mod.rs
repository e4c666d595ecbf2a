//! What the examples train with.

use chessmarro_network::training::{OptimizerKind, Precision, TrainerSettings};

/// As configs/defaults.toml has them.
pub fn settings(micro_batch: usize) -> TrainerSettings {
    TrainerSettings {
        precision: Precision::Bf16,
        micro_batch,
        first_stage: 0,
        frozen_norms: false,
        value_weight: 0.25,
        teacher_weight: 0.0,
        averaging: 0,
        optimizer: OptimizerKind::Muon,
        weight_decay: 0.05,
        clip_norm: 4.0,
    }
}
