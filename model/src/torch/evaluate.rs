//! Inference with libtorch, on any device.

use chessmarro_chess::Observation;
use chessmarro_network::features::Inputs;
use chessmarro_network::training::Precision;
use chessmarro_network::{Array, Evaluate, Evaluation};
use tch::Tensor;

use super::convert::{array_of, reduced_kind, tensor_of};
use super::network::{Mode, Network};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::model::Model;

impl Network {
    /// A model with its batch norms folded, in this precision throughout.
    pub fn for_inference(model: &Model, device: &Device, precision: Precision) -> Result<Self> {
        let network = Network::frozen(model.folded_graph(), device.handle)?;
        match reduced_kind(precision) {
            Some(kind) => network.in_kind(kind),
            None => Ok(network),
        }
    }

    /// From float planes to all the logits and the values, as an export does it.
    pub fn run_planes(&self, planes: &Array) -> Result<[Array; 2]> {
        let outputs = self.forward_planes(&tensor_of(planes)?.f_to(self.device())?)?;
        Ok([array_of(&outputs.policy)?, array_of(&outputs.value)?])
    }

    fn ratings(&self, observations: &[Observation]) -> Result<Option<Tensor>> {
        let Some(assumed) = self.graph().rating() else {
            return Ok(None);
        };
        let ratings: Vec<_> = observations
            .iter()
            .map(|own| self.graph().sight.rating(own, assumed))
            .collect();
        Ok(Some(
            Tensor::f_from_slice(&ratings)?
                .f_view([-1, 1])?
                .f_to(self.device())?,
        ))
    }
}

impl Evaluate for Network {
    type Error = Error;

    /// Only the legal moves' logits come back from the device, with the values, in one copy.
    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        if observations.is_empty() {
            return Ok(());
        }
        let _no_gradients = tch::no_grad_guard();
        let mut inputs = Inputs::default();
        inputs.encode(self.graph().sight, observations);
        let bytes = Tensor::f_from_slice(inputs.bytes())?.f_to(self.device())?;
        let outputs = self.forward_packed(&bytes, self.ratings(observations)?.as_ref(), Mode::Infer)?;
        let width = outputs.policy.size()[1] as usize;
        let mut places = Vec::new();
        for i in 0..inputs.len() {
            places.extend(
                inputs
                    .legal_logits(i)
                    .iter()
                    .map(|&place| (i * width + usize::from(place)) as i64),
            );
        }
        let places = Tensor::f_from_slice(&places)?.f_to(self.device())?;
        let numbers = array_of(&Tensor::f_cat(
            &[outputs.value.f_reshape([-1])?, outputs.policy.f_take(&places)?],
            0,
        )?)?;
        let (values, logits) = numbers.values().split_at(observations.len());
        let mut logits = logits.iter().copied();
        for (i, (evaluation, &value)) in out.iter_mut().zip(values).enumerate() {
            evaluation.set(logits.by_ref().take(inputs.legal_logits(i).len()), value);
        }
        Ok(())
    }
}
