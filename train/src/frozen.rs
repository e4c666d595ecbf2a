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
    /// In fp32, so that its scores are the same on every machine.
    pub fn new(model: &Model, job: &Job) -> Result<Self> {
        Frozen::in_precision(model, job, Precision::Fp32)
    }

    /// In 16 bits, if the job trains in them and they are faster. It is for targets and games, not for scores.
    pub fn rounded(model: &Model, job: &Job) -> Result<Self> {
        let backend = job.chosen_backend()?;
        let trained_in = backend.precision(&job.config.train, &job.device);
        let precision = match backend {
            Backend::Native(kernel) if trained_in != Precision::Fp32 && kernel.gains_from_int16() => {
                Precision::Int16
            }
            Backend::Libtorch if job.device.is_cuda() => trained_in,
            _ => Precision::Fp32,
        };
        Frozen::in_precision(model, job, precision)
    }

    fn in_precision(model: &Model, job: &Job, precision: Precision) -> Result<Self> {
        let network = match job.chosen_backend()? {
            Backend::Native(kernel) => Network::Native(Box::new(native::network(model, kernel, precision)?)),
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
