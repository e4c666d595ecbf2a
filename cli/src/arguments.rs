//! The top of the command line.

use std::num::NonZeroU16;

use clap::{Arg, ArgAction, CommandFactory, Parser};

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
    /// The number of threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Every command")]
    pub threads: Option<NonZeroU16>,
}

/// A flag, as the Python function of its command describes it.
pub struct Flag {
    pub name: String,
    pub help: String,
    /// `None` for a switch.
    pub value_name: Option<String>,
    pub is_repeated: bool,
}

/// Those of a command, with the ones that every command has.
pub fn flags_of(command: &str) -> Vec<Flag> {
    let program = Arguments::command();
    let of_command = program
        .find_subcommand(command)
        .into_iter()
        .flat_map(clap::Command::get_arguments);
    let flag = |argument: &Arg| {
        let mut help = argument.get_help()?.to_string();
        let takes_value = argument.get_action().takes_values();
        if let Some(default) = argument.get_default_values().first().filter(|_| takes_value) {
            help += &format!(" [default: {}]", default.display());
        }
        let value_name = argument.get_value_names().and_then(|names| names.first());
        Some(Flag {
            name: argument
                .get_long()
                .filter(|_| !argument.is_hide_set())?
                .to_owned(),
            help,
            value_name: takes_value.then(|| value_name.map(ToString::to_string).unwrap_or_default()),
            is_repeated: matches!(argument.get_action(), ArgAction::Append),
        })
    };
    of_command
        .chain(program.get_arguments())
        .filter_map(flag)
        .collect()
}
