//! One file for each command.

mod bench;
mod compare;
mod completions;
mod doctor;
mod encode;
mod eval;
mod examples;
mod export;
mod inspect;
mod label;
mod predict;
mod prepare;
mod profile;
mod publish;
mod review;
mod selfplay;
mod serve;
mod sweep;
mod tournament;
mod train;
mod training;
mod uci;

use std::io::{stdin, stdout};
use std::path::Path;
pub use sweep::data_file as sweep_data_file;

use chessmarro_infer::eval::BuiltIn;
use chessmarro_infer::{Isolation, answer_isolated};
use chessmarro_play::label::{Budget, LabelOptions};
use clap::Subcommand;
pub use examples::with_examples;
pub use uci::answer_a_gui;

use crate::Host;
use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Turn games, tables or test positions into a dataset
    Prepare(prepare::Prepare),
    /// Describe a dataset and warn of what is wrong with it, or describe a model or a run
    Inspect(inspect::Inspect),
    /// Show the 77 planes of a position
    Encode(encode::Encode),
    /// Add a UCI engine's best moves and values, or networks' answers, to a dataset
    Label(label::Label),
    /// Train a network
    Train(train::Train),
    /// Teach a trained network a class's games or solutions
    Finetune(train::Finetune),
    /// Train a network for each combination of some settings, with several seeds
    Sweep(sweep::Sweep),
    /// Compare runs: their settings, their curves, and whether one is really the best
    Compare(compare::Compare),
    /// Score and compare networks on a suite of positions
    Eval(eval::Eval),
    /// Show a network's move, value and policy for a position, or for a file of them
    Predict(predict::Predict),
    /// Write a network as ONNX, TorchScript or a PyTorch state dict
    Export(export::Export),
    /// Put a network, its exports and a model card in a folder or on a hub, or make a site to play it on
    Publish(publish::Publish),
    /// Be a UCI engine, for a chess GUI or lichess-bot
    Uci(uci::Uci),
    /// Hold matches between networks, levels and engines, and rate them
    Tournament(tournament::Match),
    /// Write a network's games against itself as a dataset
    Selfplay(selfplay::Selfplay),
    /// Find the decisions that cost a game, and say why
    Review(review::Review),
    /// Find the rating that a player's moves look like, and what to work on
    Profile(profile::Profile),
    /// Serve the HTTP API and a classroom's pages
    Serve(serve::Serve),
    /// Measure this machine's speed
    Bench(bench::Bench),
    /// Check libtorch, the GPU and the CPU, and say what to fix
    Doctor(doctor::Doctor),
    /// Print a shell's script for completing these commands
    Completions(completions::Completions),
    /// Run someone's own ONNX file for `serve`, under limits
    #[command(name = Isolation::COMMAND, hide = true)]
    RunOnnx,
}

impl Command {
    /// Whether it must be left to stop in its own time.
    fn saves_when_stopped(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Label(_)
                | Train(_)
                | Finetune(_)
                | Sweep(_)
                | Tournament(_)
                | Selfplay(_)
                | Review(_)
                | Profile(_)
                | Serve(_)
                | Uci(_)
        )
    }

    pub fn run(self, console: &Console, host: &dyn Host) -> anyhow::Result<()> {
        if !self.saves_when_stopped() {
            console.interrupt.exit_if_unnoticed();
        }
        match self {
            Command::Prepare(command) => command.run(console),
            Command::Inspect(command) => command.run(console),
            Command::Encode(command) => command.run(console),
            Command::Label(command) => command.run(console, host),
            Command::Train(command) => training::train(&command, console, host),
            Command::Finetune(command) => training::finetune(&command, console, host),
            Command::Sweep(command) => command.run(console, host),
            Command::Compare(command) => command.run(console),
            Command::Eval(command) => command.run(console, host),
            Command::Predict(command) => command.run(console),
            Command::Export(command) => command.run(console),
            Command::Publish(command) => command.run(console),
            Command::Uci(command) => command.run(console),
            Command::Tournament(command) => command.run(console, host),
            Command::Selfplay(command) => command.run(console),
            Command::Review(command) => command.run(console),
            Command::Profile(command) => command.run(console),
            Command::Serve(command) => command.run(console, host),
            Command::Bench(command) => command.run(console),
            Command::Doctor(command) => command.run(console),
            Command::Completions(command) => command.run(console),
            Command::RunOnnx => Ok(answer_isolated(stdin().lock(), stdout().lock())?),
        }
    }
}

/// An engine's options. `classic` is this very program.
fn engine_options(engine: &Path, budget: Budget, host: &dyn Host) -> anyhow::Result<LabelOptions> {
    if !chessmarro_play::names_classic(engine) {
        return Ok(LabelOptions::new(engine.to_owned(), budget));
    }
    let (program, first) = host.program()?;
    let mut options = LabelOptions::new(program, budget);
    options.arguments = first.into_iter().chain(["uci".into(), engine.into()]).collect();
    Ok(options)
}

/// A file comes before a built-in suite of its name.
fn built_in_suite(argument: &std::ffi::OsStr) -> Option<BuiltIn> {
    BuiltIn::named(&argument.to_string_lossy()).filter(|_| !Path::new(argument).exists())
}

fn parse_position(text: &str) -> anyhow::Result<shakmaty::Chess> {
    Ok(if text == "startpos" {
        shakmaty::Chess::new()
    } else {
        chessmarro_chess::parse_fen(text)?
    })
}
