//! `chessmarro eval`

mod entries;
mod training_data;

use std::ffi::OsString;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chessmarro_data::Input;
use chessmarro_infer::eval::{EvalReport, Split, Suite, Table, USUAL_MATE_DEPTH, USUAL_RATING_BAND};
use chessmarro_io::{AtomicFile, IfExists};
use chessmarro_network::Precision;
use chessmarro_play::label::Budget;
use clap::{Args, ValueEnum};
use entries::Entry;

use crate::console::{Console, fitted};
use crate::data::{Data, Force, Reading};
use crate::models::Loading;
use crate::playing::LookaheadFlag;
use crate::running::{Running, leave_out, with_setup};
use crate::wording::infer::eval_warning;

/// What fits a terminal. The JSON, the CSV and the page have the rest.
const GROUPS_SHOWN: usize = 10;

#[derive(Args)]
pub struct Eval {
    /// Model files, run folders, folders of those, .pth or .onnx files, hf:user/repo, starter or classic.
    /// Settings may follow, as for a tournament's players: starter,elo=best,name=best
    #[arg(value_name = "MODEL", required_unless_present = "engines")]
    models: Vec<PathBuf>,
    /// The positions to test on: the built-in suites pre-mate and classics, a dataset, or anything that `prepare`
    /// reads; may be repeated
    #[arg(long = "on", value_name = "SUITE", num_args = 1.., required = true)]
    suites: Vec<OsString>,
    /// Search this many nodes in each position; 1 uses the network alone, with no search
    #[arg(long, value_name = "N", default_value_t = 1)]
    nodes: u64,
    #[command(flatten)]
    lookahead: LookaheadFlag,
    /// If a network's value head is untrained, search with the classic engine's evaluation instead; the results say
    /// so
    #[arg(long)]
    classic_value: bool,
    /// Score only on the games that were held out of the models' training
    #[arg(long)]
    held_out: bool,
    /// Choose the positions as a published paper does, so that the scores can be compared with its own
    #[arg(long, ignore_case = true)]
    protocol: Option<Protocol>,
    /// The width, in rating points, of the bands that the scores are broken down by
    #[arg(long, value_name = "N", default_value_t = USUAL_RATING_BAND)]
    rating_band: NonZeroU16,
    /// Also break the scores down by player
    #[arg(long)]
    by_player: bool,
    /// Score the checkpoints that each run saved during training, to show its progress
    #[arg(long)]
    checkpoints: bool,
    /// Also score this UCI engine, as a reference; may be repeated
    #[arg(long = "engine", value_name = "PATH")]
    engines: Vec<PathBuf>,
    /// The nodes that an engine searches in each position
    #[arg(long, value_name = "N", default_value = "10000", requires = "engines")]
    engine_nodes: NonZeroU64,
    /// Solve mates of up to this many moves, so that any fastest mate counts as right; each extra move is much slower
    #[arg(long, value_name = "N", default_value_t = USUAL_MATE_DEPTH, value_parser = clap::value_parser!(u8).range(..=i64::from(chessmarro_engine::mate::LONGEST)))]
    mate_depth: u8,
    #[command(flatten)]
    training: training_data::Training,
    /// Write all the scores, with their breakdowns, to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a row of CSV for each position and model
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// Write the leaderboard as a .md or a .tex table
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Write an HTML page with the leaderboard, trends and diagrams
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    loading: Loading,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    /// Leave out the first ten plies, and the rest of a game once a player has under 30 seconds
    Maia,
}

/// How a table is written, by its file's name.
fn table_format(path: &Path) -> Result<fn(&Table) -> String> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("md") => Ok(Table::to_markdown),
        Some("tex") => Ok(Table::to_latex),
        _ => anyhow::bail!("{}: the name of --table must end in .md or .tex", path.display()),
    }
}

