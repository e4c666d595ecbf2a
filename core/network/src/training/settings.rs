//! The settings that decide what a step does.

use serde::{Deserialize, Serialize};

use crate::graph::{Role, Weight};
use crate::precision::Precision;

/// Which rule updates the tower's matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    /// AdamW, like every other weight.
    AdamW,
    /// Orthogonalised momentum.
    Muon,
}

/// How one weight is updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateRule {
    AdamW,
    AdamWWithoutDecay,
    Muon,
}

/// `configs/defaults.toml` describes those that have no comment here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainerSettings {
    pub precision: Precision,
    /// The positions that go through the network at a time, until memory runs out. Above 0.
    pub micro_batch: usize,
    /// The first [`Weight::stage`] that learns. The backward pass stops there.
    pub first_stage: usize,
    pub frozen_norms: bool,
    pub value_weight: f64,
    pub averaging: u64,
    pub optimizer: OptimizerKind,
    pub dense_muon: bool,
    pub weight_decay: f64,
    pub clip_norm: f64,
}

impl TrainerSettings {
    /// The share of the moving average that the newest weights get, if one is kept. Its memory is short at
    /// first, so that the starting weights do not linger.
    pub fn average_share(&self, steps_done: u64) -> Option<f64> {
        (self.averaging > 0).then(|| (self.averaging.min(1 + steps_done / 10) as f64).recip())
    }

    /// `None` for a weight that does not learn.
    pub fn update_rule(&self, weight: &Weight) -> Option<UpdateRule> {
        match weight.role {
            _ if weight.stage < self.first_stage => None,
            Role::Statistic => None,
            Role::Offset => Some(UpdateRule::AdamWWithoutDecay),
            _ if self.optimizer == OptimizerKind::AdamW => Some(UpdateRule::AdamW),
            Role::Hidden => Some(UpdateRule::Muon),
            Role::Outer if self.dense_muon && suits_muon(&weight.shape) => Some(UpdateRule::Muon),
            Role::First | Role::Outer => Some(UpdateRule::AdamW),
        }
    }
}

/// A thin matrix gains nothing from Muon, whose cost grows with the cube of the outputs.
fn suits_muon(shape: &[usize]) -> bool {
    (32..=128).contains(&shape[0]) && shape[1] >= 32
}
