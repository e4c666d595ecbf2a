//! `chessmarro inspect`, for a model or a run.

use std::path::Path;

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_html::count;
use chessmarro_infer::Setting;
use chessmarro_model::{Model, Relation, Shipped, model_in};
use chessmarro_train::{RunOverview, is_run};
use serde_json::{Value, json};

use crate::console::Console;
use crate::models::Loading;

const ENDINGS: [&str; 5] = [".safetensors", ".onnx", ".pth", ".pt", ".pb.gz"];

pub fn is_model(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    Shipped::meant_by(path).is_some()
        || is_run(path)
        || model_in(path).is_some()
        || !path.is_dir() && ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn describe(path: &Path, console: &Console) -> Result<()> {
    let run = RunOverview::of(path)?;
    let mut json = json!({ "kind": if is_run(path) { "run" } else { "model" }, "run": run });
    let mut lines = Vec::new();
    if is_run(path) && model_in(path).is_none() {
        lines.push("this run has saved no network yet".to_owned());
    } else {
        let model = Loading::default().load(path, console)?;
        lines = network_lines(&model);
        json["architecture"] = model.architecture().to_string().into();
        json["parameters"] = model.parameters().into();
        json["inputs"] = Value::from(input_sets(&model));
        json["rating"] = json!(model.graph().rating());
        json["provenance"] = json!(model.full_provenance());
    }
    lines.extend(run.iter().flat_map(run_lines));
    console.result(&json, lines.join("\n"))
}

fn input_sets(model: &Model) -> Vec<String> {
    model.input_sets().iter().map(|set| set.to_string()).collect()
}

fn network_lines(model: &Model) -> Vec<String> {
    let provenance = model.full_provenance();
    let mut reads = vec!["the position".to_owned()];
    let rating = model.default_rating();
    reads.extend(rating.map(|rating| format!("the player's rating ({rating} if it is given none)")));
    reads.extend(input_sets(model));
    let mut lines = vec![
        format!("network: {}", model.architecture()),
        format!("parameters: {}", count(model.parameters() as u64)),
        format!("reads: {}", reads.join(", ")),
    ];
    lines.extend(
        provenance
            .parent
            .iter()
            .map(|parent| format!("started from: {parent}")),
    );
    lines.extend(
        model
            .fixed_rating()
            .map(|_| format!("fixed in it: {}", Setting::of(model))),
    );
    let teachers = provenance
        .ancestors
        .iter()
        .filter(|ancestor| ancestor.relation == Relation::Teacher);
    lines.extend(teachers.map(|teacher| {
        format!(
            "taught by: {}",
            teacher.name.as_deref().unwrap_or("a private model")
        )
    }));
    for (title, words) in [("data", &provenance.data), ("selection", &provenance.filters)] {
        if !words.is_empty() {
            lines.push(format!("{title}: {}", words.join(", ")));
        }
    }
    if provenance.steps > 0 {
        let positions = plural(count(provenance.positions), "position");
        lines.push(format!(
            "trained on: {positions}, in {}",
            plural(count(provenance.steps), "step")
        ));
    }
    let score = |name: &str| provenance.scores.get(name).copied();
    if let (Some(top1), Some(loss)) = (score("val_top1"), score("val_log_loss")) {
        lines.push(format!(
            "on held-out games: top-1 {:.1}%, log-loss {loss:.3}",
            100.0 * top1
        ));
    }
    // A file's own words must not steer the terminal.
    lines
        .into_iter()
        .map(|line| line.replace(char::is_control, " "))
        .collect()
}

fn run_lines(run: &RunOverview) -> Vec<String> {
    let train = &run.config.train;
    let lengths = [
        (train.steps as f64, "step"),
        (train.epochs, "epoch"),
        (train.seconds, "second"),
    ];
    let asked = lengths.iter().filter(|(number, _)| *number > 0.0);
    let asked: Vec<_> = asked.map(|(number, unit)| plural(number, unit)).collect();
    let mut lines = vec![
        format!(
            "\nthe run was set for {}, with batches of {} and a learning rate of {}",
            asked.join(" or "),
            train.batch_size,
            run.config.optimizer.learning_rate
        ),
        format!(
            "it has taken {} in {}, at {} a second",
            plural(count(run.steps), "step"),
            plural(run.seconds.round(), "second"),
            plural(count(run.positions_per_second as u64), "position")
        ),
        format!(
            "\n{:>10}{:>10}{:>8}{:>10}",
            "step", "seconds", "top-1", "log-loss"
        ),
    ];
    for record in &run.history {
        let top1 = record
            .scores
            .val_top1
            .map_or("-".to_owned(), |top1| format!("{:.1}%", 100.0 * top1));
        let loss = record
            .scores
            .val_log_loss
            .map_or("-".to_owned(), |loss| format!("{loss:.3}"));
        lines.push(format!(
            "{:>10}{:>10.0}{top1:>8}{loss:>10}",
            count(record.step),
            record.seconds
        ));
    }
    lines
}
