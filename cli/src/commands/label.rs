//! `chessmarro label`

use std::ffi::OsString;
use std::num::{NonZeroU8, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_html::{count, percent};
use chessmarro_io::IfExists;
use chessmarro_play::label::{Budget, Shard, label};
use clap::Args;

use crate::console::Console;
use crate::data::{Force, Reading};

#[derive(Args)]
pub struct Label {
    /// Datasets, or anything that `prepare` reads
    #[arg(value_name = "DATASET", required = true)]
    data: Vec<OsString>,
    /// The dataset to write. Run the same command again to resume
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// A UCI engine, or the built-in classic; one copy runs for each of --threads
    #[arg(long, value_name = "PATH", default_value = "classic")]
    engine: PathBuf,
    #[command(flatten)]
    budget: Limit,
    /// Score this many of the best moves, as a soft target
    #[arg(long, value_name = "N", default_value = "1")]
    multipv: NonZeroU8,
    /// Set a UCI option, as in Hash=64; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = parse_setting)]
    settings: Vec<(String, String)>,
    /// Do one part of the job, from 1/n to n/n
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    /// Restart an engine whose search takes longer [default: by the budget]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Limit {
    /// Search this many nodes in each position
    #[arg(long, value_name = "N")]
    nodes: Option<NonZeroU64>,
    /// Search each position to this depth
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroU8>,
    /// Search each position for this long, such as 100ms
    #[arg(long, value_name = "TIME", alias = "movetime", value_parser = humantime::parse_duration)]
    time: Option<Duration>,
}

pub(super) fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write it as NAME=VALUE, such as Hash=64")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

impl Label {
    pub fn run(self, console: &Console, host: &dyn crate::Host) -> anyhow::Result<()> {
        let Limit { nodes, depth, time } = self.budget;
        let budget = nodes
            .map(Budget::Nodes)
            .or(depth.map(Budget::Depth))
            .or(time.map(Budget::Time));
        let mut options = super::engine_options(&self.engine, budget.expect("clap requires one"), host)?;
        options.multipv = self.multipv;
        options.settings = self.settings;
        options.shard = self.shard;
        options.timeout = self.timeout;
        IfExists::from(self.force).check(&self.output)?;
        let data = self.reading.open(&self.data, console)?;
        let bar = console.bar("labelling");
        let report = match label(
            &data.dataset,
            &self.output,
            self.force.into(),
            &options,
            &mut |progress| bar.follow(progress),
        ) {
            Err(chessmarro_play::Error::File(chessmarro_io::Error::Cancelled)) => {
                anyhow::bail!("stopped early and saved; run the same command to go on")
            }
            report => report?,
        };
        drop(bar);
        if report.restarts > 0 {
            console.say(format_args!(
                "an engine crashed or hung, and was started again, {} times",
                count(report.restarts)
            ));
        }
        if report.failed > 0 {
            console.say(format_args!(
                "warning: {} rows were left as they were, because the engine failed on them",
                count(report.failed)
            ));
            for failure in &report.failures {
                console.say(format_args!("  {failure}"));
            }
        }
        let resumed = if report.resumed > 0 {
            format!(", {} from an earlier run", count(report.resumed))
        } else {
            String::new()
        };
        let searches = format!(
            "{} searches by {}{resumed}; engines {} busy",
            count(report.searched),
            report.engine,
            percent(Some(report.busy))
        );
        console.result(
            &report,
            format_args!(
                "{}: {} positions, {searches}",
                self.output.display(),
                count(report.positions)
            ),
        )
    }
}
