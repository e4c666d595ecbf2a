//! `chessmarro label`

use std::ffi::OsString;
use std::num::{NonZeroU8, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_chess::plural;
use chessmarro_data::Input;
use chessmarro_html::{count, percent};
use chessmarro_infer::Blend;
use chessmarro_io::IfExists;
use chessmarro_play::label::{Budget, Shard, Teachers, label, teach};
use clap::Args;

use crate::console::Console;
use crate::data::{Force, Reading};
use crate::models::Loading;
use crate::playing::LookaheadFlag;
use crate::running::Running;

#[derive(Args)]
pub struct Label {
    /// Datasets, or anything that `prepare` reads
    #[arg(value_name = "DATASET", required = true)]
    data: Vec<OsString>,
    /// The dataset to write. Run the same command again to resume
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// A UCI engine, or classic, the built-in one; one copy runs on each thread
    #[arg(long, value_name = "PATH", default_value = "classic")]
    engine: PathBuf,
    /// Store this network's predictions beside each row's own move, for distillation; repeat it to blend several
    /// networks
    #[arg(long = "model", value_name = "MODEL", group = "Limit", conflicts_with_all = ["engine", "multipv", "settings", "timeout"])]
    models: Vec<PathBuf>,
    #[command(flatten)]
    budget: Limit,
    /// Evaluate this many of the best moves, and store a probability for each
    #[arg(long, value_name = "N", default_value = "1")]
    multipv: NonZeroU8,
    /// Set a UCI option, as in Hash=64; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = parse_setting)]
    settings: Vec<(String, String)>,
    /// Split the job into N parts and do part I, as in 2/4
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    /// Restart an engine if one search takes longer than this [default: depends on --nodes, --depth or --time]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    lookahead: LookaheadFlag,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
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
        if !self.models.is_empty() {
            return self.teach(console);
        }
        anyhow::ensure!(
            !self.lookahead.is_on && self.loading.elo.is_none(),
            "--lookahead and --elo are for --model"
        );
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
        let report = label(
            &data.dataset,
            &self.output,
            self.force.into(),
            &options,
            &mut |progress| bar.follow(progress),
        )?;
        drop(bar);
        if report.restarts > 0 {
            console.say(format_args!(
                "an engine crashed or hung, and was started again, {}",
                plural(count(report.restarts), "time")
            ));
        }
        if report.failed > 0 {
            console.say(format_args!(
                "warning: {} left unchanged, because the engine failed",
                plural(count(report.failed), "row")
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
            "{} by {}{resumed}; the engines were busy {} of the time",
            plural(count(report.searched), "search"),
            report.engine,
            percent(Some(report.busy))
        );
        console.result(
            &report,
            format_args!(
                "{}: {}, {searches}",
                self.output.display(),
                plural(count(report.positions), "position")
            ),
        )
    }

    fn teach(&self, console: &Console) -> anyhow::Result<()> {
        IfExists::from(self.force).check(&self.output)?;
        let mut loader = self.running.loader(console)?;
        loader.options.is_repeatable = true;
        let mut runners = Vec::new();
        let mut identities = Vec::new();
        let mut credits = Vec::new();
        for path in &self.models {
            anyhow::ensure!(
                !chessmarro_play::names_classic(path),
                "--model is for networks; for classic's labels leave it out, and give --nodes"
            );
            let model = self.loading.load(path, console)?;
            let runner = loader
                .load(&model, path, console)?
                .looking_ahead(self.lookahead.is_on);
            identities.push(format!("{:016x} ({})", model.identity(), runner.setting()));
            credits.extend(model.credit_as_teacher(&Input::public_name(path.as_os_str())));
            runners.push(runner);
        }
        let data = self.reading.open(&self.data, console)?;
        let teachers = Teachers {
            blend: Blend::fitted(runners, &data.dataset)?,
            identity: identities.join(", "),
            credits,
            shard: self.shard,
        };
        let bar = console.bar("labelling");
        let report = teach(
            &data.dataset,
            &self.output,
            self.force.into(),
            &teachers,
            &mut |progress| bar.follow(progress),
        )?;
        drop(bar);
        let term = |(path, weight): (&PathBuf, &f32)| match self.models.len() {
            1 => path.display().to_string(),
            _ => format!("{weight} × {}", path.display()),
        };
        let terms: Vec<_> = self.models.iter().zip(&report.weights).map(term).collect();
        let help = if self.lookahead.is_on {
            " (with lookahead)"
        } else {
            ""
        };
        console.result(
            &report,
            format_args!(
                "{}: {}, with the predictions of {}{help}",
                self.output.display(),
                plural(count(report.positions), "position"),
                terms.join(" + ")
            ),
        )
    }
}
