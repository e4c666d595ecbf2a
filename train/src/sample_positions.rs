//! A few positions whose predicted moves are noted at every validation, for the report.

use chessmarro_chess::{Observation, parse_fen};
use chessmarro_data::{Dataset, Row};
use chessmarro_network::Evaluate;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const POSITIONS: usize = 6;
const MOVES_KEPT: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SamplePosition {
    pub fen: String,
    pub played: Option<String>,
    /// For each validation, the likeliest moves in UCI with their shares.
    pub predictions: Vec<Vec<(String, f32)>>,
}

impl SamplePosition {
    /// Takes held-out rows if there are enough, and otherwise any.
    pub fn choose(held_out: &[Row], dataset: &Dataset) -> Result<Vec<Self>> {
        let any = if held_out.len() < POSITIONS {
            dataset.sample(POSITIONS)?
        } else {
            Vec::new()
        };
        let rows = if any.is_empty() { held_out } else { &any };
        let apart = (rows.len() / POSITIONS).max(1);
        let chosen = rows
            .iter()
            .skip(apart / 2)
            .step_by(apart)
            .take(POSITIONS)
            .map(|row| SamplePosition {
                fen: row.fen.to_string(),
                played: row.played.map(|played| played.to_string()),
                predictions: Vec::new(),
            });
        Ok(chosen.filter(|sample| parse_fen(&sample.fen).is_ok()).collect())
    }

    pub fn record_predictions(
        samples: &mut [SamplePosition],
        network: &impl Evaluate<Error: Into<Error>>,
    ) -> Result<()> {
        let readable: Vec<_> = samples
            .iter_mut()
            .filter_map(|sample| Some((parse_fen(&sample.fen).ok()?, sample)))
            .collect();
        let observations: Vec<_> = readable
            .iter()
            .map(|(position, _)| Observation::of(position))
            .collect();
        for ((position, sample), evaluation) in readable
            .into_iter()
            .zip(network.evaluations(&observations).map_err(Into::into)?)
        {
            let likeliest = evaluation.policy(&position).into_iter().take(MOVES_KEPT);
            sample
                .predictions
                .push(likeliest.map(|(uci, share)| (uci.to_string(), share)).collect());
        }
        Ok(())
    }
}
