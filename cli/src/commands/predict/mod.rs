//! `chessmarro predict`

mod game;
mod search;

use std::cell::Cell;
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::{Dataset, Input, Notes, Row};
use chessmarro_html::{count, move_name};
use chessmarro_infer::{Prediction, Runner, Setting, Setup};
use chessmarro_io::Progress;
use chessmarro_play::{EngineKind, Game, Searcher, names_classic};
use clap::Args;
use serde_json::{Map, Value, json};
use shakmaty::Chess;
use shakmaty::uci::UciMove;

use self::game::GameSoFar;
use super::{built_in_suite, parse_position};
use crate::console::{Bar, Console};
use crate::data::{Data, Force, Reading};
use crate::models::{Loading, MODEL_HELP};
use crate::playing::Playing;
use crate::running::{Running, with_setup};

const MOVES_SHOWN: usize = 8;

#[derive(Args)]
pub struct Predict {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,
    /// One position, as a FEN or startpos; or many: the suites pre-mate and classics, a dataset, or anything that
    /// `prepare` reads
    #[arg(value_name = "FEN|DATA", required = true)]
    input: Vec<OsString>,
    /// Write the predictions for DATA as a dataset, .csv or .jsonl, instead of printing them
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Search this many nodes; 1 uses the network alone, with no search [default: 1, or set by --level]
    #[arg(long, value_name = "N")]
    nodes: Option<u64>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    so_far: GameSoFar,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub fn run(self, console: &Console) -> Result<()> {
        let game = self
            .position()?
            .map(|start| self.so_far.game(start))
            .transpose()?;
        anyhow::ensure!(
            game.is_some() || self.so_far == GameSoFar::default(),
            "--moves, --opponent-elo, --clock and --game-time are for one FEN; a file's rows have their own"
        );
        anyhow::ensure!(
            game.is_none() || self.output.is_none(),
            "-o is for a file of positions; for one FEN, use --json"
        );
        let create = |path: &PathBuf| Writer::create(path, Format::of(path)?, self.force.into());
        let writer = self.output.as_ref().map(create).transpose()?;
        let mut loader = self.running.loader(console)?;
        let style = self.playing.style();
        let name = Input::public_name(self.model.as_os_str());
        anyhow::ensure!(
            !(style.lookahead && names_classic(&self.model)),
            "--lookahead is for networks; classic searches by itself"
        );
        let needs_search = self.nodes > Some(1) || style.level.is_some() || names_classic(&self.model);
        if needs_search || style.sampling.temperature() > 0.0 {
            loader.options.is_repeatable = game.is_none();
            let nodes = if needs_search { self.nodes } else { Some(1) };
            let (engine, credits) = if names_classic(&self.model) {
                (loader.engine(&self.model, self.loading, console)?, Vec::new())
            } else {
                let model = self.loading.load(&self.model, console)?;
                let credits = model.credit_as_teacher(&name);
                (
                    EngineKind::Network(loader.share(model, &self.model, console)?),
                    credits,
                )
            };
            let searcher = Searcher { engine, style, nodes };
            let Some(game) = game else {
                let data = self.data(console)?;
                let job = Job::new(&data.dataset, searcher.setting(), credits, console)?;
                let batches = searcher.predict_rows(&data.dataset, |more| job.follow(more));
                return self.many(
                    batches.map(|rows| Ok(rows?)),
                    &job,
                    loader.setup(),
                    writer,
                    console,
                );
            };
            let sets = searcher.engine.network().map(|evaluator| evaluator.input_sets());
            self.so_far.warn_unread(sets.unwrap_or_default(), true, console);
            return search::one(&searcher, &game, console);
        }
        loader.options.largest_batch = game.as_ref().map(|_| 1);
        let model = self.loading.load(&self.model, console)?;
        let runner = loader
            .load(&model, &self.model, console)?
            .looking_ahead(style.lookahead);
        if !runner.heads().policy {
            console.say("warning: it was trained on no moves, so only its value means anything; --nodes finds moves by it");
        }
        let Some(game) = game else {
            let data = self.data(console)?;
            let batches = runner.predict_rows(&data.dataset).map(|rows| Ok(rows?));
            return self.many(
                batches,
                &Job::new(
                    &data.dataset,
                    runner.setting().clone(),
                    model.credit_as_teacher(&name),
                    console,
                )?,
                loader.setup(),
                writer,
                console,
            );
        };
        self.so_far.warn_unread(model.input_sets(), false, console);
        one(&runner, &game, console)
    }

    /// `None` for data. No FEN has a dot, a colon or a star, and none is the name of a file.
    fn position(&self) -> Result<Option<Chess>> {
        let fields: Vec<_> = self.input.iter().map(|field| field.to_string_lossy()).collect();
        let is_data = fields[0] == "-"
            || built_in_suite(&self.input[0]).is_some()
            || fields[0].contains(['.', ':', '*'])
            || fields[0] != "startpos" && Path::new(&self.input[0]).exists();
        (!is_data).then(|| parse_position(&fields.join(" "))).transpose()
    }

