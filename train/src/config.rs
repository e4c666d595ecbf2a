//! Settings, laid over one another: the defaults, a preset or a file, then single keys.

use std::num::NonZeroUsize;
use std::path::Path;

use chessmarro_model::torch::Precision;
use chessmarro_model::{Architecture, Tower};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::error::{Error, Result};

const BUDGET_KEYS: [&str; 3] = ["steps", "epochs", "seconds"];
const MOST_FILE_BYTES: u64 = 1 << 20;
/// With less time than this on a CPU, `tiny` ends up ahead of `small`.
const TINY_SECONDS: f64 = 120.0;

/// Everything that decides a run. `configs/defaults.toml` describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "described in defaults.toml")]
pub struct Config {
    pub model: Tower,
    pub train: TrainConfig,
    pub optimizer: OptimizerConfig,
}

/// The `[train]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "described in defaults.toml")]
pub struct TrainConfig {
    pub batch_size: NonZeroUsize,
    pub steps: u64,
    pub epochs: f64,
    pub seconds: f64,
    pub seed: u64,
    pub precision: Precision,
    pub value_weight: f64,
    pub validation_positions: NonZeroUsize,
    pub checkpoint_seconds: f64,
}

/// The `[optimizer]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "described in defaults.toml")]
pub struct OptimizerConfig {
    pub kind: OptimizerKind,
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub warmup: f64,
    pub clip_norm: f64,
}

/// Which rule updates the tower's matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OptimizerKind {
    /// AdamW, like every other weight.
    AdamW,
    /// Orthogonalised momentum.
    Muon,
}

impl Config {
    /// The preset for a device and, where there is one, a time budget.
    pub fn preset_for(is_gpu: bool, seconds: Option<f64>) -> &'static str {
        match seconds {
            _ if is_gpu => "medium",
            Some(seconds) if seconds < TINY_SECONDS => "tiny",
            _ => "small",
        }
    }

    /// Reads a preset or a TOML file, then applies `key=value` settings. A key may leave out its
    /// section.
    ///
    /// # Errors
    /// For an unknown key, with the nearest known one, and for a value that makes no sense.
    pub fn resolve(preset_or_file: &Path, settings: &[String]) -> Result<Config> {
        let name = preset_or_file.display().to_string();
        let within = |source_name: &str| {
            let source_name = source_name.to_owned();
            |problem: String| Error::Config { source_name, problem }
        };
        let mut table: Table = chessmarro_configs::DEFAULTS.parse().expect("the defaults are TOML");
        read_layer(preset_or_file).and_then(|layer| lay(&mut table, layer)).map_err(within(&name))?;
        let layer = settings.iter().map(|setting| parse_setting(setting)).collect::<Result<_, _>>();
        layer.and_then(|layer| lay(&mut table, layer)).map_err(within("--set"))?;
        let config: Config = table
            .try_into()
            .map_err(|error| within("the config")(error.to_string().trim().replace('\n', " ")))?;
        config.check().map_err(within("the config"))?;
        config.architecture().graph()?;
        Ok(config)
    }

    /// The network to train.
    pub fn architecture(&self) -> Architecture {
        Architecture::Tower(self.model.clone())
    }

    /// Every setting, as a file that [`resolve`](Self::resolve) reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("resolved from TOML")
    }

    fn check(&self) -> Result<(), String> {
        let (train, optimizer) = (&self.train, &self.optimizer);
        let ranges = [
            ("train.batch_size", train.batch_size.get() as f64, 1.0, 65_536.0),
            ("train.epochs", train.epochs, 0.0, 1e9),
            ("train.seconds", train.seconds, 0.0, 1e9),
            ("train.value_weight", train.value_weight, 0.0, 1e3),
            ("train.validation_positions", train.validation_positions.get() as f64, 1.0, 1e6),
            ("train.checkpoint_seconds", train.checkpoint_seconds, 0.0, 1e9),
            ("optimizer.learning_rate", optimizer.learning_rate, 0.0, 1e9),
            ("optimizer.weight_decay", optimizer.weight_decay, 0.0, 10.0),
            ("optimizer.warmup", optimizer.warmup, 0.0, 0.5),
            ("optimizer.clip_norm", optimizer.clip_norm, 1e-6, 1e9),
        ];
        if let Some((key, value, least, most)) =
            ranges.into_iter().find(|&(_, value, least, most)| !(least..=most).contains(&value))
        {
            return Err(format!("{key} is {value}, but must be from {least} to {most}"));
        }
        if train.steps == 0 && train.epochs == 0.0 && train.seconds == 0.0 {
            return Err("the run has no length; give --steps, --epochs or --time above 0".to_owned());
        }
        Ok(())
    }
}

