//! Fine-tunes on the class's answers, in a process of its own, and shows what changed.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use chessmarro_data::FenText;
use chessmarro_data::classroom::Scenario;
use chessmarro_infer::Runner;
use chessmarro_infer::eval::{BuiltIn, Contestant, Suite};
use chessmarro_model::Model;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::app::App;
use crate::job::Reporter;
use crate::models::{RUNS, read};

/// A fine-tune.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Training {
    /// The new model.
    pub name: String,
    pub parent: String,
    pub steps: u64,
    pub curve: Vec<Point>,
    /// There once it is done.
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Point {
    step: u64,
    /// The training loss of the last few steps.
    loss: f64,
    /// Top-1 on held-out scenarios, where there are enough to hold some out.
    val_top1: Option<f64>,
}

/// Each pair is before and after.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// The share of the pre-mate suite that is solved.
    pre_mate: [f64; 2],
    /// The share of the answered scenarios in which it plays a move that got the most votes.
    agreement: [f64; 2],
    pub scenarios: Vec<Change>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub id: String,
    title: String,
    fen: String,
    /// The moves with the most votes.
    favourites: Vec<String>,
    /// The network's moves, before and after.
    moves: [String; 2],
}

/// Trains `parent`, adds the result to the models, and compares the two.
pub fn run(
    app: &App,
    training: &Training,
    parent: Model,
    reporter: &Reporter<Training>,
) -> Result<(), String> {
    let class = app.class().map_err(|problem| problem.error)?;
    let run = class.folder.join(RUNS).join(&training.name);
    let scenarios = class.scenarios.view(Clone::clone);
    finetune(app, training, &parent, &class.folder, &run, reporter)
        .map_err(|error| error.to_string().replace(&*class.folder.to_string_lossy(), "."))?;
    let tuned = read(&training.name, &run).map_err(|problem| problem.error)?;
    app.models
        .add(&training.name, tuned.clone())
        .map_err(|problem| problem.error)?;
    let answered: Vec<_> = scenarios
        .iter()
        .filter(|(_, scenario)| !scenario.answers.is_empty())
        .collect();
    let comparison =
        compare(app, [&parent, &tuned], &answered, reporter).map_err(|error| error.to_string())?;
    reporter.update(|training| training.comparison = Some(comparison));
    Ok(())
}

fn finetune(
    app: &App,
    training: &Training,
    parent: &Model,
    data: &Path,
    run: &Path,
    reporter: &Reporter<Training>,
) -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let stem = training
        .parent
        .replace(|c: char| !c.is_alphanumeric() && !"-_@".contains(c), "-");
    let parent_file = scratch.path().join(format!("{stem}.safetensors"));
    let log = scratch.path().join("log");
    let metrics = run.join("metrics.jsonl");
    std::fs::write(&parent_file, parent.to_bytes())?;
    // Of an earlier run of this name, whose model was deleted or never made.
    let _ = std::fs::remove_file(&metrics);
    let mut command = Command::new(&app.program);
    command
        .args(&app.arguments)
        .arg("finetune")
        .arg(&parent_file)
        .arg(data)
        .arg("--output")
        .arg(run)
        .arg("--force");
    command.args([
        "--steps",
        &training.steps.to_string(),
        "--device",
        &app.models.running.device.to_string(),
    ]);
    command.args(
        app.threads
            .into_iter()
            .flat_map(|threads| ["--threads".to_owned(), threads.to_string()]),
    );
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log)?)
        .spawn()?;
    let status = loop {
        std::thread::sleep(Duration::from_millis(200));
        if reporter.signals.is_stopped() {
            child.kill()?;
        }
        let status = child.try_wait()?;
        let lines = std::fs::read_to_string(&metrics).unwrap_or_default();
        reporter.update(|training| {
            training.curve = lines
                .lines()
                .filter_map(|line| serde_json::from_str(line).ok())
                .collect()
        });
        if let Some(status) = status {
            break status;
        }
    };
    let log = std::fs::read_to_string(log)?;
    let cause = log
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("error: "))
        .map_or(format!("fine-tuning ended with {status}"), str::to_owned);
    if status.success() {
        Ok(())
    } else {
        Err(std::io::Error::other(cause))
    }
}

fn compare(
    app: &App,
    models: [&Model; 2],
    scenarios: &[(&String, &Scenario)],
    reporter: &Reporter<Training>,
) -> chessmarro_infer::Result<Comparison> {
    let [before, after] = models.map(|model| Runner::with(model, &app.models.running));
    let runners = [before?, after?];
    let mut changes = Vec::new();
    for &(id, scenario) in scenarios {
        let proposals = scenario.proposals();
        let favourites = proposals
            .iter()
            .filter(|(_, votes)| *votes == proposals[0].1)
            .map(|(played, _)| played.to_string())
            .collect();
        let [before, after] = runners.each_ref().map(|runner| {
            runner
                .predict(&scenario.position)
                .map(|prediction| prediction.policy[0].0.to_string())
        });
        let title = scenario.about.title.clone();
        let fen = FenText::of(&scenario.position).to_string();
        changes.push(Change {
            id: id.clone(),
            title,
            fen,
            favourites,
            moves: [before?, after?],
        });
    }
    let agreeing = |side: usize| {
        changes
            .iter()
            .filter(|change| change.favourites.contains(&change.moves[side]))
            .count()
    };
    let agreement = [0, 1].map(|side| agreeing(side) as f64 / changes.len().max(1) as f64);
    let mut flow = |_| {
        if reporter.signals.is_stopped() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let suite = Suite::new().with_built_in(BuiltIn::PreMate, &Default::default())?;
    let report = suite.score(&runners.map(|runner| Contestant::network("", runner)), &mut flow)?;
    Ok(Comparison {
        pre_mate: [0, 1].map(|side| report.results[side].scores.top1.unwrap_or(0.0)),
        agreement,
        scenarios: changes,
    })
}
