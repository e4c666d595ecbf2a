//! Settings, laid over one another: the defaults, a preset or a file, then single keys.

mod layers;
mod precision;
mod problem;
mod recipe;

use std::num::NonZeroUsize;
use std::path::Path;

use chessmarro_model::{Architecture, Design, Growth, Original, Tower};
use chessmarro_network::Precision;
use chessmarro_network::training::OptimizerKind;
use layers::{flatten, lay, parse_setting, read_layer};
use problem::Problem;
pub use recipe::{Recipe, Stage};
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::error::{Error, Result};

const WHOLE_CONFIG: &str = "the config";

/// Everything that decides a run. `configs/defaults.toml` describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// `None` in fine-tuning.
    pub model: Option<ModelConfig>,
    /// What fine-tuning adds to the parent.
    #[serde(default, skip_serializing_if = "Growth::is_none")]
    pub grow: Growth,
    pub train: TrainConfig,
    pub optimizer: OptimizerConfig,
}

/// The `[model]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    pub family: Family,
    #[serde(flatten)]
    pub tower: Tower,
}

/// A kind of network that can be trained from scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// Our own.
    Tower,
    /// The original project's final network.
    Chessmarro,
}

/// The `[train]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainConfig {
    pub batch_size: NonZeroUsize,
    pub micro_batch: usize,
    pub steps: u64,
    pub epochs: f64,
    pub seconds: f64,
    pub least_steps: u64,
    pub patience: usize,
    #[serde(default)]
    pub stop_when_worse: bool,
    #[serde(default)]
    pub train_on_all: bool,
    pub seed: u64,
    /// `None` is `auto`.
    #[serde(with = "precision")]
    pub precision: Option<Precision>,
    pub value_weight: f64,
    pub teacher_weight: f64,
    pub mirror: bool,
    #[serde(default)]
    pub context_dropout: f64,
    pub averaging: u64,
    pub frozen_stages: usize,
    #[serde(default)]
    pub tuned_stages: usize,
    pub frozen_norms: bool,
    pub replay: f64,
    #[serde(default)]
    pub lookahead_share: f64,
    #[serde(default)]
    pub held_out_share: f64,
    #[serde(default)]
    pub validation_steps: u64,
    pub validation_positions: NonZeroUsize,
    pub checkpoint_seconds: f64,
    #[serde(default)]
    pub snapshots: u16,
}

/// The `[optimizer]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OptimizerConfig {
    pub kind: OptimizerKind,
    #[serde(default)]
    pub dense_muon: bool,
    pub learning_rate: f64,
    pub warmup: f64,
    pub decay: f64,
    pub weight_decay: f64,
    pub clip_norm: f64,
}

impl Config {
    /// Reads a preset or a TOML file, then applies `key=value` settings. A key may leave out its
    /// section.
    ///
    /// # Errors
    /// For an unknown key, with a known one that is like it, and for a value that makes no sense.
    pub fn resolve(preset_or_file: &Path, settings: &[String]) -> Result<Config> {
        Config::laid_over(defaults(), Some(preset_or_file), settings)?.for_training()
    }

    fn for_training(self) -> Result<Config> {
        self.architecture()?.graph()?;
        if self.train.replay > 0.0 {
            return Err(Error::ReplayWithoutParent);
        }
        Ok(self)
    }

    /// Likewise for fine-tuning, which has defaults of its own and takes its network from the parent.
    ///
    /// # Errors
    /// As [`resolve`](Self::resolve), and when one of `settings` would change the network other than by
    /// growing it.
    pub fn for_finetuning(preset_or_file: Option<&Path>, settings: &[String]) -> Result<Config> {
        let mut table = defaults();
        let parents = flatten(
            chessmarro_configs::FINETUNE
                .parse()
                .expect("the defaults are TOML"),
        );
        lay(&mut table, parents).expect("its keys are among the defaults");
        let growth = Table::try_from(Growth::default()).expect("plain data");
        table.insert("grow".to_owned(), growth.into());
        let settings: Vec<_> = settings.iter().map(|setting| as_growth(setting)).collect();
        let config = Config::laid_over(table.clone(), preset_or_file, &settings)?;
        if config.model != Config::laid_over(table, preset_or_file, &[])?.model {
            return Err(Error::Setting(Problem::ChangesParent.to_string()));
        }
        Ok(Config {
            model: None,
            ..config
        })
    }

    fn laid_over(mut table: Table, preset_or_file: Option<&Path>, settings: &[String]) -> Result<Config> {
        if let Some(source) = preset_or_file {
            read_layer(source)
                .and_then(|layer| lay(&mut table, layer))
                .map_err(invalid(source.display()))?;
        }
        let layer = settings
            .iter()
            .map(|setting| parse_setting(setting))
            .collect::<Result<_, _>>();
        layer
            .and_then(|layer| lay(&mut table, layer))
            .map_err(|problem| Error::Setting(problem.to_string()))?;
        let config: Config = table
            .try_into()
            .map_err(|error| invalid(WHOLE_CONFIG)(Problem::BadValue(error)))?;
        config.check()?;
        Ok(config)
    }

