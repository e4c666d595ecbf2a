//! A teacher that is someone's own ONNX file. No trainer can run it, so its answers go into the targets on
//! the loader's threads.

use chessmarro_model::{OnnxFile, OnnxNetwork};
use chessmarro_network::Evaluate;
use chessmarro_network::training::TrainingBatch;

use crate::error::Result;

pub(crate) struct OnnxTeacher {
    network: OnnxNetwork,
    /// Its share of the targets.
    weight: f32,
}

impl OnnxTeacher {
    pub fn open(file: &OnnxFile, weight: f64) -> Result<Self> {
        Ok(OnnxTeacher {
            network: OnnxNetwork::open(&file.bytes, rayon::current_num_threads())?,
            weight: weight as f32,
        })
    }

    pub fn teach(&self, batch: &mut TrainingBatch) -> Result<()> {
        let answers = self.network.evaluations(&batch.observations)?;
        let targets = batch
            .policy
            .chunks_mut(batch.positions.width)
            .zip(batch.value.chunks_mut(2));
        for ((shares, value), answer) in targets.zip(answers) {
            let total: f32 = shares.iter().sum();
            for (share, taught) in shares.iter_mut().zip(answer.probabilities()) {
                *share += self.weight * (total * taught - *share);
            }
            if self.network.has_value() {
                value[0] += self.weight * (answer.value - value[0]);
            }
        }
        Ok(())
    }
}
