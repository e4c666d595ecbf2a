//! Compares runs: groups those that differ only in their seeds, and says whether one group is really the best.

mod runs;
mod views;

use std::collections::BTreeMap;
use std::path::PathBuf;

use runs::Run;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::Result;
use crate::metrics::Scores;
use crate::statistics::{self, Sample};

/// The chance of calling a group the best by luck.
const SIGNIFICANCE: f64 = 0.05;

#[derive(Serialize)]
pub struct Comparison {
    /// The lowest mean log-loss first.
    pub groups: Vec<Group>,
    /// If the seeds show that the first group is better than every other.
    pub winner: Option<Lead>,
    /// The first group's over the second, whether or not it is clear.
    #[serde(skip)]
    lead: Option<Lead>,
    /// False if the runs were scored on different positions. There is then no winner.
    pub is_fair: bool,
}

/// Runs with the same settings. Its scores are of the networks that they kept, and of finished runs alone.
#[derive(Serialize)]
pub struct Group {
    /// Those that differ among the groups, by their full keys.
    pub settings: Map<String, Value>,
    /// Their folders.
    pub runs: Vec<String>,
    /// Those of them that have steps left to take.
    pub unfinished: Vec<String>,
    /// The different seeds among the finished.
    pub seeds: usize,
    pub top1: Option<f64>,
    /// Student's, of 95%. It takes two seeds.
    pub top1_interval: Option<[f64; 2]>,
    pub log_loss: Option<f64>,
    pub log_loss_interval: Option<[f64; 2]>,
    /// The mean.
    pub seconds: Option<f64>,
    #[serde(skip)]
    members: Vec<Run>,
    #[serde(skip)]
    losses: Sample,
}

/// How much lower the best group's log-loss is than the second's.
#[derive(Clone, Serialize)]
pub struct Lead {
    pub settings: Map<String, Value>,
    pub lead: f64,
    pub lead_interval: [f64; 2],
    /// The largest of those against each other group.
    pub p_value: f64,
}

/// Each path is a run folder, or a folder of them.
///
/// # Errors
/// When one has no run that has been scored.
pub fn compare(paths: &[PathBuf]) -> Result<Comparison> {
    let runs = runs::all_in(paths)?;
    let is_fair = runs.iter().all(|run| run.is_scored_like(&runs[0]));
    let differing = runs::differing_keys(&runs);
    let mut by_settings: BTreeMap<String, (Map<_, _>, Vec<Run>)> = BTreeMap::new();
    for run in runs {
        let setting = |key: &String| (key.clone(), run.settings.get(key).cloned().unwrap_or_default());
        let settings: Map<_, _> = differing.iter().map(setting).collect();
        let text = Value::from(settings.clone()).to_string();
        by_settings
            .entry(text)
            .or_insert((settings, Vec::new()))
            .1
            .push(run);
    }
    let mut groups: Vec<_> = by_settings
        .into_values()
        .map(|(settings, runs)| Group::new(settings, runs))
        .collect();
    let loss = |group: &Group| group.log_loss.unwrap_or(f64::INFINITY);
    groups.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    let lead = lead_of(&groups).filter(|_| is_fair);
    Ok(Comparison {
        winner: lead.clone().filter(|lead| lead.p_value < SIGNIFICANCE),
        lead,
        groups,
        is_fair,
    })
}

impl Group {
    fn new(settings: Map<String, Value>, members: Vec<Run>) -> Self {
        let finished = || members.iter().filter(|run| !run.state.is_unfinished);
        // Two runs of one seed are one piece of evidence.
        let by_seed = |read: &dyn Fn(&Run) -> Option<f64>| {
            let mut seeds: BTreeMap<u64, Sample> = BTreeMap::new();
            for run in finished() {
                seeds
                    .entry(run.state.config.train.seed)
                    .or_default()
                    .0
                    .extend(read(run));
            }
            Sample(seeds.values().filter_map(Sample::mean).collect())
        };
        let kept = |read: fn(&Scores) -> Option<f64>| by_seed(&|run| read(&run.state.best.as_ref()?.scores));
        let losses = kept(|scores| scores.val_log_loss);
        let top1 = kept(|scores| scores.val_top1);
        let unfinished = members.iter().filter(|run| run.state.is_unfinished);
        Group {
            settings,
            runs: members.iter().map(|run| run.name.clone()).collect(),
            unfinished: unfinished.map(|run| run.name.clone()).collect(),
            seeds: losses.0.len(),
            top1: top1.mean(),
            top1_interval: top1.interval(),
            log_loss: losses.mean(),
            log_loss_interval: losses.interval(),
            seconds: by_seed(&|run| Some(run.state.seconds)).mean(),
            losses,
            members,
        }
    }
}

/// `groups` have the best first.
fn lead_of(groups: &[Group]) -> Option<Lead> {
    let samples: Vec<_> = groups
        .iter()
        .map(|group| &group.losses)
        .filter(|losses| !losses.0.is_empty())
        .collect();
    let leads = statistics::leads_of_first(&samples)?;
    let second = leads.first()?;
    Some(Lead {
        settings: groups[0].settings.clone(),
        lead: second.size,
        lead_interval: second.interval,
        p_value: leads.iter().map(|lead| lead.p_value).fold(0.0, f64::max),
    })
}
