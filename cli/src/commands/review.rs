//! `chessmarro review`

use std::num::{NonZeroU8, NonZeroU64};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chessmarro_data::Input;
use chessmarro_data::scenarios::MAX_SCENARIOS;
use chessmarro_io::AtomicFile;
use chessmarro_io::IfExists;
use chessmarro_model::STARTER;
use chessmarro_play::review::{self, Judge, Policy, ReportFormat, ReviewOptions, Rollouts, Stage};
use chessmarro_play::{CLASSIC, EngineKind, names_classic};
use chessmarro_web::Classroom;
use clap::{Args, ValueEnum};

use super::label::parse_setting;
use crate::console::Console;
use crate::data::Force;
use crate::games::Games;
use crate::models::Loading;
use crate::playing::suggest_stockfish;
use crate::running::{Loader, Running, with_setup};

#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    games: Games,
    /// Write a report to this .html, .pgn or .json file; may be repeated
    #[arg(long, short, value_name = "REPORT")]
    output: Vec<PathBuf>,
    /// Add the mistakes to this classroom folder as scenarios to solve; with --player, only that player's
    #[arg(long, value_name = "DIR")]
    to_scenarios: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    playing_out: PlayingOut,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

#[derive(Args)]
#[command(next_help_heading = "The judge")]
struct Judging {
    /// What analyses the games: a network, or classic, the built-in engine [default: starter and classic together]
    #[arg(long, alias = "judge", value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Analyse with this UCI engine instead, such as stockfish
    #[arg(long, value_name = "PATH", conflicts_with = "model")]
    engine: Option<PathBuf>,
    /// Set a UCI option, as in Hash=64; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = parse_setting, requires = "engine")]
    settings: Vec<(String, String)>,
    /// Search this many nodes in each position [default: 12; with --model, 150 for a network and 100,000 for classic;
    /// with --engine, 100,000]
    #[arg(long, value_name = "N")]
    nodes: Option<NonZeroU64>,
    /// Search each position to this depth instead
    #[arg(long, value_name = "N", conflicts_with = "nodes")]
    depth: Option<NonZeroU8>,
}

#[derive(Args)]
#[command(next_help_heading = "Rollouts")]
struct PlayingOut {
    /// Play each position to the end this many times, to estimate the practical winning chances
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rollouts: Option<u32>,
    /// How the moves of a rollout are chosen [default: human]
    #[arg(long, value_name = "WHO", ignore_case = true, requires = "rollouts")]
    rollout_policy: Option<Who>,
    /// The network with the human-like policy [default: the judge if it is a network, else starter]
    #[arg(long, value_name = "MODEL", requires = "rollouts")]
    rollout_model: Option<PathBuf>,
    /// The judge's nodes for each move of a rollout [default: 16 for a network, else 2,000]
    #[arg(long, value_name = "N", requires = "rollouts")]
    rollout_nodes: Option<NonZeroU64>,
    /// Discard a rollout that is not over after this many plies [default: 400]
    #[arg(long, value_name = "N", requires = "rollouts", value_parser = clap::value_parser!(u16).range(1..))]
    rollout_plies: Option<u16>,
    /// The random seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Who {
    /// At random, with a network's probabilities of what a person would play
    Human,
    /// The judge's best move nine times in ten, else one of its next three
    Judge,
}

