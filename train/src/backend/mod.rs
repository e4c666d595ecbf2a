//! Chooses what takes the steps.

pub(crate) mod native;

use std::fmt;

use chessmarro_kernels::Kernel;
use chessmarro_model::Model;
use chessmarro_network::Precision;
use chessmarro_network::graph::HEADS;
use chessmarro_network::training::TrainerSettings;
use chessmarro_torch_client::{Device, DeviceChoice};
use serde::{Serialize, Serializer};

use crate::config::{Config, TrainConfig};
use crate::error::{Error, Result};

/// What takes a run's steps. A run that began on one can go on with the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Our own kernels for this instruction set, on the CPU.
    Native(Kernel),
    /// On any device.
    Libtorch,
}

impl Backend {
    /// The one that is asked for, or else the native one wherever it can train.
    ///
    /// # Errors
    /// When the native one is asked for and cannot do the job.
    pub fn choose(asked: Option<Backend>, device: &Device) -> Result<Backend> {
        let can_be_native = device.choice == DeviceChoice::Cpu;
        match asked {
            Some(Backend::Native(_)) if !can_be_native => Err(Error::NativeNeedsCpu),
            Some(backend) => Ok(backend),
            None if can_be_native => Ok(Backend::Native(Kernel::best())),
            None => Ok(Backend::Libtorch),
        }
    }

    /// What a run with these settings trains in.
    pub(crate) fn precision(self, train: &TrainConfig, device: &Device) -> Precision {
        train.precision.unwrap_or(self.fastest_precision(device))
    }

    /// Even with no bf16 instructions, the native back end gains from saving half the bytes.
    pub fn fastest_precision(self, device: &Device) -> Precision {
        match self {
            Backend::Native(kernel) if kernel.is_portable() => Precision::Fp32,
            Backend::Native(_) => Precision::Bf16,
            Backend::Libtorch => device.precision,
        }
    }
}

/// As `native (avx2)`.
impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Backend::Native(kernel) => write!(f, "native ({kernel})"),
            Backend::Libtorch => f.write_str("libtorch"),
        }
    }
}

/// Its name alone.
impl Serialize for Backend {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(if *self == Backend::Libtorch {
            "libtorch"
        } else {
            "native"
        })
    }
}

/// The settings of each of so many ranks.
pub(crate) fn settings(
    model: &Model,
    config: &Config,
    backend: Backend,
    device: &Device,
    ranks: usize,
) -> TrainerSettings {
    let Config { train, optimizer, .. } = config;
    let own_positions = train.batch_size.get().div_ceil(ranks);
    TrainerSettings {
        precision: backend.precision(train, device),
        micro_batch: if train.micro_batch == 0 {
            own_positions
        } else {
            train.micro_batch.min(own_positions)
        },
        first_stage: first_stage(model, train),
        frozen_norms: train.frozen_norms,
        value_weight: train.value_weight,
        averaging: train.averaging,
        optimizer: optimizer.kind,
        dense_muon: optimizer.dense_muon,
        weight_decay: optimizer.weight_decay,
        clip_norm: optimizer.clip_norm,
    }
}

/// `frozen_stages` counts from the input and `tuned_stages` from the heads. The one that freezes more holds.
pub(crate) fn first_stage(model: &Model, config: &TrainConfig) -> usize {
    let last = model
        .graph()
        .weights()
        .map(|weight| weight.stage)
        .filter(|&stage| stage != HEADS)
        .max();
    let by_tuned = match last {
        Some(last) if config.tuned_stages > 0 => (last + 1).saturating_sub(config.tuned_stages),
        _ => 0,
    };
    config.frozen_stages.max(by_tuned)
}
