//! The `chessmarro` program: arguments, progress bars and printing. The libraries do the work.

mod commands;
mod console;
mod data;
mod models;
mod playing;
mod running;

use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::Parser;
use commands::Command;
use console::Console;

/// Threads free each other's blocks all the time in `prepare`, which glibc's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  chessmarro prepare games.pgn -o games.parquet
  chessmarro train games.parquet -o run --time 10m
  chessmarro eval run --on games.parquet --held-out
  chessmarro tournament run starter classic --games 20 -o cup
  chessmarro export run -o network.onnx";

/// Train, test, export and play neural chess networks.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = "Every command")]
    json: bool,
    /// Threads to work on [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Every command")]
    threads: Option<NonZeroU16>,
}

fn main() -> ExitCode {
    if std::env::args_os().len() == 1 {
        let console = Console::new(false);
        if let Some(result) = commands::answer_a_gui(&console) {
            return exit_code(result, &console);
        }
    }
    let Arguments { command, json, threads } = Arguments::parse();
    let console = Console::new(json);
    exit_code(set_threads(threads).and_then(|()| command.run(&console)), &console)
}

fn exit_code(result: anyhow::Result<()>, console: &Console) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.fail(&error);
            ExitCode::FAILURE
        }
    }
}

fn set_threads(threads: Option<NonZeroU16>) -> anyhow::Result<()> {
    const MOST: u16 = 1_024;
    let Some(threads) = threads else { return Ok(()) };
    anyhow::ensure!(threads.get() <= MOST, "--threads must be at most {MOST}");
    rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
    #[cfg(feature = "torch")]
    chessmarro_model::torch::set_threads(threads.get().into());
    Ok(())
}
