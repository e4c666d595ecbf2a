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
    /// Describe a dataset, a model or a training run, and warn of problems in the data
    Inspect(inspect::Inspect),
    /// Show how a position is encoded for a network: its 77 input planes
    Encode(encode::Encode),
    /// Add a chess engine's best moves and evaluations, or a network's predictions, to a dataset
    Label(label::Label),
    /// Train a network
    Train(train::Train),
    /// Continue training a network on new data, such as a class's games or solutions
    Finetune(train::Finetune),
    /// Train a network for each combination of some settings, with several seeds
    Sweep(sweep::Sweep),
    /// Compare training runs: their settings, their learning curves, and whether one is significantly better
    Compare(compare::Compare),
    /// Score and compare networks on a suite of positions
    Eval(eval::Eval),
    /// Show a network's move probabilities and evaluation for a position, or for a file of positions
    Predict(predict::Predict),
    /// Write a network as ONNX, TorchScript or a PyTorch state dict
    Export(export::Export),
    /// Publish a network with a model card to a folder, Hugging Face or Kaggle, or make a website that plays it
    Publish(publish::Publish),
    /// Run as a UCI engine, for a chess GUI or lichess-bot
    Uci(uci::Uci),
    /// Play matches between networks and engines, and estimate their Elo ratings
    Tournament(tournament::Match),
    /// Let a network play against itself, and save the games as a dataset
    Selfplay(selfplay::Selfplay),
    /// Find the mistakes in games, and explain them
    Review(review::Review),
    /// Estimate a player's rating from their games, and find their weaknesses
    Profile(profile::Profile),
    /// Start a web server with the classroom's pages and the HTTP API
    Serve(serve::Serve),
    /// Measure how fast this machine runs, searches with or trains a network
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
