//! The arguments that say how to read data, which several commands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chessmarro_chess::{Language, plural};
use chessmarro_data::output::Format;
use chessmarro_data::prepare::{
    self, Column, EvalUnit, PlayerNames, PrepareOptions, PrepareReport, ResultUnit, Speed, Viewpoint,
};
use chessmarro_data::{Dataset, Error, Input};
use chessmarro_html::count;
use chessmarro_infer::eval::BuiltIn;
use chessmarro_io::{IfExists, Scratch};
use clap::{Args, ValueEnum};

use crate::console::Console;
use crate::wording;

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Stop at the first bad record
    #[arg(long)]
    strict: bool,
    /// Keep a table's valid rows even if most of its rows are rejected
    #[arg(long, conflicts_with = "strict")]
    lenient: bool,
    /// The language of the piece letters, such as es, fr or de [default: detected]
    #[arg(long, value_name = "CODE")]
    language: Option<Language>,
    /// Say which column of a table holds what, by its header or its number from 1, as in fen=Board or move=3
    #[arg(long = "column", value_name = "ROLE=HEADER", value_parser = parse_column)]
    columns: Vec<(Column, String)>,
    /// Whose point of view the evaluations take: white, mover, player, opponent or black [default: detected]
    #[arg(long, value_name = "SIDE")]
    eval_side: Option<Viewpoint>,
    /// The unit of the evaluations: centipawns, pawns, value (−1…1), probability (0…1) or percent [default: detected]
    #[arg(long, value_name = "UNIT")]
    eval_unit: Option<EvalUnit>,
    /// Whose point of view a table's results take, if they name no colour; the choices are those of --eval-side
    /// [default: detected]
    #[arg(long, value_name = "SIDE")]
    result_side: Option<Viewpoint>,
    /// How a win, a draw and a loss are written: points (1, 0.5, 0) or signs (1, 0, −1) [default: detected]
    #[arg(long, value_name = "UNIT")]
    result_unit: Option<ResultUnit>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Selection")]
