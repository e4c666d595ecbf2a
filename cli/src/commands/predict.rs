//! `chessmarro predict`

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::page::{count, move_name};
use chessmarro_data::{Dataset, Row};
use chessmarro_infer::Runner;
use clap::Args;
use serde_json::{Map, Value, json};
use shakmaty::Chess;
use shakmaty::uci::UciMove;

use super::parse_position;
use crate::console::Console;
use crate::data::{Force, Reading};
use crate::models::{Loading, MODEL_HELP};
use crate::running::{Running, with_setup};

const MOVES_SHOWN: usize = 8;

#[derive(Args)]
pub struct Predict {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,
    /// A position or startpos; or many, in a dataset or anything that `prepare` reads
    #[arg(value_name = "FEN|DATA", required = true)]
    input: Vec<OsString>,
    /// Write the answers for DATA as a dataset, .csv or .jsonl, instead of printing them
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub fn run(self, console: &Console) -> Result<()> {
        let position = self.position()?;
        anyhow::ensure!(
            position.is_none() || self.output.is_none(),
            "-o is for a file of positions; for one FEN, use --json"
        );
        let create = |path: &PathBuf| Writer::create(path, Format::of(path)?, self.force.into());
        let (writer, mut loader) =
            (self.output.as_ref().map(create).transpose()?, self.running.loader(console)?);
        loader.options.largest_batch = position.as_ref().map(|_| 1);
        let runner = loader.load(&self.loading.load(&self.model, console)?, console)?;
        match position {
            Some(position) => one(&runner, &position, console),
            None => self.many(&runner, &self.reading.open(&self.input, console)?.dataset, writer, console),
        }
    }

    /// `None` for data. No FEN has a dot, a colon or a star, and none is the name of a file.
    fn position(&self) -> Result<Option<Chess>> {
        let fields: Vec<_> = self.input.iter().map(|field| field.to_string_lossy()).collect();
        let is_data = fields[0] == "-"
            || fields[0].contains(['.', ':', '*'])
            || fields[0] != "startpos" && Path::new(&self.input[0]).exists();
        (!is_data).then(|| parse_position(&fields.join(" "))).transpose()
    }

    fn many(
        &self,
        runner: &Runner,
        dataset: &Dataset,
        mut writer: Option<Writer>,
        console: &Console,
    ) -> Result<()> {
        let (bar, mut done) = (console.bar("predicting"), 0);
        for rows in runner.predict_rows(dataset, self.loading.elo.is_none()) {
            let rows = rows?;
            let is_first = done == 0;
            done += rows.len() as u64;
            let flow = match &mut writer {
                Some(writer) => writer.write(rows).map(ControlFlow::Continue)?,
                None => console.stream(&lines(&rows, is_first, console.is_json()))?,
            };
            if flow.is_break() {
                return Ok(());
            }
            if bar.follow(chessmarro_data::Progress::new(done, done, dataset.positions())).is_break() {
                return Err(chessmarro_data::Error::Cancelled.into());
            }
        }
        drop(bar);
        let summary = with_setup(json!({ "positions": done }), runner.setup());
        match writer.zip(self.output.as_ref()) {
            Some((writer, path)) => {
                writer.finish()?;
                console.result(&summary, format_args!("{}: {} positions", path.display(), count(done)))
            }
            None if console.is_json() && done > 0 => {
                console.stream(&format!("],{}\n", &summary.to_string()[1..])).map(drop)
            }
            None if done > 0 => Ok(()),
            None => console.result(&summary, "there are no positions"),
        }
    }
}

fn policy_json(policy: &[(UciMove, f32)]) -> Value {
    policy
        .iter()
        .map(|(uci, probability)| (uci.to_string(), (*probability).into()))
        .collect::<Map<_, _>>()
        .into()
}

/// The JSON is one object, printed a piece at a time so that memory does not grow with the file.
fn lines(rows: &[Row], is_first: bool, is_json: bool) -> String {
    let line = |(number, row): (usize, &Row)| {
        let (fen, best) = (row.fen.as_str(), row.played.map(|uci| uci.to_string()));
        if !is_json {
            return format!(
                "{fen}\t{}\t{:+.3}\n",
                best.as_deref().unwrap_or("none"),
                row.value.unwrap_or_default()
            );
        }
        let answer = json!({ "fen": fen, "move": best, "value": row.value, "policy": policy_json(&row.details().policy) });
        format!("{}{answer}", if is_first && number == 0 { "{\"predictions\":[" } else { "," })
    };
    rows.iter().enumerate().map(line).collect()
}

fn one(runner: &Runner, position: &Chess, console: &Console) -> Result<()> {
    let prediction = runner.predict(position)?;
    let best = prediction.policy.first().map(|(uci, _)| uci.to_string());
    let mut text = format!(
        "move {}, value {:+.3} for the side to move\n",
        best.as_deref().unwrap_or("none (the game is over)"),
        prediction.value
    );
    for &(uci, probability) in prediction.policy.iter().take(MOVES_SHOWN) {
        text +=
            &format!("  {:7} {:5} {:5.1}%\n", move_name(position, uci), uci.to_string(), 100.0 * probability);
    }
    let json = json!({ "move": best, "value": prediction.value, "policy": policy_json(&prediction.policy) });
    console.result(&with_setup(json, runner.setup()), text)
}
