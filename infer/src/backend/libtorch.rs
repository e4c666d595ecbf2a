//! The libtorch back end, on any device.

use chessmarro_data::encoding::{POLICY_SIZE, Planes};
use chessmarro_model::features::Inputs;
use chessmarro_model::torch::{self, Device, Mode, Network, array_of, bridge, tensor_of};
use chessmarro_model::{Array, DeviceChoice, Model};
use tch::{Kind, Tensor};

use super::{Backend, Evaluation, Outputs, Ratings};
use crate::error::Result;
use crate::precision::Precision;

pub(super) fn device(choice: DeviceChoice) -> Result<Device> {
    Ok(Device::open(choice)?)
}

/// With no gradients to hold, fp16's finer steps count for more than bf16's range.
pub(super) fn usual_precision(device: &Device) -> Precision {
    if device.handle.is_cuda() && device.precision != torch::Precision::Fp32 {
        Precision::Fp16
    } else {
        Precision::Fp32
    }
}

pub(super) fn open(model: &Model, device: &Device, precision: Precision) -> Result<Box<dyn Backend>> {
    bridge::tune_process();
    bridge::allow_tf32(false)?;
    let kind = match precision {
        Precision::Fp16 => Kind::Half,
        Precision::Bf16 => Kind::BFloat16,
        _ => Kind::Float,
    };
    Ok(Box::new(
        Network::frozen(model.folded_graph(), device.handle)?.in_kind(kind)?,
    ))
}

impl Backend for Network {
    /// Only the legal moves' logits come back from the device, with the values, in one copy.
    fn evaluate(&self, positions: &[Planes], ratings: Ratings, out: &mut [Evaluation]) -> Result<()> {
        let graph = self.graph();
        let device = self.device();
        let inputs = Inputs::of(graph.sight, positions.iter().map(|planes| &planes.0));
        let places = (0..inputs.len()).flat_map(|i| {
            inputs
                .legal_logits(i)
                .iter()
                .map(move |&place| (i * POLICY_SIZE + usize::from(place)) as i64)
        });
        let places = Tensor::f_from_slice(&places.collect::<Vec<_>>())?.f_to(device)?;
        let ratings = ratings
            .array(positions.len(), graph.rating())
            .as_ref()
            .map(tensor_of)
            .transpose()?;
        let ratings = ratings.map(|ratings| ratings.f_to(device)).transpose()?;
        let outputs = self.forward_packed(
            &Tensor::f_from_slice(inputs.bytes())?.f_to(device)?,
            ratings.as_ref(),
            Mode::Infer,
        )?;
        let numbers = array_of(&Tensor::f_cat(
            &[outputs.value.f_reshape([-1])?, outputs.policy.f_take(&places)?],
            0,
        )?)?;
        let (values, logits) = numbers.values().split_at(positions.len());
        let mut logits = logits.iter().copied();
        for (i, (evaluation, &value)) in out.iter_mut().zip(values).enumerate() {
            evaluation.set(logits.by_ref().take(inputs.legal_logits(i).len()), value);
        }
        Ok(())
    }

    fn run_planes(&self, planes: &Array) -> Option<Result<Outputs>> {
        let run = || {
            let outputs = self.forward_planes(&tensor_of(planes)?.f_to(self.device())?)?;
            Ok([array_of(&outputs.policy)?, array_of(&outputs.value)?])
        };
        Some(run())
    }
}