struct Selection {
    /// The lowest rating to keep, for both players or for a puzzle
    #[arg(long, value_name = "N")]
    min_rating: Option<u16>,
    /// The highest rating to keep, for both players or for a puzzle
    #[arg(long, value_name = "N")]
    max_rating: Option<u16>,
    /// Keep only these time controls: any of bullet, blitz, rapid, classical and correspondence
    #[arg(long, value_name = "SPEEDS", value_delimiter = ',')]
    time_control: Vec<Speed>,
    /// Leave out moves made with fewer than this many seconds on the clock
    #[arg(long, value_name = "SECONDS")]
    min_clock: Option<u32>,
    /// Leave out games with a player titled BOT
    #[arg(long)]
    no_bots: bool,
    /// Keep only this player's moves, by whole name or surname; may be repeated
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
    /// Keep only games with these results
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    result: Vec<Outcome>,
    /// The first ply to keep; White's first move is ply 0
    #[arg(long, value_name = "N")]
    min_ply: Option<u32>,
    /// The last ply to keep
    #[arg(long, value_name = "N")]
    max_ply: Option<u32>,
    /// Keep the winner's last N moves of games that end in mate
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pre_mate: Option<u16>,
    /// Keep only positions with a clear right answer: short forced mates, and those of the winner's last N moves that
    /// a search finds clearly best
    #[arg(long, value_name = "N", conflicts_with = "pre_mate", value_parser = clap::value_parser!(u16).range(1..))]
    critical: Option<u16>,
    /// Keep this share of the games, such as 0.1 or 10%
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    sample: Option<f64>,
    /// Stop reading after this many positions
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Merge repeated positions into one row, which records how often each move was played
    #[arg(long)]
    dedupe: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Outcome {
    #[value(alias = "1-0")]
    White,
    #[value(alias = "0-1")]
    Black,
    #[value(alias = "1/2-1/2")]
    Draw,
    Decisive,
}

fn parse_column(text: &str) -> Result<(Column, String), String> {
    let (role, header) = text
        .split_once('=')
        .ok_or("write it as ROLE=HEADER, such as fen=Board")?;
    Ok((role.trim().parse()?, header.trim().to_owned()))
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text
        .strip_suffix('%')
        .map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.parse::<f64>().ok().map(|number| number / whole);
    share
        .filter(|&share| share > 0.0 && share <= 1.0)
        .ok_or("give a share above 0 and up to 1, or a percentage; --limit takes a count")
}

/// The library's defaults, with messages that name flags.
pub fn default_options() -> PrepareOptions {
    PrepareOptions {
        wording: wording::data::WORDING,
        ..PrepareOptions::default()
    }
}

impl Reading {
    pub fn options(&self, seed: u64) -> PrepareOptions {
        let mut options = default_options();
        let from = self.selection.clone();
        options.strict = self.strict;
        options.language = self.language;
        options.dedupe = from.dedupe;
        options.columns = self.columns.clone();
        options.eval_side = self.eval_side;
        options.eval_unit = self.eval_unit;
        options.result_side = self.result_side;
        options.result_unit = self.result_unit;
        options.lenient = self.lenient;
        let to = &mut options.selection;
        to.min_rating = from.min_rating;
        to.max_rating = from.max_rating;
        to.min_ply = from.min_ply;
        to.max_ply = from.max_ply;
        to.speeds = from.time_control;
        to.min_clock = from.min_clock.map(|seconds| seconds as f32);
        to.no_bots = from.no_bots;
        to.players = from.player;
        to.pre_mate = from.pre_mate;
        to.critical = from.critical;
        to.sample = from.sample;
        to.seed = seed;
        to.limit = from.limit;
        let results = from.result.into_iter().flat_map(|outcome| match outcome {
            Outcome::White => vec![1],
            Outcome::Black => vec![-1],
            Outcome::Draw => vec![0],
            Outcome::Decisive => vec![1, -1],
        });
        to.results = results.collect();
        options
    }

    /// Opens datasets as they are, and prepares anything else into a temporary one.
    pub fn open(&self, arguments: &[OsString], console: &Console) -> Result<Data> {
        Ok(self.open_naming(arguments, false, console)?.0)
    }

    /// Likewise, with the players of the games that were prepared, if it `keeps_names`.
    pub fn open_naming(
        &self,
        arguments: &[OsString],
        keeps_names: bool,
        console: &Console,
    ) -> Result<(Data, PlayerNames)> {
        let options = PrepareOptions {
            keeps_names,
            ..self.options(0)
        };
        let (data, report) = Data::open(
            arguments,
            &options,
            self.selection == Selection::default(),
            console,
        )?;
        let report = report.unwrap_or_default();
        tell_findings(&report, console);
        Ok((data, report.players))
    }

    /// The datasets that the arguments are, or else `file`, into which they are prepared.
    pub fn keep(&self, arguments: &[OsString], file: &Path, console: &Console) -> Result<Vec<PathBuf>> {
        let is_dataset = |argument: &OsString| Dataset::open(argument.as_ref()).is_ok();
        if self.selection == Selection::default() && arguments.iter().all(is_dataset) {
            return Ok(arguments.iter().map(Into::into).collect());
        }
        let inputs = arguments
            .iter()
            .map(|argument| Input::parse(argument))
            .collect::<Result<Vec<_>, _>>()?;
        tell_findings(&prepare_into(file, &inputs, &self.options(0), console)?, console);
        Ok(vec![file.to_owned()])
    }

