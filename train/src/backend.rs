//! Chooses what takes the steps. No other file of this crate knows which back end that is.

use chessmarro_model::Model;
use chessmarro_model::torch::{C10dGroup, Device, LibtorchTrainer, Network};
use chessmarro_network::Evaluate;
use chessmarro_network::graph::HEADS;
use chessmarro_network::training::{Collective, Precision, Trainer, TrainerSettings};

use crate::config::{Config, TrainConfig};
use crate::error::Result;

/// This process's place among those that train one network together.
#[derive(Clone, Debug)]
pub struct ProcessGroup(C10dGroup);

impl ProcessGroup {
    /// `group` names a c10d process group that is registered in this process. It must take tensors on
    /// the CPU as well as on the job's device. `None` unless `rank` is below `ranks`.
    pub fn new(group: &str, rank: usize, ranks: usize) -> Option<Self> {
        C10dGroup::new(group, rank, ranks).map(ProcessGroup)
    }

    /// Whether this is rank 0.
    pub fn leads(&self) -> bool {
        self.0.rank() == 0
    }

    /// How many processes there are.
    pub fn ranks(&self) -> usize {
        self.0.ranks()
    }

    pub(crate) fn collective(&self) -> &dyn Collective {
        &self.0
    }
}

pub(crate) fn trainer(
    model: &Model,
    teacher: Option<&Model>,
    settings: &TrainerSettings,
    device: &Device,
    group: Option<&ProcessGroup>,
) -> Result<impl Trainer + use<>> {
    let group = group.map(|group| group.0.clone());
    Ok(LibtorchTrainer::new(
        model,
        teacher,
        settings.clone(),
        device,
        group,
    )?)
}

/// A model that does not learn, in 32 bits.
pub(crate) fn frozen(
    model: &Model,
    device: &Device,
) -> Result<impl Evaluate<Error = chessmarro_model::Error> + use<>> {
    Ok(Network::for_inference(model, device, Precision::Fp32)?)
}

/// The settings of each of so many ranks.
pub(crate) fn settings(model: &Model, config: &Config, device: &Device, ranks: usize) -> TrainerSettings {
    let Config { train, optimizer, .. } = config;
    let own_positions = train.batch_size.get().div_ceil(ranks);
    TrainerSettings {
        precision: if train.precision == Precision::Auto {
            device.precision
        } else {
            train.precision
        },
        micro_batch: if train.micro_batch == 0 {
            own_positions
        } else {
            train.micro_batch.min(own_positions)
        },
        first_stage: first_stage(model, train),
        frozen_norms: train.frozen_norms,
        value_weight: train.value_weight,
        teacher_weight: train.teacher_weight,
        averaging: train.averaging,
        optimizer: optimizer.kind,
        weight_decay: optimizer.weight_decay,
        clip_norm: optimizer.clip_norm,
    }
}

/// `frozen_stages` counts from the input and `tuned_stages` from the heads. The one that freezes more holds.
fn first_stage(model: &Model, config: &TrainConfig) -> usize {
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
