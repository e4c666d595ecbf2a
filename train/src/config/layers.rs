//! Settings from one source, and how they are laid over the earlier ones.

use std::path::Path;

use toml::{Table, Value};

use super::problem::Problem;

/// The key that makes a file a recipe.
pub(super) const STAGES: &str = "stage";
const BUDGET_KEYS: [&str; 3] = ["steps", "epochs", "seconds"];
const MAX_FILE_BYTES: u64 = 1 << 20;
/// What other tools call some of the keys.
const OTHER_NAMES: [(&str, &str); 10] = [
    ("lr", "learning_rate"),
    ("time", "seconds"),
    ("layers", "blocks"),
    ("depth", "blocks"),
    ("width", "channels"),
    ("filters", "channels"),
    ("optimizer", "kind"),
    ("optimiser", "kind"),
    ("elo", "rating"),
    ("wd", "weight_decay"),
];
/// A key is suggested if so much of its spelling was right.
const LEAST_LIKENESS: f64 = 0.7;
/// More than any network has.
const EVERY_STAGE: i64 = 1_000;

/// Dotted keys and their values.
pub(super) type Layer = Vec<(String, Value)>;

pub(super) fn read_layer(source: &Path) -> Result<Layer, Problem> {
    let table: Table = read_source(source)?.parse()?;
    if table.contains_key(STAGES) {
        return Err(Problem::IsRecipe);
    }
    Ok(flatten(table))
}

/// A preset's text, or a file's.
pub(super) fn read_source(source: &Path) -> Result<String, Problem> {
    Ok(match source.to_str().and_then(chessmarro_configs::preset) {
        Some(preset) => preset.to_owned(),
        None if source.is_file() => chessmarro_data::read_text(source, MAX_FILE_BYTES)?,
        None => return Err(Problem::NoSuchSource),
    })
}

pub(super) fn flatten(table: Table) -> Layer {
    let entries = table.into_iter().flat_map(|(section, value)| match value {
        Value::Table(keys) => keys
            .into_iter()
            .map(|(key, value)| (format!("{section}.{key}"), value))
            .collect(),
        bare => vec![(section, bare)],
    });
    entries.collect()
}

pub(super) fn parse_setting(setting: &str) -> Result<(String, Value), Problem> {
    let (key, text) = setting
        .split_once('=')
        .ok_or_else(|| Problem::NotKeyAndValue(setting.to_owned()))?;
    Ok((
        key.trim().to_owned(),
        text.trim().parse().unwrap_or_else(|_| text.trim().into()),
    ))
}

pub(super) fn lay(table: &mut Table, layer: Layer) -> Result<(), Problem> {
    let known: Vec<_> = flatten(table.clone()).into_iter().map(|(key, _)| key).collect();
    let is_budget =
        |(key, _): &(String, _)| find_key(&known, key).is_ok_and(|(_, name)| BUDGET_KEYS.contains(&name));
    if layer.iter().any(is_budget) {
        for key in BUDGET_KEYS.into_iter().chain(["least_steps"]) {
            table["train"][key] = if table["train"][key].is_float() {
                0.0.into()
            } else {
                0.into()
            };
        }
    }
    for (key, value) in layer {
        let (section, name) = find_key(&known, &key)?;
        let (name, value) = spelt_out(name, value);
        table[section][name] =
            fitted(value, &table[section][name]).map_err(|(wanted, value)| Problem::WrongKind {
                key: format!("{section}.{name}"),
                wanted,
                value,
            })?;
    }
    Ok(())
}

/// The value, as the kind that its key's default is; or else that kind's name.
fn fitted(value: Value, default: &Value) -> Result<Value, (&'static str, Value)> {
    let value = match value {
        Value::String(word) if default.is_str() => word.trim().to_lowercase().into(),
        Value::Array(words) if default.is_str() => {
            let words: Vec<_> = words
                .iter()
                .map(|word| word.as_str().map_or(word.to_string(), str::to_owned))
                .collect();
            words.join(" ").into()
        }
        Value::String(word) => word.trim().to_lowercase().parse().unwrap_or(word.into()),
        other => other,
    };
    match (default, value) {
        (Value::Float(_), Value::Integer(number)) => Ok((number as f64).into()),
        (Value::Integer(_), Value::Float(number)) if number >= 0.0 && number.fract() == 0.0 => {
            Ok((number as i64).into())
        }
        (Value::Integer(_), value) if value.as_integer().is_none_or(|number| number < 0) => {
            Err(("a whole number from 0 up", value))
        }
        (_, value) if value.same_type(default) => Ok(value),
        (Value::Float(_), value) => Err(("a number", value)),
        (Value::Boolean(_), value) => Err(("true or false", value)),
        (_, value) => Err(("a word", value)),
    }
}

fn find_key<'a>(known: &'a [String], key: &str) -> Result<(&'a str, &'a str), Problem> {
    let typed = key.to_lowercase().replace('-', "_");
    let split = |known: &'a String| known.split_once('.').expect("every default is in a section");
    if let Some(found) = known
        .iter()
        .find(|&known| *known == typed || split(known).1 == typed)
    {
        return Ok(split(found));
    }
    let name = typed.rsplit('.').next().unwrap_or_default();
    let meant = OTHER_NAMES
        .iter()
        .find(|(other, _)| *other == name)
        .map_or(name, |(_, last)| last);
    let likeness = |known: &'a String| {
        let last = split(known).1;
        let spelling = strsim::normalized_damerau_levenshtein(last, meant);
        let is_its_start = meant.len() > 3 && last.starts_with(meant);
        (spelling + f64::from(u8::from(is_its_start)), known)
    };
    let close = known
        .iter()
        .map(likeness)
        .filter(|&(score, _)| score >= LEAST_LIKENESS);
    let advice = match close.max_by(|first, second| first.0.total_cmp(&second.0)) {
        Some((_, nearest)) => format!("did you mean {nearest}?"),
        None => {
            let names: Vec<_> = known.iter().map(|known| split(known).1).collect();
            format!("the keys are {}", names.join(", "))
        }
    };
    Err(Problem::UnknownKey {
        key: key.to_owned(),
        advice,
    })
}

/// `tuned_stages` also takes two words, since its 0 means all stages and so cannot mean none.
fn spelt_out(name: &str, value: Value) -> (&str, Value) {
    let word = value.as_str().map(|word| word.trim().to_lowercase());
    match (name, word.as_deref()) {
        ("tuned_stages", Some("all")) => (name, 0.into()),
        ("tuned_stages", Some("heads" | "none")) => ("frozen_stages", EVERY_STAGE.into()),
        _ => (name, value),
    }
}
