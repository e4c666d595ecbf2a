//! What `chessmarro-configs` 0.1.0 offers.

use chessmarro_configs::{DEFAULTS, FINETUNE, names, preset};

const _: &str = DEFAULTS;
const _: &str = FINETUNE;
const _: fn(&str) -> Option<&'static str> = preset;

fn call_names() -> impl Iterator<Item = &'static str> {
    names()
}
