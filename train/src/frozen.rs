//! A network that does not learn, such as a parent or a teacher.

use chessmarro_chess::Observation;
use chessmarro_model::Model;
use chessmarro_network::native::Native;
use chessmarro_network::{Evaluate, Evaluation, Precision, Takes};
use chessmarro_torch_client::Inference;

use crate::backend::{Backend, native};
use crate::error::Result;
use crate::job::Job;

/// On a job's device.
pub(crate) struct Frozen {
    network: Network,
    takes: Takes,
}

enum Network {
    Native(Box<Native>),
    Libtorch(Inference),
}

impl Frozen {
    pub fn new(model: &Model, job: &Job) -> Result<Self> {
        Frozen::in_precision(model, job, Precision::Fp32)
    }

    /// The native back end has only fp32.
    pub fn in_precision(model: &Model, job: &Job, precision: Precision) -> Result<Self> {
        let network = match job.chosen_backend()? {
            Backend::Native(kernel) => Network::Native(Box::new(native::network(model, kernel)?)),
            Backend::Libtorch => {
                Network::Libtorch(Inference::new(model.folded_graph(), &job.device, precision)?)
            }
        };
        Ok(Frozen {
            network,
            takes: model.takes(),
        })
    }
}

impl Evaluate for Frozen {
    type Error = chessmarro_torch_client::Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), Self::Error> {
        let observations = &*self.takes.of(observations);
        match &self.network {
            Network::Native(network) => network
                .evaluate(observations, out)
                .map_err(|never| match never {}),
            Network::Libtorch(network) => network.evaluate(observations, out),
        }
    }
}
