//! `chessmarro prepare`

use std::ffi::OsString;
use std::path::PathBuf;

use chessmarro_chess::plural;
use chessmarro_data::output::Format;
use chessmarro_data::{Input, prepare};
use chessmarro_html::count;
use clap::Args;

use crate::console::Console;
use crate::data::{Force, NO_OPENINGS_WARNING, Reading, tell_findings};

#[derive(Args)]
pub struct Prepare {
    /// Files, folders, patterns, - for standard input, lichess:2013-01, lichess:@USER, chesscom:@USER, kaggle:owner/name, hf:owner/name, URLs, or the suites pre-mate and classics
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<OsString>,
    /// The dataset to write; .csv, .jsonl and .epd give those formats
    #[arg(long, short, value_name = "DATASET")]
    output: PathBuf,
    /// Write the original Chessmarro's Parquet layout, with the planes stored
    #[arg(long)]
    planes: bool,
    /// The random seed for --sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    reading: Reading,
}

impl Prepare {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let mut options = self.reading.options(self.seed);
        let mut inputs = Vec::new();
        for argument in &self.inputs {
            inputs.push(match super::built_in_suite(argument) {
                Some(suite) => {
                    // A selection holds for all the inputs.
                    if self.inputs.len() == 1 {
                        suite.select(&mut options.selection);
                    }
                    Input::Bytes(suite.text().to_vec())
                }
                None => Input::parse(argument)?,
            });
        }
        let format = match Format::of(&self.output)? {
            Format::Dataset if self.planes => Format::Planes,
            _ if self.planes => {
                anyhow::bail!("--planes writes Parquet; end the output's name in .parquet")
            }
            format => format,
        };
        let bar = console.bar("preparing");
        let report = prepare::prepare(
            &inputs,
            &self.output,
            format,
            self.force.into(),
            &options,
            &mut |progress| bar.follow(progress),
        )?;
        drop(bar);
        tell_findings(&report, console);
        if options.selection.min_ply > Some(1) {
            console.say(NO_OPENINGS_WARNING);
        }
        if let Some(list) = &report.rejected_file {
            console.say(format_args!("every rejection is listed in {}", list.display()));
        }
        let games = if report.games > 0 {
            format!(" from {}", plural(count(report.games), "game"))
        } else {
            String::new()
        };
        let merged = if report.merged > 0 {
            format!(", after merging {}", plural(count(report.merged), "repeat"))
        } else {
            String::new()
        };
        console.result(
            &report,
            format_args!(
                "{}: {}{games}{merged}",
                self.output.display(),
                plural(count(report.positions), "position")
            ),
        )
    }
}
