//! Stands in for the libtorch back end in a build without it.

use std::sync::Arc;

use chessmarro_chess::Observation;
use chessmarro_model::{Device, Model};
use chessmarro_network::Evaluation;
use chessmarro_network::native::NativeTrainer;
use chessmarro_network::training::{Collective, Precision, TrainerSettings};

use crate::error::{Error, Result};

/// Several processes need libtorch, so there never is one.
#[derive(Clone, Debug)]
pub enum ProcessGroup {}

impl ProcessGroup {
    pub fn new(_group: &str, _rank: usize, _ranks: usize) -> Option<Self> {
        None
    }

    pub fn leads(&self) -> bool {
        match *self {}
    }

    pub fn ranks(&self) -> usize {
        match *self {}
    }

    pub(crate) fn collective(&self) -> &dyn Collective {
        match *self {}
    }

    pub(crate) fn shared(&self) -> Arc<dyn Collective + Send + Sync> {
        match *self {}
    }
}

pub(crate) enum Network {}

impl Network {
    pub fn evaluate(&self, _: &[Observation], _: &mut [Evaluation]) -> chessmarro_model::Result<()> {
        match *self {}
    }
}

pub(crate) fn trainer(
    _: &Model,
    _: &TrainerSettings,
    _: &Device,
    _: Option<&ProcessGroup>,
) -> Result<NativeTrainer> {
    Err(Error::NoTorch)
}

pub(super) fn network(_: &Model, _: &Device, _: Precision) -> Result<Network> {
    Err(Error::NoTorch)
}
