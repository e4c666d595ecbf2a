//! One file for each command.

mod bench;
mod doctor;
mod encode;
mod eval;
mod export;
mod inspect;
mod label;
mod predict;
mod prepare;
mod publish;
mod train;
#[cfg_attr(not(feature = "torch"), path = "no_training.rs")]
mod training;

use chessmarro_infer::Runner;
use chessmarro_model::{DeviceChoice, Model};
use clap::{Args, Subcommand};

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Turn games, tables or test positions into a dataset
    Prepare(prepare::Prepare),
    /// Describe a dataset, and warn of what is wrong with it
    Inspect(inspect::Inspect),
    /// Show the 77 planes of a position
    Encode(encode::Encode),
    /// Add a UCI engine's best moves and values to a dataset
    Label(label::Label),
    /// Train a network
    Train(train::Train),
    /// Teach a trained network a class's games or solutions
    Finetune(train::Finetune),
    /// Score and compare networks on a suite of positions
    Eval(eval::Eval),
    /// Show a network's move, value and policy for a position
    Predict(predict::Predict),
    /// Write a network as ONNX, TorchScript or a PyTorch state dict
    Export(export::Export),
    /// Put a network, its exports and a model card in a folder, on Hugging Face or on Kaggle
    Publish(publish::Publish),
    /// Measure this machine's speed
    Bench(bench::Bench),
    /// Check libtorch, the GPU and the CPU, and say what to fix
    Doctor(doctor::Doctor),
}

impl Command {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        #[cfg(feature = "torch")]
        if matches!(self, Command::Prepare(_) | Command::Inspect(_) | Command::Label(_)) {
            chessmarro_model::torch::bridge::release_code();
        }
        match self {
            Command::Prepare(command) => command.run(console),
            Command::Inspect(command) => command.run(console),
            Command::Encode(command) => command.run(console),
            Command::Label(command) => command.run(console),
            Command::Train(command) => training::train(&command, console),
            Command::Finetune(command) => training::finetune(&command, console),
            Command::Eval(command) => command.run(console),
            Command::Predict(command) => command.run(console),
            Command::Export(command) => command.run(console),
            Command::Publish(command) => command.run(console),
            Command::Bench(command) => command.run(console),
            Command::Doctor(command) => command.run(console),
        }
    }
}

/// The `--device` flag.
#[derive(Args, Clone, Copy)]
struct OnDevice {
    /// Where to run the network: auto, cpu, cuda, cuda:N or mps
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
}

impl OnDevice {
    fn open(self, model: &Model) -> anyhow::Result<Runner> {
        Ok(Runner::open(model, self.device)?)
    }

    fn load(self, model: &Model, console: &Console) -> anyhow::Result<Runner> {
        let runner = self.open(model)?;
        announce(runner.device(), runner.passed_over(), console);
        Ok(runner)
    }
}

fn announce(device: DeviceChoice, passed_over: Option<&str>, console: &Console) {
    if let Some(cause) = passed_over {
        console.say(format_args!("warning: there is a GPU, but {cause}"));
    }
    console.say(format_args!("device: {device}"));
}

/// A FEN, in one argument or in several.
#[derive(Args)]
struct Fen {
    /// The position, or startpos
    #[arg(value_name = "FEN", required = true)]
    fields: Vec<String>,
}

impl Fen {
    fn position(&self) -> anyhow::Result<shakmaty::Chess> {
        let text = self.fields.join(" ");
        Ok(if text == "startpos" { shakmaty::Chess::new() } else { chessmarro_data::parse_fen(&text)? })
    }
}