    pub fn open_built_in(&self, suite: BuiltIn, console: &Console) -> Result<Data> {
        let (text, options) = suite.reading(&self.options(0));
        Ok(Data::of(Vec::new(), &[text], &options, console)?.0)
    }
}

/// A dataset, and the temporary files that it may be in.
pub struct Data {
    pub dataset: Dataset,
    _scratch: Option<Scratch>,
}

impl Data {
    /// The data, and the report on what had to be prepared. Datasets are too, unless `keeps_all`.
    pub fn open(
        arguments: &[OsString],
        options: &PrepareOptions,
        keeps_all: bool,
        console: &Console,
    ) -> Result<(Self, Option<PrepareReport>), Error> {
        let mut datasets = Vec::new();
        let mut others = Vec::new();
        for argument in arguments {
            match (keeps_all && Path::new(argument).exists()).then(|| Dataset::open(argument.as_ref())) {
                Some(Ok(dataset)) => datasets.push(dataset),
                None | Some(Err(Error::NotADataset(_))) => others.push(Input::parse(argument)?),
                Some(Err(error)) => return Err(error),
            }
        }
        Data::of(datasets, &others, options, console)
    }

    /// Some datasets, and other inputs once they are prepared.
    fn of(
        mut datasets: Vec<Dataset>,
        others: &[Input],
        options: &PrepareOptions,
        console: &Console,
    ) -> Result<(Self, Option<PrepareReport>), Error> {
        let scratch = (!others.is_empty()).then(Scratch::new).transpose()?;
        let mut report = None;
        if let Some(scratch) = &scratch {
            console.interrupt.remove_at_exit(scratch.path());
            let path = scratch.path().join("data.parquet");
            report = Some(prepare_into(&path, others, options, console)?);
            datasets.push(Dataset::open(&path)?);
        }
        Ok((
            Data {
                dataset: Dataset::join(datasets),
                _scratch: scratch,
            },
            report,
        ))
    }
}

fn prepare_into(
    dataset: &Path,
    inputs: &[Input],
    options: &PrepareOptions,
    console: &Console,
) -> Result<PrepareReport, Error> {
    let bar = console.bar("reading");
    let mut follow = |progress| bar.follow(progress);
    prepare::prepare(
        inputs,
        dataset,
        Format::Dataset,
        IfExists::Replace,
        options,
        &mut follow,
    )
}

pub const NO_OPENINGS_WARNING: &str = "warning: the data has almost none of a game's first moves, so a network will not \
    know the openings; train on whole games too, with --mix";

/// Says how the files were read, and what was repaired, left out and rejected.
pub fn tell_findings(report: &PrepareReport, console: &Console) {
    for note in &report.notes {
        console.say(note);
    }
    for (&repair, &times) in &report.repairs {
        let example = report
            .repair_examples
            .get(&repair)
            .map(|text| format!(", such as {text}"));
        let repair = wording::data::repair(repair);
        console.say(format_args!(
            "{} × {repair}{}",
            count(times),
            example.unwrap_or_default()
        ));
    }
    for (what, left_out) in [
        ("game", &report.games_left_out),
        ("position", &report.positions_left_out),
    ] {
        for (&filter, &number) in left_out {
            let flags = wording::data::filter(filter);
            console.say(format_args!(
                "{} left out by {flags}",
                plural(count(number), what)
            ));
        }
    }
    if report.rejected > 0 {
        let reasons: Vec<_> = report
            .reasons
            .iter()
            .map(|(reason, &number)| format!("{} × {reason}", count(number)))
            .collect();
        console.say(format_args!(
            "warning: {} rejected: {}",
            count(report.rejected),
            reasons.join(", ")
        ));
        for rejection in &report.examples {
            console.say(format_args!("  {rejection}"));
        }
    }
    if report.unlabelled > 0 {
        console.say(format_args!(
            "{} with no move and no value; `chessmarro label` adds them",
            plural(count(report.unlabelled), "position")
        ));
    }
}

/// The `--force` flag.
#[derive(Args, Clone, Copy)]
pub struct Force {
    /// Replace the output if it exists
    #[arg(long, short)]
    pub force: bool,
}

impl From<Force> for IfExists {
    fn from(flag: Force) -> Self {
        if flag.force {
            IfExists::Replace
        } else {
            IfExists::Refuse
        }
    }
}
