//! The arguments that say how to choose a move, which several commands share.

use std::path::Path;

use anyhow::{Context, Result};
use chessmarro_play::review::Judge;
use chessmarro_play::{EngineKind, Evaluator, Level, Sampling, Style, names_classic};
use clap::Args;

use crate::console::Console;
use crate::models::Loading;
use crate::running::Loader;

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Choosing a move")]
pub struct Playing {
    /// Play at a level, from 1 for a beginner to 6 for full strength
    #[arg(long, value_name = "N", conflicts_with_all = ["temperature", "top_p"])]
    level: Option<Level>,
    #[command(flatten)]
    pub chance: Chance,
    #[command(flatten)]
    pub lookahead: LookaheadFlag,
}

#[derive(Args, Clone, Copy)]
pub struct LookaheadFlag {
    /// Re-rank a network's likeliest moves with a shallow search; the results say so
    #[arg(long = "lookahead", id = "lookahead")]
    pub is_on: bool,
}

#[derive(Args, Clone, Copy)]
pub struct Chance {
    /// How random the moves are: 0 plays the best move, 1 samples moves by their probabilities, and higher is more
    /// random
    #[arg(long, value_name = "T", value_parser = |text: &str| parse(text, Sampling::with_temperature))]
    temperature: Option<f32>,
    /// Sample only among the likeliest moves, whose probabilities add up to P [default: 1]
    #[arg(long, value_name = "P", value_parser = |text: &str| parse(text, Sampling::with_top_p))]
    top_p: Option<f32>,
    /// The random seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

fn parse(text: &str, set: fn(Sampling, f32) -> Result<Sampling, &'static str>) -> Result<f32, &'static str> {
    let number = text.replace(',', ".").parse().map_err(|_| "give a number")?;
    set(Sampling::default(), number).map(|_| number)
}

impl Chance {
    /// `usual` holds where the flags are silent.
    pub fn sampling(self, usual: Sampling) -> Sampling {
        let sampling = usual.with_temperature(self.temperature.unwrap_or(usual.temperature()));
        sampling
            .and_then(|sampling| sampling.with_top_p(self.top_p.unwrap_or(usual.top_p())))
            .expect("both were checked")
    }
}

impl Playing {
    pub fn style(self) -> Style {
        let mut style = Style::default();
        style.level = self.level;
        style.sampling = self.chance.sampling(style.sampling);
        style.lookahead = self.lookahead.is_on;
        style.seed = self.chance.seed.unwrap_or(0);
        style
    }
}

pub fn suggest_stockfish(console: &Console) {
    if let Some(program) = Judge::installed_stockfish() {
        console.say(format_args!(
            "Stockfish is installed, and judges games better: add --engine {}",
            program.display()
        ));
    }
}

impl Loader {
    /// A model to search with, or `classic`.
    pub fn engine(&self, path: &Path, loading: Loading, console: &Console) -> Result<EngineKind> {
        if names_classic(path) {
            anyhow::ensure!(
                loading.elo.is_none(),
                "--elo is for rating-aware networks; classic takes --level"
            );
            return Ok(EngineKind::Classic);
        }
        self.evaluator(path, loading, console).map(EngineKind::Network)
    }

    /// Says how it will be run.
    pub fn evaluator(&self, path: &Path, loading: Loading, console: &Console) -> Result<Evaluator> {
        self.share(loading.load(path, console)?, path, console)
    }

    /// As [`Self::evaluator`], for a model that was read from `path` already.
    pub fn share(&self, model: chessmarro_model::Model, path: &Path, console: &Console) -> Result<Evaluator> {
        let name = chessmarro_data::Input::public_name(path.as_os_str());
        let evaluator = Evaluator::start(model, &self.options.clone().into())
            .with_context(|| name.clone())?
            .allowing_classic_value(self.allows_classic_value);
        self.tell(evaluator.setup(), &name, console);
        if let Some(warning) = evaluator.warning() {
            console.say(format_args!("warning: {name}: {warning}"));
        }
        Ok(evaluator)
    }
}
