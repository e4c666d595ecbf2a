//! `chessmarro selfplay`

use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;

use chessmarro_chess::plural;
use chessmarro_html::count;
use chessmarro_io::{IfExists, hidden_beside};
use chessmarro_play::selfplay::{self, SelfplayOptions};
use clap::Args;

use crate::console::Console;
use crate::data::Force;
use crate::kept_networks::{FOLDER, KeptNetworks};
use crate::models::{Loading, MODEL_HELP};
use crate::playing::Chance;
use crate::running::{Running, with_setup};

#[derive(Args)]
pub struct Selfplay {
    #[arg(help = MODEL_HELP, default_value = "starter")]
    model: PathBuf,
    /// The dataset to write. Run the same command again to resume
    #[arg(long, short, value_name = "DATASET")]
    output: PathBuf,
    /// The number of games to play
    #[arg(long, value_name = "N", default_value = "100")]
    games: NonZeroU64,
    /// Search this many nodes for each move
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(2..))]
    nodes: u64,
    /// For this many plies, sample moves by their visit counts (at --temperature, 1 by default); after that, play the
    /// best move
    #[arg(long, value_name = "N", default_value_t = 30)]
    sampled_plies: usize,
    /// The weight, from 0 to 1, of the Dirichlet noise that is added at the root of each search
    #[arg(long, value_name = "SHARE", default_value_t = 0.25)]
    noise: f32,
    /// Call a game a draw after this many plies
    #[arg(long, value_name = "N", default_value = "400")]
    max_plies: NonZeroU16,
    /// The number of games played at once [default: enough to fill the network's batches]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroU16>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    chance: Chance,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

impl Selfplay {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let mut options = SelfplayOptions::new(self.games.get(), self.nodes);
        options.sampling = self.chance.sampling(options.sampling);
        options.seed = self.chance.seed.unwrap_or(0);
        options.sampled_plies = self.sampled_plies;
        options.noise = self.noise;
        options.most_plies = self.max_plies.get().into();
        options.concurrency = self.concurrency.map(|games| games.get().into());
        IfExists::from(self.force).check(&self.output)?;
        let mut loader = self.running.loader_for_play(console)?;
        loader.options.is_repeatable = true;
        let kept = KeptNetworks::new(hidden_beside(&self.output, FOLDER), true, || {
            selfplay::starter_of(&self.output)
        });
        let evaluator = loader.evaluator(&kept.resolve(&self.model, console)?, self.loading, console)?;
        let bar = console.bar("playing");
        let report = selfplay::play(
            &evaluator,
            &self.output,
            self.force.into(),
            &options,
            &mut |progress| {
                kept.save(console);
                bar.follow_games(progress)
            },
        )?;
        drop(bar);
        kept.remove();
        let text = format!(
            "{}: {} from {}; {} won by White, {} by Black, and {} drawn",
            self.output.display(),
            plural(count(report.positions), "position"),
            plural(count(report.games), "game"),
            count(report.white_wins),
            count(report.black_wins),
            count(report.draws)
        );
        console.result(
            &with_setup(serde_json::to_value(&report)?, evaluator.setup()),
            text,
        )
    }
}
