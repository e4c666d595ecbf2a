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
    Ok(Runner {
        device: device.choice,
        passed_over: device.passed_over,
        ..Runner::on(network, model.graph())
    })
}

impl Backend for Network {
    fn run_packed(&self, inputs: &Inputs, ratings: Option<&Array>) -> Result<Outputs> {
        let bytes = Tensor::f_from_slice(inputs.bytes())?.f_to(self.device())?;
        let ratings =
            ratings.map(tensor_of).transpose()?.map(|ratings| ratings.f_to(self.device())).transpose()?;
        fetch(&self.forward_packed(&bytes, ratings.as_ref(), Mode::Infer)?)
    }

    fn run_planes(&self, planes: &Array) -> Result<Outputs> {
        fetch(&self.forward_planes(&tensor_of(planes)?.f_to(self.device())?)?)
    }
}

fn fetch(outputs: &torch::Outputs) -> Result<Outputs> {
    Ok([array_of(&outputs.policy)?, array_of(&outputs.value)?])
}
