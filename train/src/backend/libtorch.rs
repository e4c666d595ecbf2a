//! Training with libtorch, on any device and in any number of processes.

use std::sync::Arc;

pub(crate) use chessmarro_model::torch::Inference as Network;
use chessmarro_model::torch::{C10dGroup, LibtorchTrainer};
use chessmarro_model::{Device, Model};
use chessmarro_network::training::{Collective, Precision, TrainerSettings};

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

    pub(crate) fn shared(&self) -> Arc<dyn Collective + Send + Sync> {
        Arc::new(self.0.clone())
    }
}

pub(crate) fn trainer(
    model: &Model,
    settings: &TrainerSettings,
    device: &Device,
    group: Option<&ProcessGroup>,
) -> Result<LibtorchTrainer> {
    let group = group.map(|group| group.0.clone());
    Ok(LibtorchTrainer::new(model, settings.clone(), device, group)?)
}

pub(super) fn network(model: &Model, device: &Device, precision: Precision) -> Result<Network> {
    Ok(Network::new(model, device, precision)?)
}
