//! The combinations of settings that a sweep tries, and the names of their runs' folders.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

/// It stands for `--config` among the keys.
const CONFIG_KEY: &str = "config";
const MAX_RUNS: usize = 1_000;

/// One `--try`.
#[derive(Clone)]
pub(super) struct Tried {
    key: String,
    values: Vec<String>,
}

pub(super) fn parse_tried(text: &str) -> Result<Tried, &'static str> {
    const FORM: &str = "write it as KEY=A,B, such as learning_rate=0.001,0.004";
    let (key, values) = text.split_once('=').ok_or(FORM)?;
    let values: Vec<_> = values.split(',').map(|value| value.trim().to_owned()).collect();
    if values.iter().any(String::is_empty) {
        return Err(FORM);
    }
    let key = key.trim().to_lowercase().replace('-', "_");
    Ok(Tried { key, values })
}

#[derive(Clone, Default)]
pub(super) struct Combination {
    pub config: Option<String>,
    /// As `--set` takes them.
    pub settings: Vec<String>,
    words: Vec<String>,
}

impl Combination {
    /// The name of its run's folder.
    pub fn name(&self, seed: u64) -> String {
        let name = self
            .words
            .iter()
            .map(|word| format!("{word}_"))
            .collect::<String>()
            + &format!("seed-{seed}");
        name.replace(|c: char| !c.is_alphanumeric() && !"._-+".contains(c), "_")
    }
}

pub(super) fn combinations(tried: &[Tried], seeds: usize) -> Result<Vec<Combination>> {
    let runs = tried
        .iter()
        .fold(seeds, |runs, tried| runs.saturating_mul(tried.values.len()));
    ensure!(
        runs <= MAX_RUNS,
        "a sweep has up to {MAX_RUNS} runs, and this one has {runs}"
    );
    let mut keys = BTreeSet::new();
    let mut all = vec![Combination::default()];
    for Tried { key, values } in tried {
        let name = key.rsplit('.').next().unwrap_or(key);
        ensure!(name != "seed", "--try: seeds are given by --seeds N");
        ensure!(
            keys.insert(name),
            "--try names {name} twice; give all its values at once, as in {name}=A,B"
        );
        let with = |combination: &Combination, value: &String| {
            let mut longer = combination.clone();
            longer.words.push(format!("{name}-{value}"));
            if key == CONFIG_KEY {
                longer.config = Some(value.clone());
            } else {
                longer.settings.push(format!("{key}={value}"));
            }
            longer
        };
        all = all
            .iter()
            .flat_map(|known| values.iter().map(|value| with(known, value)))
            .collect();
    }
    let names: BTreeSet<_> = all
        .iter()
        .map(|combination| combination.name(0).to_lowercase())
        .collect();
    ensure!(
        names.len() == all.len(),
        "--try has a value twice; give each once"
    );
    Ok(all)
}
