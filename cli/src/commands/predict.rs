//! `chessmarro predict`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, json};
use shakmaty::san::SanPlus;

use super::{Fen, OnDevice};
use crate::console::Console;
use crate::models::{Loading, MODEL_HELP};

const MOVES_SHOWN: usize = 8;

#[derive(Args)]
pub struct Predict {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,
    #[command(flatten)]
    fen: Fen,
    #[command(flatten)]
    on: OnDevice,
    #[command(flatten)]
    loading: Loading,
}

impl Predict {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let position = self.fen.position()?;
        let runner = self.on.load(&self.loading.load(&self.model, console)?, console)?;
        let prediction = runner.predict(&position)?;
        let best = prediction.policy.first().map(|(uci, _)| uci.to_string());
        let mut text = format!(
            "move {}, value {:+.3} for the side to move\n",
            best.as_deref().unwrap_or("none (the game is over)"),
            prediction.value
        );
        for (uci, probability) in prediction.policy.iter().take(MOVES_SHOWN) {
            let san = SanPlus::from_move(position.clone(), uci.to_move(&position)?).to_string();
            text += &format!("  {san:7} {:5} {:5.1}%\n", uci.to_string(), 100.0 * probability);
        }
        let policy: Map<_, _> = prediction
            .policy
            .iter()
            .map(|(uci, probability)| (uci.to_string(), (*probability).into()))
            .collect();
        console.result(&json!({ "move": best, "value": prediction.value, "policy": policy, "device": runner.device().to_string() }), text)
    }
}
