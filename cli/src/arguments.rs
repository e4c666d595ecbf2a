//! The top of the command line.

use std::num::NonZeroU16;

use clap::Parser;

use crate::commands::Command;

const EXAMPLES: &str = "\
Examples:
  chessmarro prepare games.pgn -o games.parquet
  chessmarro train games.parquet -o run --time 10m
  chessmarro eval run --on games.parquet --held-out
  chessmarro tournament run starter classic --games 20 -o cup
  chessmarro export run -o network.onnx";

/// Train, test, export and play neural chess networks.
#[derive(Parser)]
#[command(name = "chessmarro", bin_name = "chessmarro", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = "Every command")]
    pub json: bool,
    /// Threads to work on [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Every command")]
    pub threads: Option<NonZeroU16>,
}