    /// # Errors
    /// When there is no `[model]` section, or it sets what its family does not have.
    pub fn architecture(&self) -> Result<Architecture> {
        let usual: ModelConfig = defaults()["model"]
            .clone()
            .try_into()
            .expect("the defaults are complete");
        let problem = match &self.model {
            None => Problem::NoModel,
            Some(ModelConfig {
                family: Family::Tower,
                tower,
            }) => {
                return Ok(Architecture::Tower(tower.clone()));
            }
            Some(ModelConfig {
                family: Family::Chessmarro,
                tower,
            }) => {
                let mut others = tower.clone();
                let blocks = std::mem::replace(&mut others.blocks, usual.tower.blocks);
                if others == usual.tower {
                    return Ok(Architecture::Original(Original::new(Design::Final { blocks })));
                }
                Problem::OnlyBlocks
            }
        };
        Err(invalid(WHOLE_CONFIG)(problem))
    }

    /// Every setting, as a file that [`resolve`](Self::resolve) reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("resolved from TOML")
    }

    /// Every setting, by its full key.
    pub(crate) fn settings(&self) -> Vec<(String, toml::Value)> {
        flatten(Table::try_from(self).expect("resolved from TOML"))
    }

    fn check(&self) -> Result<()> {
        let train = &self.train;
        let optimizer = &self.optimizer;
        let ranges = [
            ("train.batch_size", train.batch_size.get() as f64, 1.0, 65_536.0),
            ("train.epochs", train.epochs, 0.0, 1e9),
            ("train.seconds", train.seconds, 0.0, 1e9),
            ("train.value_weight", train.value_weight, 0.0, 1e3),
            ("train.teacher_weight", train.teacher_weight, 0.0, 1.0),
            ("train.context_dropout", train.context_dropout, 0.0, 1.0),
            ("train.lookahead_share", train.lookahead_share, 0.0, 0.5),
            ("train.held_out_share", train.held_out_share, 0.0, 0.5),
            ("train.replay", train.replay, 0.0, 1e3),
            (
                "train.validation_positions",
                train.validation_positions.get() as f64,
                1.0,
                1e6,
            ),
            ("train.checkpoint_seconds", train.checkpoint_seconds, 0.0, 1e9),
            ("optimizer.learning_rate", optimizer.learning_rate, 0.0, 1e9),
            ("optimizer.weight_decay", optimizer.weight_decay, 0.0, 10.0),
            ("optimizer.warmup", optimizer.warmup, 0.0, 0.5),
            ("optimizer.decay", optimizer.decay, 0.0, 1.0),
            ("optimizer.clip_norm", optimizer.clip_norm, 1e-6, 1e9),
        ];
        for (key, value, min, max) in ranges {
            if !(min..=max).contains(&value) {
                return Err(invalid(WHOLE_CONFIG)(Problem::OutOfRange {
                    key,
                    value,
                    min,
                    max,
                }));
            }
        }
        if train.steps == 0 && train.epochs == 0.0 && train.seconds == 0.0 {
            return Err(Error::NoLength);
        }
        Ok(())
    }
}

/// In fine-tuning, the `[model]` keys that can grow mean those of `[grow]`.
fn as_growth(setting: &str) -> String {
    let typed = setting.trim().to_lowercase();
    let bare = typed.strip_prefix("model.").unwrap_or(&typed);
    match bare.split('=').next().map(str::trim) {
        Some("blocks" | "inputs" | "rating") => format!("grow.{bare}"),
        _ => setting.to_owned(),
    }
}

fn defaults() -> Table {
    chessmarro_configs::DEFAULTS
        .parse()
        .expect("the defaults are TOML")
}

fn invalid(source: impl ToString) -> impl FnOnce(Problem) -> Error {
    move |problem| Error::Config {
        source_name: source.to_string(),
        problem: problem.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(settings: &[&str]) -> Result<Config> {
        Config::resolve(
            "tiny".as_ref(),
            &settings
                .iter()
                .map(|&setting| setting.to_owned())
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn every_preset_survives_being_written_out() {
        let folder = tempfile::tempdir().unwrap();
        for name in chessmarro_configs::names() {
            let config = Config::resolve(name.as_ref(), &[]).unwrap();
            let file = folder.path().join(name);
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
            ("batch=8", "did you mean train.batch_size"),
            ("layers=8", "did you mean model.blocks"),
            ("momentum=0.9", "the keys are"),
            ("dropout=0.1", "the keys are"),
            ("batch_size=0", "batch_size"),
            ("channels=0", "model.channels is 0"),
            ("learning_rate=nan", "learning_rate is NaN"),
            ("precision=int4", "bf16"),
            ("steps=0", "no length"),
            ("steps", "key=value"),
            ("blocks=2.5", "model.blocks must be a whole number"),
            ("mirror=yes", "true or false"),
            ("family=chessmarro", "only blocks"),
            ("attention_heads=5", "must divide"),
        ] {
            let message = resolve(&[setting]).unwrap_err().to_string();
            assert!(message.contains(advice), "{setting}: {message}");
        }
    }
}