impl Review {
    pub fn run(self, console: &Console) -> Result<()> {
        let if_exists = IfExists::from(self.force);
        let formats = self
            .output
            .iter()
            .map(|path| ReportFormat::of(path))
            .collect::<Result<Vec<_>, _>>()?;
        for path in &self.output {
            if_exists.check_writable(path)?;
        }
        let (games, rejected) = self.games.read(true, console)?;
        let loader = self.running.loader(console)?;
        let mut options = ReviewOptions::new(self.judge(&loader, console)?);
        options.rollouts = self.rollouts(&options.judge, &loader, console)?;
        options.saved_beside = self.output.first().cloned();
        let classroom = self.to_scenarios.as_deref().map(Classroom::create).transpose()?;

        let mut shown = (Stage::Judging, console.bar("judging"));
        let report = review::review(games, &options, &mut |stage, progress| {
            if stage != shown.0 {
                shown = (stage, console.bar("rollouts"));
            }
            shown.1.follow(progress)
        })?;
        drop(shown);
        for (game, number) in report.games.iter().zip(1..) {
            if let Some(stop) = &game.stopped {
                console.say(format_args!("warning: game {number}: {}", stop.text));
            }
        }
        let added = classroom
            .as_ref()
            .map(|classroom| classroom.add_new(&report.scenarios_of(&self.games.selection())))
            .transpose()?;
        if classroom.map(|classroom| classroom.room()).transpose()? == Some(0) {
            console.say(format_args!(
                "warning: the classroom is full, with {MAX_SCENARIOS} scenarios, and takes no more"
            ));
        }
        // Last and together, so that a review which fails before this has left nothing in its own way.
        let contents = formats.into_iter().map(|format| format.render(&report));
        AtomicFile::write_together(self.output.iter().zip(contents), if_exists)?;
        options.tidy()?;
        let mut json = serde_json::to_value(&report)?;
        let mut text = report.to_text();
        json["rejected"] = rejected.into();
        json["scenarios"] = added.into();
        text.extend(added.map(|added| format!("\nnew scenarios: {added}")));
        console.result(&loader.setup().into_iter().fold(json, with_setup), text)
    }

    fn judge(&self, loader: &Loader, console: &Console) -> Result<Judge> {
        let Judging {
            model,
            engine,
            settings,
            nodes,
            depth,
        } = &self.judging;
        let judge = if engine.as_deref().or(model.as_deref()).is_some_and(names_classic) {
            ensure!(settings.is_empty(), "classic takes no --option here");
            Judge::built_in(CLASSIC, EngineKind::Classic)
        } else if let Some(engine) = engine {
            Judge::engine(engine, settings.clone())?
        } else if let Some(model) = model {
            let evaluator = loader.evaluator(model, self.loading, console)?;
            Judge::built_in(
                &Input::public_name(model.as_os_str()),
                EngineKind::Network(evaluator),
            )
        } else {
            suggest_stockfish(console);
            let evaluator = loader.evaluator(STARTER.as_ref(), self.loading, console)?;
            Judge::with_classic(STARTER, evaluator)
        };
        Ok(match (nodes, depth) {
            (Some(nodes), _) => judge.with_nodes(nodes.get()),
            (_, Some(depth)) => judge.with_depth(*depth),
            _ => judge,
        })
    }

    fn rollouts(&self, judge: &Judge, loader: &Loader, console: &Console) -> Result<Option<Rollouts>> {
        let flags = &self.playing_out;
        let is_human = flags.rollouts.is_some() && flags.rollout_policy != Some(Who::Judge);
        ensure!(
            self.loading.elo.is_none() || is_human || judge.evaluator().is_some(),
            "--elo is for rating-aware networks"
        );
        let Some(count) = flags.rollouts else {
            return Ok(None);
        };
        let policy = if is_human {
            ensure!(
                flags.rollout_nodes.is_none(),
                "--rollout-nodes is for --rollout-policy judge"
            );
            Policy::Human(match (&flags.rollout_model, judge.evaluator()) {
                (None, Some(evaluator)) => evaluator.clone(),
                (model, _) => loader.evaluator(
                    model.as_deref().unwrap_or(STARTER.as_ref()),
                    self.loading,
                    console,
                )?,
            })
        } else {
            ensure!(
                flags.rollout_model.is_none(),
                "--rollout-model is for --rollout-policy human"
            );
            Policy::of_judge(judge, flags.rollout_nodes.map(NonZeroU64::get))
        };
        let mut rollouts = Rollouts::new(count, policy);
        rollouts.plies = flags.rollout_plies.map_or(rollouts.plies, usize::from);
        rollouts.seed = flags.seed;
        rollouts.uses_ratings = self.loading.elo.is_none();
        Ok(Some(rollouts))
    }
}