/// Dotted keys and their values.
type Layer = Vec<(String, Value)>;

fn read_layer(source: &Path) -> Result<Layer, String> {
    let text = match source.to_str().and_then(chessmarro_configs::preset) {
        Some(preset) => preset.to_owned(),
        None if source.is_file() => {
            chessmarro_data::read_text(source, MOST_FILE_BYTES).map_err(|error| error.to_string())?
        }
        None => {
            let names: Vec<_> = chessmarro_configs::names().collect();
            return Err(format!("there is no such file, and the presets are {}", names.join(", ")));
        }
    };
    Ok(flatten(text.parse().map_err(|error: toml::de::Error| error.to_string())?))
}

fn flatten(table: Table) -> Layer {
    let entries = table.into_iter().flat_map(|(section, value)| match value {
        Value::Table(keys) => {
            keys.into_iter().map(|(key, value)| (format!("{section}.{key}"), value)).collect()
        }
        bare => vec![(section, bare)],
    });
    entries.collect()
}

fn parse_setting(setting: &str) -> Result<(String, Value), String> {
    let (key, text) = setting.split_once('=').ok_or_else(|| format!("\"{setting}\" should be key=value"))?;
    Ok((key.trim().to_owned(), text.trim().parse().unwrap_or_else(|_| text.trim().into())))
}

fn lay(table: &mut Table, layer: Layer) -> Result<(), String> {
    let known: Vec<_> = flatten(table.clone()).into_iter().map(|(key, _)| key).collect();
    let mut budget_cleared = false;
    for (key, value) in layer {
        let (section, name) = find_key(&known, &key)?;
        if BUDGET_KEYS.contains(&name) && !std::mem::replace(&mut budget_cleared, true) {
            BUDGET_KEYS.into_iter().for_each(|budget| table["train"][budget] = 0.into());
        }
        table[section][name] =
            if let Value::String(word) = value { word.to_lowercase().into() } else { value };
    }
    Ok(())
}

fn find_key<'a>(known: &'a [String], key: &str) -> Result<(&'a str, &'a str), String> {
    let typed = key.to_lowercase().replace('-', "_");
    let split = |known: &'a String| known.split_once('.').expect("every default is in a section");
    if let Some(found) = known.iter().find(|&known| *known == typed || split(known).1 == typed) {
        return Ok(split(found));
    }
    let name = match typed.rsplit('.').next().unwrap_or_default() {
        "lr" => "learning_rate",
        "time" => "seconds",
        name => name,
    };
    let likeness = |known: &&'a String| (1e6 * strsim::jaro_winkler(split(known).1, name)) as u32;
    Err(format!(
        "there is no key {key}; did you mean {}?",
        known.iter().max_by_key(likeness).expect("there are defaults")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(settings: &[&str]) -> Result<Config> {
        Config::resolve(
            "tiny".as_ref(),
            &settings.iter().map(|&setting| setting.to_owned()).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn every_preset_survives_being_written_out() {
        let folder = tempfile::tempdir().unwrap();
        for name in chessmarro_configs::names() {
            let (config, file) = (Config::resolve(name.as_ref(), &[]).unwrap(), folder.path().join(name));
            std::fs::write(&file, config.to_toml()).unwrap();
            assert_eq!(Config::resolve(&file, &[]).unwrap(), config);
        }
    }

    #[test]
    fn a_budget_replaces_the_presets_own() {
        let train = resolve(&["steps=5", "train.seconds=9"]).unwrap().train;
        assert_eq!((train.steps, train.epochs, train.seconds), (5, 0.0, 9.0));
    }

    #[test]
    fn mistakes_are_named() {
        for (setting, advice) in [
            ("model.chanels=8", "did you mean model.channels"),
            ("lr=0.1", "did you mean optimizer.learning_rate"),
            ("batch_size=0", "batch_size"),
            ("channels=0", "model.channels is 0"),
            ("learning_rate=nan", "learning_rate is NaN"),
            ("precision=int4", "bf16"),
            ("steps=0", "no length"),
            ("steps", "key=value"),
        ] {
            let message = resolve(&[setting]).unwrap_err().to_string();
            assert!(message.contains(advice), "{setting}: {message}");
        }
    }
}
