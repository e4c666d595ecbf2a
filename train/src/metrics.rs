//! Scores on held-out positions.

use chessmarro_data::Row;
use chessmarro_data::loader::Batch;
use chessmarro_model::score::{self, Answer, Tally};
use chessmarro_model::torch::Network;
use serde::{Deserialize, Serialize};

use crate::answers::outputs;
use crate::batch::{Needs, Tensors};
use crate::error::Result;

/// Held-out scores, under the names that run files give them. One is `None` where no
/// held-out position has what it needs.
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

    pub(crate) fn named(&self) -> Vec<(&'static str, f64)> {
        let all = [
            ("val_top1", self.val_top1),
            ("val_top3", self.val_top3),
            ("val_top1_from_ply_10", self.val_top1_from_ply_10),
            ("val_log_loss", self.val_log_loss),
            ("val_value_mse", self.val_value_mse),
        ];
        all.into_iter()
            .filter_map(|(name, score)| Some((name, score?)))
            .collect()
    }
}

impl From<score::Scores> for Scores {
    fn from(scores: score::Scores) -> Self {
        Scores {
            val_top1: scores.top1,
            val_top3: scores.top3,
            val_top1_from_ply_10: scores.top1_from_ply_10,
            val_log_loss: scores.log_loss,
            val_value_mse: scores.value_mse,
        }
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

/// Positions to score on, packed once.
pub(crate) struct Validation {
    rows: Vec<Row>,
    batches: Vec<(Tensors, Vec<Answer>)>,
}

impl Validation {
    pub fn new(rows: Vec<Row>, needs: &Needs, device: tch::Device) -> Result<Self> {
        const BATCH_SIZE: usize = 1_024;
        let pack = |rows: &[Row]| {
            let batch = Batch::of_rows(rows)?;
            let answers = rows.iter().enumerate().map(|(i, row)| {
                let (right, shares) = batch.answers(i, row);
                Answer::new(right, shares, row.value, row.fen.ply())
            });
            Ok((
                Tensors::pack(&batch, needs, None, device)?.send(device)?,
                answers.collect(),
            ))
        };
        Ok(Validation {
            batches: rows.chunks(BATCH_SIZE).map(pack).collect::<Result<_>>()?,
            rows,
        })
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn positions(&self) -> usize {
        self.rows.len()
    }

    /// Scores in 32 bits, as the saved model will be run, and `at_once` positions at a time.
    /// `between` runs before each of those parts.
    pub fn score(
        &self,
        network: &Network,
        at_once: usize,
        between: impl Fn() -> Result<()>,
    ) -> Result<score::Scores> {
        let mut tally = Tally::default();
        for (batch, answers) in &self.batches {
            for (part, answers) in batch.parts(at_once).zip(answers.chunks(at_once)) {
                between()?;
                for ((logits, value), answer) in outputs(network, &part?)?.into_iter().zip(answers) {
                    tally.add(&logits, value, answer);
                }
            }
        }
        Ok(tally.scores())
    }
}