    fn data(&self, console: &Console) -> Result<Data> {
        match &self.input[..] {
            [name] if let Some(suite) = built_in_suite(name) => self.reading.open_built_in(suite, console),
            files => self.reading.open(files, console),
        }
    }

    fn many(
        &self,
        batches: impl Iterator<Item = Result<Vec<Row>>>,
        job: &Job,
        setup: Option<&Setup>,
        mut writer: Option<Writer>,
        console: &Console,
    ) -> Result<()> {
        for rows in batches {
            let rows = rows?;
            let is_first = job.done.replace(job.done.get() + rows.len() as u64) == 0;
            let flow = match &mut writer {
                Some(writer) => writer.write(rows).map(ControlFlow::Continue)?,
                None => console.stream(&lines(&rows, is_first, console.is_json()))?,
            };
            if flow.is_break() {
                return Ok(());
            }
            if job.follow(0).is_break() {
                return Err(chessmarro_io::Error::Cancelled.into());
            }
        }
        job.bar.clear();
        let done = job.done.get();
        let summary = setup.into_iter().fold(
            json!({ "positions": done, "setting": job.setting, "filters": job.notes.filters }),
            with_setup,
        );
        match writer.zip(self.output.as_ref()) {
            Some((mut writer, path)) => {
                writer.note(&job.notes);
                writer.finish()?;
                console.result(
                    &summary,
                    format_args!("{}: {}", path.display(), plural(count(done), "position")),
                )
            }
            None if console.is_json() && done > 0 => console
                .stream(&format!("],{}\n", &summary.to_string()[1..]))
                .map(drop),
            None if done > 0 => Ok(()),
            None => console.result(&summary, "there are no positions"),
        }
    }
}

/// How far the answers for a file have come.
struct Job<'a> {
    bar: Bar<'a>,
    done: Cell<u64>,
    total: u64,
    setting: Setting,
    notes: Notes,
}

impl<'a> Job<'a> {
    /// `credits` name the network, for whatever is trained on its answers.
    fn new(
        dataset: &Dataset,
        mut setting: Setting,
        credits: Vec<String>,
        console: &'a Console,
    ) -> Result<Self> {
        let mut notes = dataset.notes().clone();
        notes.teachers.extend(credits);
        if setting.players_ratings && !dataset.has_ratings()? {
            setting = setting.unrated();
        }
        console.say(format_args!("setting: {setting}"));
        Ok(Job {
            bar: console.bar("predicting"),
            done: Cell::new(0),
            total: dataset.positions(),
            notes,
            setting,
        })
    }

    /// `more` are done of the present batch.
    fn follow(&self, more: usize) -> ControlFlow<()> {
        let done = self.done.get() + more as u64;
        self.bar.follow(Progress::new(done, done, self.total))
    }
}

fn answer_json(prediction: &Prediction) -> Value {
    let best = prediction.policy.first().map(|(uci, _)| uci.to_string());
    json!({ "move": best, "value": prediction.value, "policy": policy_json(&prediction.policy) })
}

fn value_text(prediction: &Prediction) -> String {
    match prediction.value {
        Some(value) => format!("value {value:+.3} for the side to move"),
        None => "no value, since the network has learned none".to_owned(),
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
        let fen = row.fen.as_str();
        let best = row.played.map(|uci| uci.to_string());
        if !is_json {
            return format!(
                "{fen}\t{}\t{}\n",
                best.as_deref().unwrap_or("none"),
                row.value
                    .map_or("none".to_owned(), |value| format!("{value:+.3}"))
            );
        }
        let answer = json!({ "fen": fen, "move": best, "value": row.value, "policy": policy_json(&row.details().policy) });
        format!(
            "{}{answer}",
            if is_first && number == 0 {
                "{\"predictions\":["
            } else {
                ","
            }
        )
    };
    rows.iter().enumerate().map(line).collect()
}

fn one(runner: &Runner, game: &Game, console: &Console) -> Result<()> {
    let prediction = runner.predict_game(game)?;
    let best = prediction.policy.first().map(|(uci, _)| uci.to_string());
    let mut text = format!(
        "move {}, {}\n",
        best.as_deref().unwrap_or("none (the game is over)"),
        value_text(&prediction)
    );
    for &(uci, probability) in prediction.policy.iter().take(MOVES_SHOWN) {
        text += &format!(
            "  {:7} {:5} {:5.1}%\n",
            move_name(game.position(), uci),
            uci.to_string(),
            100.0 * probability
        );
    }
    let setting = runner.setting().clone().unrated();
    text += &format!("setting: {setting}\n");
    let mut json = with_setup(answer_json(&prediction), runner.setup());
    json["setting"] = json!(setting);
    console.result(&json, text)
}
