//! The training presets, compiled in. The same files work with `--config FILE`.

/// Every setting, with its default. Presets and users' files are laid over it.
pub const DEFAULTS: &str = include_str!("../defaults.toml");

/// What fine-tuning changes of the defaults.
pub const FINETUNE: &str = include_str!("../finetune.toml");

const PRESETS: [(&str, &str); 12] = [
    ("lines-small", include_str!("../lines-small.toml")),
    ("lines-medium", include_str!("../lines-medium.toml")),
    ("lines-large", include_str!("../lines-large.toml")),
    ("tiny", include_str!("../tiny.toml")),
    ("small", include_str!("../small.toml")),
    ("medium", include_str!("../medium.toml")),
    ("gpu", include_str!("../gpu.toml")),
    ("starter", include_str!("../starter.toml")),
    ("large", include_str!("../large.toml")),
    ("chessmarro-6", include_str!("../chessmarro-6.toml")),
    ("chessmarro-12", include_str!("../chessmarro-12.toml")),
    ("pupil", include_str!("../pupil.toml")),
];

/// A preset's TOML.
///
/// ```
/// assert!(chessmarro_configs::preset("tiny").is_some_and(|toml| toml.contains("[model]")));
/// ```
pub fn preset(name: &str) -> Option<&'static str> {
    PRESETS
        .iter()
        .find(|(preset, _)| preset.eq_ignore_ascii_case(name))
        .map(|&(_, toml)| toml)
}

/// The presets' names.
pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|&(name, _)| name)
}
