//! Scores the class's networks on a suite.

use chessmarro_infer::Runner;
use chessmarro_infer::eval::{BuiltIn, Contestant, Suite};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::job::Reporter;
use crate::models::Models;
use crate::problem::{Problem, Result};

/// Some networks on one suite.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Ranking {
    pub suite: String,
    pub models: Vec<String>,
    /// Of those that have been scored so far, the best first.
    pub scores: Vec<Score>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = SuiteScore)]
pub struct Score {
    model: String,
    /// The network's, since another may take its name.
    #[serde(default)]
    fingerprint: String,
    positions: u64,
    top1: f64,
    /// At 95%.
    top1_interval: [f64; 2],
    top3: Option<f64>,
}

impl Ranking {
    /// One at a time, so that only one is in memory, and a restart loses only that one.
    pub fn run(&self, suite: BuiltIn, models: &Models, reporter: &Reporter<Ranking>) -> Result<()> {
        let suite = Suite::new()
            .with_built_in(suite, &Default::default())
            .map_err(Problem::internal)?;
        for name in &self.models {
            let model = models.model(name)?;
            let fingerprint = format!("{:x}", model.fingerprint());
            if self
                .scores
                .iter()
                .any(|score| score.model == *name && score.fingerprint == fingerprint)
            {
                continue;
            }
            let failed = |error| Problem::failing_model(name, error);
            let runner = Runner::with(&model, &models.running).map_err(failed)?;
            let report = suite.score(&[Contestant::network(name, runner).map_err(failed)?], &mut |_| {
                reporter.cancel.flow()
            });
            let scores = &report.map_err(failed)?.results[0].scores;
            let score = Score {
                model: name.clone(),
                fingerprint,
                positions: scores.positions,
                top1: scores.top1.unwrap_or_default(),
                top1_interval: scores.top1_interval.unwrap_or_default(),
                top3: scores.top3,
            };
            reporter.update(|ranking| {
                ranking.scores.retain(|other| other.model != score.model);
                ranking.scores.push(score);
                ranking
                    .scores
                    .sort_by(|first, second| second.top1.total_cmp(&first.top1));
            });
            reporter.save();
        }
        Ok(())
    }
}
