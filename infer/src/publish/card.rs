//! The model card: `card.md`, filled in.

use chessmarro_chess::{BEST_PLAY, TOP_RATING, plural};
use chessmarro_html::count;
use chessmarro_hub::File;
use chessmarro_model::{Ancestor, Architecture, Heads, Model, Relation, STOCKFISH_DATA, Shipped};
use serde_json::json;

use super::CONTEXT_FILE;
use super::options::PublishWarning;
use super::origin::Origin;
use super::scores::{CardScores, further_inputs_script};
use crate::anonymous::{PRIVATE_DATA, PRIVATE_MODEL};
use crate::load::ONNX_FILE;

const SHIPPED: &str = "which ships with Chessmarro and learned from Lichess games and puzzles (CC0)";

pub(super) fn write(model: &Model, origin: &Origin, scores: &CardScores, files: &[File]) -> String {
    let files: Vec<_> = files
        .iter()
        .map(|file| format!("- `{}`: {}", file.name, purpose(&file.name, model)))
        .collect();
    let parts = [
        ("{front_matter}", front_matter(origin, scores)),
        ("{summary}", summary(scores.heads).to_owned()),
        ("{same_files}", same_files(model)),
        ("{architecture}", architecture(model)),
        ("{scores}", scores.table()),
        ("{privacy}", privacy(origin)),
        ("{files}", files.join("\n")),
        ("{play}", how_to_play(model, scores.heads)),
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

/// The card is public, so it does not tell whether the games were of someone's account.
fn privacy(origin: &Origin) -> String {
    if origin.is_shipped {
        "It learned from the games of many people, and imitates no single player.".to_owned()
    } else {
        PublishWarning::UnknownPlayers.to_string()
    }
}

fn summary(heads: Heads) -> &'static str {
    match (heads.policy, heads.value) {
        (true, true) => {
            "This network looks at a chess position and gives a probability for each move, and a value from −1 (lost) \
             to 1 (won) for the side to move."
        }
        (true, false) => {
            "This network looks at a chess position and gives a probability for each move. It has learned no value."
        }
        (false, _) => {
            "This network looks at a chess position and gives a value from −1 (lost) to 1 (won) for the side to move. \
             It was trained on no moves, so its `policy` output means nothing."
        }
    }
}

fn same_files(model: &Model) -> String {
    match model.onnx_file() {
        Some(_) => String::new(),
        None if model.reads_context() => format!(
            "`model.pt` computes what `{ONNX_FILE}` does, and `model.safetensors` and `model.pth` what `{CONTEXT_FILE}` does."
        ),
        None => format!("`model.pt`, `model.safetensors` and `model.pth` compute what `{ONNX_FILE}` does."),
    }
}

fn how_to_play(model: &Model, heads: Heads) -> String {
    if model.onnx_file().is_some() {
        return "`chessmarro predict model.onnx startpos` does. The file names its input and outputs in its own \
                way, and may have a fixed batch size and no value."
            .to_owned();
    }
    let script = if heads.policy {
        include_str!("example.py")
    } else {
        include_str!("example_of_value.py")
    };
    let (_imports, script) = script.split_once("\n\n").expect("the script follows its imports");
    let encoding = include_str!("encoding.py").replacen("from numpy", "import onnxruntime\nfrom numpy", 1);
    let example = format!("{encoding}\n\n{script}");
    let text = format!(
        "Put `model.onnx` beside this script, after `pip install chess onnxruntime`.\n\n```python\n{example}```"
    );
    let Some(script) = further_inputs_script(model).filter(|_| heads.policy) else {
        return text;
    };
    let (_imports, function) = script
        .split_once("\n\n\n")
        .expect("the function follows its imports");
    let inputs = model.graph().clone().with_context_inputs().input_names();
    let told = match model.assumed_rating() {
        None => String::new(),
        Some(BEST_PLAY) => format!(", elo={TOP_RATING}, best_play=True"),
        Some(rating) => format!(", elo={rating}"),
    };
    let further = include_str!("context.md")
        .replace("{inputs}", &format!("`{}`", inputs.join("`, `")))
        .replace("{further}", function)
        .replace("{told}", &told);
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
fn front_matter(origin: &Origin, scores: &CardScores) -> String {
    let results = scores.reports.iter().map(|report| {
        let suite = &report.suites[0];
        let metrics = report.results.iter().map(|result| {
            let (kind, name, score) = if scores.heads.policy {
                ("accuracy", "Top-1", result.scores.top1)
            } else {
                ("mse", "Value error", result.scores.value_mse)
            };
            let rounded = score.map(|score| (1e4 * score).round() / 1e4);
            json!({ "type": kind, "name": format!("{name} of {}", result.model), "value": rounded })
        });
        let task = if scores.heads.policy {
            "Chess move prediction"
        } else {
            "Chess position evaluation"
        };
        json!({
            "task": { "type": "other", "name": task },
            "dataset": { "type": format!("chessmarro-{suite}"), "name": format!("Chessmarro {suite}") },
            "metrics": metrics.collect::<Vec<_>>(),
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
    let rating = model.assumed_rating().map(|rating| match rating {
        BEST_PLAY => " The exports and the scores ask it for its best play.".to_owned(),
        _ => format!(
            " The exports and the scores ask it for the moves of a player rated {rating}, which is not a measured strength."
        ),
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
    let related = |relation| {
        let ancestors = provenance
            .ancestors
            .iter()
            .filter(|ancestor| ancestor.relation == relation);
        Some(ancestors.map(credit).collect::<Vec<_>>().join("; ")).filter(|credits| !credits.is_empty())
    };
    let teachers = related(Relation::Teacher);
    let parent = related(Relation::Parent).unwrap_or_else(|| {
        match provenance.trained_heads {
            None if provenance.steps == 0 => "not recorded",
            None => "none. Any teacher was not recorded",
            Some(_) if teachers.is_some() => "none",
            Some(_) => "none; it was trained from scratch",
        }
        .to_owned()
    });
    let lines = [
        provenance
            .name
            .as_ref()
            .map(|name| format!("- These are the weights of {}.", described(name))),
        Some(format!("- Data: {}.", data.join("; "))),
        (!provenance.filters.is_empty()).then(|| {
            format!(
                "- Selected from that data: {}.",
                plain(&provenance.filters.join("; "))
            )
        }),
        options
            .data
            .as_ref()
            .map(|words| format!("- In its publisher's words: {}", plain(words))),
        Some(format!("- Parent model: {parent}.")),
        teachers.map(|teachers| format!("- Taught by: {teachers}.")),
        related(Relation::Earlier).map(|earlier| format!("- Through those, it has learned from: {earlier}.")),
        (provenance.steps > 0).then(|| {
            format!(
                "- Length: {} over {}, counting repeats.",
                plural(count(provenance.steps), "step"),
                plural(count(provenance.positions), "position")
            )
        }),
        Some(format!("- Licence of the weights: {license}.")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn credit(ancestor: &Ancestor) -> String {
    let name = ancestor
        .name
        .as_deref()
        .map_or(PRIVATE_MODEL.to_owned(), described);
    let license = ancestor.license.as_deref().map_or("not stated".to_owned(), plain);
    format!("{name} (licence: {license})")
}

/// A network's public name, with whose work it is.
fn described(name: &str) -> String {
    match Shipped::named(name) {
        Some(shipped) if shipped.is_taught_by_stockfish => {
            format!("`{name}`, {SHIPPED}, and from the values and moves of Stockfish")
        }
        Some(_) => format!("`{name}`, {SHIPPED}"),
        None if name.starts_with("Maia") => format!(
            "[{}](https://github.com/CSSLab/maia-chess), by McIlroy-Young, Sen, Kleinberg and Anderson",
            plain(name)
        ),
        None => plain(name),
    }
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
        (Some("epd"), _) => "a suite's positions, with their right moves".to_owned(),
        (Some("pgn"), _) => "the games of that suite".to_owned(),
        _ if file == "score.py" => "prints the scores above".to_owned(),
        (Some("py"), _) => "makes inputs for that script".to_owned(),
        (Some("toml"), _) => "the training settings".to_owned(),
        _ => "the architecture and its history, with the scores that training measured".to_owned(),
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
