//! Scores on held-out positions.

use chessmarro_data::Row;
use chessmarro_data::loader::Batch;
use chessmarro_model::score::{Answer, Tally};
use chessmarro_model::torch::{Mode, Network, array_of};
use serde::{Deserialize, Serialize};

use crate::batch::Tensors;
use crate::error::Result;

/// Held-out scores, under the names that run files give them. One is `None` where no held-out position has what it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// The share of positions whose highest legal logit is a right move.
    pub val_top1: Option<f64>,
    /// The share with a right move among the highest three.
    pub val_top3: Option<f64>,
    /// Top-1 from ply 10 on.
    pub val_top1_from_ply_10: Option<f64>,
    /// The policy's log-loss over the legal moves.
    pub val_log_loss: Option<f64>,
    /// The value's mean squared error.
    pub val_value_mse: Option<f64>,
}

impl Scores {
    /// What the best model is chosen by; lower is better.
    pub(crate) fn loss(&self) -> Option<f64> {
        self.val_log_loss.or(self.val_value_mse)
    }
}

/// One line of `metrics.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// Steps so far.
    pub step: u64,
    /// Positions so far.
    pub positions: u64,
    /// Seconds so far, validation included.
    pub seconds: f64,
    /// The training loss of the last few steps.
    pub loss: f64,
    /// The scores at this step.
    #[serde(flatten)]
    pub scores: Scores,
}

/// The held-out positions, packed once.
pub(crate) struct Validation {
    batches: Vec<(Tensors, Vec<Answer>)>,
}

impl Validation {
    pub fn new(rows: &[Row], batch_size: usize, device: tch::Device) -> Result<Self> {
        let pack = |rows: &[Row]| {
            let batch = Batch::of_rows(rows)?;
            let answers = rows.iter().enumerate().map(|(i, row)| {
                let (right, shares) = batch.answers(i, row);
                Answer::new(right, shares, row.value, row.fen.ply())
            });
            Ok((Tensors::pack(&batch, device)?.send(device)?, answers.collect()))
        };
        Ok(Validation { batches: rows.chunks(batch_size).map(pack).collect::<Result<_>>()? })
    }

    pub fn positions(&self) -> usize {
        self.batches.iter().map(|(_, answers)| answers.len()).sum()
    }

    /// Scores in 32 bits, as the saved model will be run.
    pub fn score(&self, network: &Network) -> Result<Scores> {
        let _no_gradients = tch::no_grad_guard();
        let mut tally = Tally::default();
        for (batch, answers) in &self.batches {
            let outputs = network.forward_packed(&batch.bytes, Mode::Infer)?;
            let (logits, values) =
                (array_of(&batch.log_policy(&outputs.policy)?)?, array_of(&outputs.value)?);
            for ((logits, &value), answer) in
                logits.values().chunks(logits.shape()[1]).zip(values.values()).zip(answers)
            {
                tally.add(logits, value, answer);
            }
        }
        let scores = tally.scores();
        Ok(Scores {
            val_top1: scores.top1,
            val_top3: scores.top3,
            val_top1_from_ply_10: scores.top1_from_ply_10,
            val_log_loss: scores.log_loss,
            val_value_mse: scores.value_mse,
        })
    }
}
