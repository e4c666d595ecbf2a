//! The libtorch back end, in 32 bits on any device.

use chessmarro_model::features::Inputs;
use chessmarro_model::torch::{self, Device, Mode, Network, array_of, bridge, tensor_of};
use chessmarro_model::{Array, DeviceChoice, Model};
use tch::Tensor;

use super::{Backend, Outputs, Runner};
use crate::error::Result;

pub(super) fn open(model: &Model, choice: DeviceChoice) -> Result<Runner> {
    bridge::tune_process();
    bridge::allow_tf32(false)?;
    let device = Device::open(choice)?;
    let network = Network::frozen(model.folded_graph(), device.handle)?;
    Ok(Runner { backend: Box::new(network), device: device.choice, passed_over: device.passed_over })
}

impl Backend for Network {
    fn run_packed(&self, inputs: &Inputs) -> Result<Outputs> {
        fetch(&self.forward_packed(&Tensor::f_from_slice(inputs.bytes())?.f_to(self.device())?, Mode::Infer)?)
    }

    fn run_planes(&self, planes: &Array) -> Result<Outputs> {
        fetch(&self.forward_planes(&tensor_of(planes)?.f_to(self.device())?)?)
    }
}

fn fetch(outputs: &torch::Outputs) -> Result<Outputs> {
    Ok([array_of(&outputs.policy)?, array_of(&outputs.value)?])
}
