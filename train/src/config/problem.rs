//! What can be wrong with settings.

use toml::Value;

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("there is no such file, and the presets are {}", chessmarro_configs::names().collect::<Vec<_>>().join(", "))]
    NoSuchSource,
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    #[error("\"{0}\" should be key=value")]
    NotKeyAndValue(String),
    #[error("there is no key {key}; {advice}")]
    UnknownKey { key: String, advice: String },
    #[error("{key} must be {wanted}, not {value}")]
    WrongKind {
        key: String,
        wanted: &'static str,
        value: Value,
    },
    #[error("{}", .0.to_string().trim().replace('\n', " "))]
    BadValue(toml::de::Error),
    #[error("{key} is {value}, but must be from {min} to {max}")]
    OutOfRange {
        key: &'static str,
        value: f64,
        min: f64,
        max: f64,
    },
    #[error(
        "the network is the parent's; of the [model] keys, only rating, inputs and blocks can be added to it"
    )]
    ChangesParent,
    #[error("it is a recipe, which only `train` runs; a stage starts from a network with `from`")]
    IsRecipe,
    #[error("write each stage under a line of its own that says [[stage]]")]
    NoStages,
    #[error("mix needs a number above 0 for each source in data, which has {0}")]
    BadMix(usize),
    #[error("it goes on from an earlier network, so it cannot have other [model] settings")]
    ChangesNetwork,
    #[error(
        "all stages hold out the same games, so set train_on_all and held_out_share above the first [[stage]]"
    )]
    ChangesHeldOut,
    #[error("it has no [model] section")]
    NoModel,
    #[error("of the [model] keys, the chessmarro family has only blocks")]
    OnlyBlocks,
}
