//! Scores on held-out positions.

use chessmarro_chess::Observation;
use chessmarro_data::Row;
use chessmarro_data::loader::Batch;
use chessmarro_data::loader::repeats::position_hash;
use chessmarro_model::Provenance;
use chessmarro_model::score::{self, Answer, Mean, Tally};
use chessmarro_network::{Evaluate, Evaluation};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Scoring is in 32 bits, so a batch that fits in memory for a 16-bit step may be too large for it.
const MAX_AT_ONCE: usize = 1_024;

/// Held-out scores, under the names that run files give them. One is `None` where no
/// held-out position has what it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

    pub(crate) fn of_model(provenance: &Provenance) -> Self {
        serde_json::from_value(serde_json::json!(provenance.scores)).unwrap_or_default()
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
pub struct Record {
    pub step: u64,
    pub positions: u64,
    /// Seconds so far, validation included.
    pub seconds: f64,
    /// The training loss of the last few steps.
    pub loss: f64,

    #[serde(flatten)]
    pub scores: Scores,
    /// If those are of only some of the held-out positions, how many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub val_sample: Option<usize>,
    /// Of a mix, those on each source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceScores>,
    /// Those on each suite that is watched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<SourceScores>,
    /// In a recipe's own file, the stage, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<usize>,
}

/// The scores on what one source of a mix holds out, or on a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceScores {
    pub name: String,
    pub val_positions: usize,
    #[serde(flatten)]
    pub scores: Scores,
}

/// Positions to score on, with their right answers.
pub(crate) struct Validation {
    rows: Vec<Row>,
    observations: Vec<Observation>,
    answers: Vec<Answer>,
}

impl Validation {
    pub fn new(rows: Vec<Row>) -> Result<Self> {
        let batch = Batch::of_rows(&rows)?;
        let answers = rows.iter().enumerate().map(|(i, row)| {
            let (right, shares) = batch.answers(i, row);
            Answer::new(right, shares, row.value, row.fen.ply())
        });
        Ok(Validation {
            observations: batch.observations(),
            answers: answers.collect(),
            rows,
        })
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Tells its positions from any others.
    pub fn fingerprint(&self) -> u64 {
        self.rows.iter().fold(0, |hash, row| {
            hash.rotate_left(1) ^ position_hash(row.fen.as_bytes())
        })
    }

    pub fn positions(&self) -> usize {
        self.rows.len()
    }

    /// The log-loss of giving every legal move the same share, if any position has a move.
    pub fn guessing_loss(&self) -> Option<f64> {
        let mut mean = Mean::default();
        for (row, observation) in self.rows.iter().zip(&self.observations) {
            if row.played.is_some() {
                mean.add((observation.planes.legal_move_count() as f64).ln());
            }
        }
        mean.get()
    }

    /// Scores `at_once` positions at a time. `between` runs before each of those parts.
    pub fn score(
        &self,
        network: &impl Evaluate<Error: Into<Error>>,
        at_once: usize,
        between: impl Fn() -> Result<()>,
    ) -> Result<score::Scores> {
        let mut tally = Tally::default();
        self.visit(network, at_once, between, |evaluation, answer| {
            tally.add(&evaluation.logits, evaluation.value, answer);
        })?;
        Ok(tally.scores())
    }

    /// Each position's own scores.
    pub fn score_each(
        &self,
        network: &impl Evaluate<Error: Into<Error>>,
        at_once: usize,
    ) -> Result<Vec<score::Scores>> {
        let mut scores = Vec::new();
        let add = |evaluation: &Evaluation, answer: &Answer| {
            let mut tally = Tally::default();
            tally.add(&evaluation.logits, evaluation.value, answer);
            scores.push(tally.scores());
        };
        self.visit(network, at_once, || Ok(()), add)?;
        Ok(scores)
    }

    fn visit(
        &self,
        network: &impl Evaluate<Error: Into<Error>>,
        at_once: usize,
        between: impl Fn() -> Result<()>,
        mut take: impl FnMut(&Evaluation, &Answer),
    ) -> Result<()> {
        let at_once = at_once.min(MAX_AT_ONCE);
        for (observations, answers) in self
            .observations
            .chunks(at_once)
            .zip(self.answers.chunks(at_once))
        {
            between()?;
            let evaluations = network.evaluations(observations).map_err(Into::into)?;
            for (evaluation, answer) in evaluations.iter().zip(answers) {
                take(evaluation, answer);
            }
        }
        Ok(())
    }
}
