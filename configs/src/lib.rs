//! The training presets, compiled in. The same files work with `--config FILE`.

/// Every setting, with its default. Presets and users' files are laid over it.
pub const DEFAULTS: &str = include_str!("../defaults.toml");

const PRESETS: [(&str, &str); 4] = [
    ("tiny", include_str!("../tiny.toml")),
    ("small", include_str!("../small.toml")),
    ("medium", include_str!("../medium.toml")),
    ("large", include_str!("../large.toml")),
];

/// A preset's TOML.
///
/// ```
/// assert!(chessmarro_configs::preset("tiny").is_some_and(|toml| toml.contains("[model]")));
/// ```
pub fn preset(name: &str) -> Option<&'static str> {
    PRESETS.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|&(_, toml)| toml)
}

/// The presets' names, from the smallest network to the largest.
pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|&(name, _)| name)
}