impl Eval {
    pub fn run(self, console: &Console, host: &dyn crate::Host) -> Result<()> {
        let if_exists = IfExists::from(self.force);
        self.csv
            .iter()
            .chain(&self.html)
            .chain(&self.positions)
            .chain(&self.table)
            .try_for_each(|path| if_exists.check_writable(path))?;
        let table_format = self.table.as_deref().map(table_format).transpose()?;
        let entries = self.entries()?;
        let mut loader = self.running.loader(console)?;
        // Whoever scores int8 wants its own answers, though large batches are faster in fp32.
        loader.options.is_repeatable =
            entries.iter().any(Entry::searches) || loader.options.precision == Some(Precision::Int8);
        loader.allows_classic_value = self.classic_value;
        if entries.len() > 1 || entries.iter().any(|entry| entry.is_from_folder) {
            loader.isolate(host)?;
        }
        let mut contestants = Vec::new();
        let mut models = Vec::new();
        let mut warnings = Vec::new();
        for entry in &entries {
            match self.contestant(entry, &loader, console) {
                Ok((contestant, provenance)) => {
                    contestants.push(match &entry.snapshot {
                        Some((run, step)) => contestant.at_step(run, *step),
                        None => contestant,
                    });
                    models.push((entry, provenance));
                }
                Err(error) if entry.is_from_folder => warnings.push(leave_out(&entry.path, &error, console)),
                Err(error) => return Err(error),
            }
        }
        for engine in &self.engines {
            contestants.push(chessmarro_play::label::engine_contestant(
                &super::engine_options(engine, Budget::Nodes(self.engine_nodes), host)?,
            )?);
        }

        let (mut suite, _data) = self.suite(console)?;
        let origins: Vec<_> = models
            .iter()
            .map(|(entry, provenance)| (entry.path.as_path(), provenance))
            .collect();
        let mut trainings = self.training.find(&origins, &self.suites, console)?;
        let unchecked = self
            .held_out
            .then(|| trainings.keep_held_out(&mut suite, console))
            .transpose()?;
        let mut overlaps = trainings.overlaps(&suite, console)?;
        let (mut report, listing) = loop {
            anyhow::ensure!(!contestants.is_empty(), "none of the models can be run");
            let bar = console.bar("scoring");
            let listing = self
                .positions
                .as_deref()
                .map(|path| AtomicFile::create(path, if_exists))
                .transpose()?;
            let file = listing.as_ref().map(AtomicFile::handle).transpose()?;
            match suite.score_listing(
                &contestants,
                file.as_ref().zip(self.positions.as_deref()),
                &mut |progress| bar.follow(progress),
            ) {
                Err(chessmarro_infer::Error::Contestant { place, cause, .. })
                    if models.get(place).is_some_and(|(entry, _)| entry.is_from_folder) =>
                {
                    drop(bar);
                    contestants.remove(place);
                    overlaps.remove(place);
                    warnings.push(leave_out(&models.remove(place).0.path, &(*cause).into(), console));
                }
                report => break (report?, listing),
            }
        };
        anyhow::ensure!(
            !self.by_player
                || report.results[0]
                    .groups
                    .iter()
                    .any(|group| group.split == Split::Player),
            "--by-player: these positions name no players, and a dataset never does; give the games' own file"
        );
        for (result, overlap) in report.results.iter_mut().zip(overlaps) {
            result.overlap = overlap;
        }
        for warning in report
            .warnings()
            .iter()
            .map(eval_warning)
            .chain(unchecked.flatten())
        {
            console.say(format_args!("warning: {warning}"));
            warnings.push(warning);
        }
        let csv = self.csv.iter().map(|path| (path, report.to_csv()));
        let html = self.html.iter().map(|path| (path, report.to_html().into_bytes()));
        let table = self.table.iter().zip(table_format);
        let table = table.map(|(path, format)| (path, format(&report.leaderboard()).into_bytes()));
        AtomicFile::write_together(csv.chain(html).chain(table), if_exists)?;
        listing.map(AtomicFile::commit).transpose()?;
        let mut json = serde_json::to_value(&report)?;
        json["warnings"] = warnings.into();
        json["nodes"] = self.nodes.max(1).into();
        console.result(&loader.setup().into_iter().fold(json, with_setup), text(&report))
    }

    /// The suite, and the data that must outlive it.
    fn suite(&self, console: &Console) -> Result<(Suite, Vec<Data>)> {
        let mut suite = Suite::new().with_mate_depth(self.mate_depth);
        suite.rating_band = self.rating_band;
        suite.groups_by_player = self.by_player;
        if let Some(Protocol::Maia) = self.protocol {
            suite.follow_maias_protocol();
        }
        let mut opened = Vec::new();
        for argument in &self.suites {
            suite = match super::built_in_suite(argument) {
                Some(built_in) => suite.with_built_in(built_in, &self.reading.options(0))?,
                None => {
                    let keeps_names = self.by_player || self.html.is_some();
                    let (data, players) =
                        self.reading
                            .open_naming(std::slice::from_ref(argument), keeps_names, console)?;
                    suite.with_dataset(
                        &Input::public_name(argument),
                        opened.push_mut(data).dataset.clone(),
                        players,
                    )?
                }
            };
        }
        Ok((suite, opened))
    }
}

fn text(report: &EvalReport) -> String {
    let verdicts: String = report
        .verdicts()
        .iter()
        .map(|verdict| format!("{verdict}\n"))
        .collect();
    let splits: String = report
        .splits(GROUPS_SHOWN)
        .iter()
        .map(|table| format!("\n{}", fitted(table)))
        .collect();
    let note: String = report.notes().iter().map(|note| format!("{note}\n")).collect();
    format!("{}{note}{verdicts}{splits}", fitted(&report.leaderboard()))
}
