//! The model card: `card.md`, filled in.

use chessmarro_html::{count, decimal, percent};
use chessmarro_hub::File;
use chessmarro_model::{Architecture, Model, Shipped};
use serde_json::json;

use super::CONTEXT_FILE;
use super::options::PRIVACY_WARNING;
use super::origin::{Origin, PRIVATE_DATA, PRIVATE_MODEL, STOCKFISH_DATA};
use crate::eval::{EvalReport, Split, Table};
use crate::load::ONNX_FILE;

const SHIPPED: &str = "which ships with Chessmarro and learned from Lichess games and puzzles (CC0)";

pub(super) fn write(model: &Model, origin: &Origin, reports: &[EvalReport], files: &[File]) -> String {
    let files: Vec<_> = files
        .iter()
        .map(|file| format!("- `{}`: {}", file.name, purpose(&file.name, model)))
        .collect();
    let parts = [
        ("{front_matter}", front_matter(origin, reports)),
        ("{architecture}", architecture(model)),
        ("{scores}", scores(model, reports)),
        ("{privacy}", PRIVACY_WARNING.to_owned()),
        ("{files}", files.join("\n")),
        ("{play}", how_to_play(model)),
        ("{history}", history(model).to_owned()),
        // Last, since it holds the user's words.
        ("{training}", training(origin)),
    ];
    parts
        .into_iter()
        .fold(include_str!("card.md").to_owned(), |card, (mark, part)| {
            card.replacen(mark, &part, 1)
        })
}

fn how_to_play(model: &Model) -> String {
    if model.onnx_file().is_some() {
        return "`chessmarro predict model.onnx startpos` does. The file names its input and outputs in its own \
                way, and may have a fixed batch size and no value."
            .to_owned();
    }
    let example = include_str!("example.py");
    let text = format!(
        "Put `model.onnx` beside this script, after `pip install chess onnxruntime`.\n\n```python\n{example}```"
    );
    if !model.reads_context() {
        return text;
    }
    let script = match model.architecture() {
        Architecture::Lc0(_) => include_str!("further_lc0.py"),
        _ => include_str!("further_sets.py"),
    };
    let (_imports, function) = script
        .split_once("\n\n\n")
        .expect("the function follows its imports");
    let inputs = model.graph().clone().with_context_inputs().input_names();
    let further = include_str!("context.md")
        .replace("{inputs}", &format!("`{}`", inputs.join("`, `")))
        .replace("{further}", function);
    format!("{text}\n\n{further}")
}

fn history(model: &Model) -> &'static str {
    if model.reads_context() {
        "Given only `planes`, it knows nothing of the game before the position, and predicts less well."
    } else {
        "It sees no history, so it knows nothing of repetition or the fifty-move rule."
    }
}

/// Each value is written as JSON, which is YAML too.
fn front_matter(origin: &Origin, reports: &[EvalReport]) -> String {
    let results = reports.iter().map(|report| {
        let suite = &report.suites[0];
        let top1 = report.results[0]
            .scores
            .top1
            .map(|share| (1e4 * share).round() / 1e4);
        json!({
            "task": { "type": "other", "name": "Chess move prediction" },
            "dataset": { "type": format!("chessmarro-{suite}"), "name": format!("Chessmarro {suite}") },
            "metrics": [{ "type": "accuracy", "name": "Top-1", "value": top1 }],
        })
    });
    let datasets: Vec<_> = origin
        .provenance
        .data
        .iter()
        .filter_map(|name| name.strip_prefix("hf:"))
        .collect();
    let entries = [
        ("license", json!(origin.license)),
        ("library_name", json!("chessmarro")),
        ("tags", json!(["chess", "onnx", "safetensors"])),
        ("datasets", json!((!datasets.is_empty()).then_some(datasets))),
        (
            "base_model",
            json!(
                origin
                    .provenance
                    .parent
                    .as_ref()
                    .and_then(|name| name.strip_prefix("hf:"))
            ),
        ),
        (
            "model-index",
            json!([{ "name": "Chessmarro network", "results": results.collect::<Vec<_>>() }]),
        ),
    ];
    let lines = entries
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| format!("{key}: {value}"));
    lines.collect::<Vec<_>>().join("\n")
}

fn architecture(model: &Model) -> String {
    let architecture = model.architecture();
    let parameters = count(model.parameters() as u64);
    let kind = match architecture {
        Architecture::Tower(_) => {
            format!("A residual tower of {architecture}, with a from-to policy head")
        }
        Architecture::Lc0(_) | Architecture::Onnx(_) => format!("It is {architecture}"),
        _ => format!("From the ChessAIThon project, {architecture}"),
    };
    let rating = model.graph().rating().map(|rating| {
        format!(
            " The exports ask it for the moves of a player rated {rating}, which is not a measured strength."
        )
    });
    format!(
        "{kind}: {parameters} parameters. `config.json` has every size.{}",
        rating.unwrap_or_default()
    )
}

