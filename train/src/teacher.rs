//! A network whose answers are blended into a batch's targets, before either trainer sees them.

use chessmarro_chess::Observation;
use chessmarro_data::loader::Batch;
use chessmarro_engine::search::value_check;
use chessmarro_model::onnx::{OnnxInputs, OnnxNetwork};
use chessmarro_model::{Heads, Model};
use chessmarro_network::training::TrainingBatch;
use chessmarro_network::{Evaluate, Evaluation};

use crate::error::{Error, Result};
use crate::frozen::Frozen;
use crate::job::Job;

enum Network {
    Ours(Frozen),
    Onnx(Box<OnnxNetwork>),
}

pub(crate) struct Teacher {
    network: Network,
    /// What it has to teach. A value that knows nothing would only pull the pupil's towards 0.
    pub heads: Heads,
    /// Its share of a target that the data gives too.
    share: f32,
}

impl Teacher {
    pub fn open(model: &Model, job: &Job) -> Result<Self> {
        let network = match model.file_to_run() {
            Some((file, _)) => {
                let threads = rayon::current_num_threads();
                Network::Onnx(Box::new(OnnxNetwork::open(file, OnnxInputs::of(model), threads)?))
            }
            None => Network::Ours(Frozen::rounded(model, job)?),
        };
        let mut teacher = Teacher {
            network,
            heads: model.heads(),
            share: job.config.train.teacher_weight as f32,
        };
        teacher.heads.value &= value_check::passes(&teacher.answers(&value_check::observations())?);
        if teacher.heads == Heads::default() {
            return Err(Error::TeacherKnowsNothing);
        }
        Ok(teacher)
    }

    fn answers(&self, observations: &[Observation]) -> Result<Vec<Evaluation>> {
        Ok(match &self.network {
            Network::Ours(network) => network.evaluations(observations)?,
            Network::Onnx(network) => network.evaluations(observations)?,
        })
    }

    /// `targets` were packed from `batch`.
    pub fn teach(&self, batch: &Batch, targets: &mut TrainingBatch) -> Result<()> {
        let answers = self.answers(&targets.observations)?;
        blend(targets, batch, &answers, self.heads, self.share);
        Ok(())
    }
}

/// Where the data has no label, the teacher's answer is the whole target.
fn blend(targets: &mut TrainingBatch, batch: &Batch, answers: &[Evaluation], heads: Heads, share: f32) {
    let share_beside = |has_label: bool| if has_label { share } else { 1.0 };
    let all = batch.weight_sums().all;
    if heads.policy {
        let rows = targets.policy.chunks_mut(targets.positions.width);
        for ((row, answer), weight) in rows.zip(answers).zip(&batch.weights) {
            let share = share_beside(row.iter().any(|&target| target > 0.0));
            for (target, taught) in row.iter_mut().zip(answer.probabilities()) {
                *target += share * (weight * taught - *target);
            }
        }
        targets.weights[0] = all;
    }
    if heads.value {
        let rows = targets.value.as_chunks_mut().0.iter_mut();
        for (([value, value_weight], answer), &weight) in rows.zip(answers).zip(&batch.weights) {
            *value += share_beside(*value_weight > 0.0) * (answer.value - *value);
            *value_weight = weight;
        }
        targets.weights[1] = all;
    }
}

#[cfg(test)]
mod tests {
    use chessmarro_data::Row;
    use chessmarro_network::training::BatchSpec;

    use super::*;

    #[test]
    fn it_shares_a_labelled_position_and_has_a_bare_one_to_itself() {
        let bare = Row::of(&shakmaty::Chess::new());
        let mut labelled = bare.clone();
        labelled.played = "e2e4".parse().ok();
        labelled.value = Some(-1.0);
        let batch = Batch::of_rows(&[labelled, bare]).unwrap();
        let taught = |heads| {
            let mut targets = crate::batch::pack(&batch, &BatchSpec::of(Model::starter().graph()));
            let even = vec![Evaluation::new(vec![0.0; 20], 1.0); 2];
            blend(&mut targets, &batch, &even, heads, 0.75);
            targets
        };
        let targets = taught(Heads::BOTH);
        let rows = targets.policy.chunks(targets.positions.width);
        let highest: Vec<_> = rows.map(|row| row.iter().copied().fold(0.0, f32::max)).collect();
        assert!((highest[0] - 0.2875).abs() < 1e-6 && (highest[1] - 0.05).abs() < 1e-6);
        assert_eq!(
            (targets.value, targets.weights),
            (vec![0.5, 1.0, 1.0, 1.0], [2.0, 2.0, 1.0])
        );
        let without_value = taught(Heads {
            policy: true,
            value: false,
        });
        assert_eq!(without_value.value, [-1.0, 1.0, 0.0, 0.0]);
    }
}
