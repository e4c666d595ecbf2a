//! A few positions whose predicted moves are noted at every validation, for the report.

use chessmarro_data::{Dataset, Row, parse_fen};
use chessmarro_model::torch::Network;
use serde::{Deserialize, Serialize};

use crate::answers::opinions;
use crate::error::Result;

const POSITIONS: usize = 6;
const MOVES_KEPT: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Watched {
    pub fen: String,
    pub played: Option<String>,
    /// For each validation, the likeliest moves in UCI with their shares.
    pub predictions: Vec<Vec<(String, f32)>>,
}

impl Watched {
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
            .map(|row| Watched {
                fen: row.fen.to_string(),
                played: row.played.map(|played| played.to_string()),
                predictions: Vec::new(),
            });
        Ok(chosen.filter(|watched| parse_fen(&watched.fen).is_ok()).collect())
    }

    pub fn look_again(watched: &mut [Watched], network: &Network) -> Result<()> {
        for watched in watched {
            let Ok(position) = parse_fen(&watched.fen) else {
                continue;
            };
            let policy = opinions(network, &[Row::of(&position)], 0.0)?.remove(0).policy;
            let likeliest = policy
                .into_iter()
                .take(MOVES_KEPT)
                .map(|(uci, share)| (uci.to_string(), share));
            watched.predictions.push(likeliest.collect());
        }
        Ok(())
    }
}