fn training(origin: &Origin) -> String {
    let Origin {
        provenance,
        options,
        license,
        ..
    } = origin;
    let stated = options.data_license.as_deref().map(plain);
    let source = |name: &str| match name.split_once(':') {
        _ if name == STOCKFISH_DATA => {
            "values and moves from [Stockfish](https://stockfishchess.org)".to_owned()
        }
        Some(("lichess", which)) => {
            format!("the [Lichess database](https://database.lichess.org), {which} (licence: CC0)")
        }
        Some(_) => format!(
            "`{name}` (licence: {})",
            stated.as_deref().unwrap_or("see its page")
        ),
        None => format!(
            "{PRIVATE_DATA}, which is not published (licence: {})",
            stated.as_deref().unwrap_or("not stated")
        ),
    };
    let mut data: Vec<_> = provenance.data.iter().map(|name| source(name)).collect();
    data.extend(data.is_empty().then(|| {
        format!(
            "not recorded (licence: {})",
            stated.as_deref().unwrap_or("not stated")
        )
    }));
    let parent = match provenance.parent.as_deref() {
        None if provenance.steps == 0 => "not recorded".to_owned(),
        None => "none; it was trained from scratch".to_owned(),
        Some(PRIVATE_MODEL) => PRIVATE_MODEL.to_owned(),
        Some(name) => match Shipped::named(name) {
            Some(parent) if parent.is_taught_by_stockfish => {
                format!("`{name}`, {SHIPPED}, and from the values and moves of Stockfish")
            }
            Some(_) => format!("`{name}`, {SHIPPED}"),
            None => format!("`{name}`"),
        },
    };
    let lines = [
        Some(format!("- Data: {}.", data.join("; "))),
        (!provenance.filters.is_empty())
            .then(|| format!("- Kept of it: {}.", plain(&provenance.filters.join("; ")))),
        options
            .data
            .as_ref()
            .map(|words| format!("- In its publisher's words: {}", plain(words))),
        Some(format!("- Parent model: {parent}.")),
        (provenance.steps > 0).then(|| {
            format!(
                "- Length: {} steps over {} positions.",
                count(provenance.steps),
                count(provenance.positions)
            )
        }),
        Some(format!("- Licence of the weights: {license}.")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn scores(model: &Model, reports: &[EvalReport]) -> String {
    let mut rows = Vec::new();
    for report in reports {
        let suite = &report.suites[0];
        let result = &report.results[0];
        rows.push((suite.clone(), &result.scores));
        let by_distance = result
            .groups
            .iter()
            .filter(|group| group.split == Split::MateDistance && group.scores.positions >= 100);
        rows.extend(by_distance.map(|group| (format!("{suite}, {}", group.name), &group.scores)));
    }
    let Table(mut cells) = Table::of_scores(
        "suite",
        rows.iter().map(|(name, scores)| (name.as_str(), *scores)),
    );
    cells.insert(1, vec!["---".to_owned(); cells[0].len()]);
    let table: Vec<_> = cells
        .iter()
        .map(|row| format!("| {} |", row.join(" | ")))
        .collect();
    let own = |name: &str| model.provenance.scores.get(name).copied();
    let held_out = own("val_top1").map(|top1| {
        let top1 = percent(Some(top1));
        let top3 = percent(own("val_top3"));
        let loss = decimal(own("val_log_loss"));
        format!("\n\nOn what its training held out, top-1 was {top1}, top-3 {top3} and log-loss {loss}.")
    });
    table.join("\n") + &held_out.unwrap_or_default()
}

fn purpose(file: &str, model: &Model) -> String {
    match (file.rsplit('.').next(), model.architecture()) {
        (Some("safetensors"), _) => "the model, for Chessmarro".to_owned(),
        (_, Architecture::Onnx(_)) if file == ONNX_FILE => "the model, as it was built".to_owned(),
        _ if file == CONTEXT_FILE => "ONNX, with an input for each part of the game that it reads".to_owned(),
        (Some("onnx"), _) => "ONNX, for any batch size".to_owned(),
        (Some("pt"), _) => {
            "TorchScript, for `torch.jit.load`. PyTorch has deprecated it, so prefer `model.onnx`".to_owned()
        }
        (Some("pth"), Architecture::Original(original)) => {
            format!(
                "a state dict for the original class, which must be shown {}",
                original.convention()
            )
        }
        (Some("pth"), _) => "a PyTorch state dict".to_owned(),
        (Some("toml"), _) => "the training settings".to_owned(),
        _ => "the architecture and its history".to_owned(),
    }
}

/// The user's words on one line, with nothing in them that Markdown or HTML would act on.
fn plain(words: &str) -> String {
    let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    line.chars()
        .flat_map(|c| {
            "\\`*_[]<>&|~$!#"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}
