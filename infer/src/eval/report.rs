//! What a suite showed.

use chessmarro_data::page::{count, percent};
use serde::Serialize;
use serde_json::Value;

use super::examples::Examples;
use super::marks::{Bin, Scores};
use super::overlap::Overlap;
use super::question::Split;

/// The contestants' scores on one suite.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// For each contestant, in the order given.
    pub results: Vec<Standing>,
    /// For each pair of them.
    pub comparisons: Vec<Comparison>,
    /// The names of the suite's parts.
    pub suites: Vec<String>,
    /// The longest mate that the solver looked for.
    pub mate_depth: u8,
    /// The positions that give only the length of a longer mate, so that no move could be scored.
    pub too_deep: u64,
    #[serde(skip)]
    pub(super) examples: Examples,
}

/// One contestant's scores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// Its name.
    pub model: String,
    /// Over the whole suite.
    #[serde(flatten)]
    pub scores: Scores,
    /// For a snapshot, its run.
    pub run: Option<String>,
    /// For a snapshot, its step.
    pub step: Option<u64>,
    /// The positions on which an engine crashed or hung. They count as misses.
    pub failures: u64,
    /// What it had seen in training, if the caller looked.
    pub overlap: Option<Overlap>,
    /// The chosen move's probability, against how often that move was right.
    pub policy_calibration: Vec<Bin>,
    /// The value, against its target.
    pub value_calibration: Vec<Bin>,
    /// The same groups, in the same order, for every contestant.
    pub groups: Vec<Group>,
}

/// Scores on a part of the positions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// What the positions are divided by.
    pub split: Split,
    /// Which of them these are.
    pub name: String,
    /// The scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// A paired test of two contestants' top-1.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Their places in the results.
    pub contestants: [usize; 2],
    /// Their names.
    pub models: [String; 2],
    /// The first's top-1 less the second's.
    pub difference: f64,
    /// The positions that each alone got right.
    pub only_right: [u64; 2],
    /// The chance of so large a gap between equally good contestants.
    pub p_value: f64,
    /// Whether that is small enough, given how many pairs were compared.
    pub significant: bool,
}

impl Report {
    /// The places of the results, the best top-1 first.
    pub fn ranking(&self) -> Vec<usize> {
        let top1 = |number: usize| self.results[number].scores.top1.unwrap_or(0.0);
        let mut ranking: Vec<_> = (0..self.results.len()).collect();
        ranking.sort_by(|&a, &b| top1(b).total_cmp(&top1(a)));
        ranking
    }

    /// A sentence on each contestant against the next in the ranking, and on the first against the last.
    pub fn verdicts(&self) -> Vec<String> {
        let ranking = self.ranking();
        let ends = (ranking.len() > 2).then(|| [ranking[0], ranking[ranking.len() - 1]]);
        let sentence = |[ahead, behind]: [usize; 2]| {
            let test = self
                .comparisons
                .iter()
                .find(|test| test.contestants == [ahead.min(behind), ahead.max(behind)])?;
            let ahead = &self.results[ahead].model;
            let behind = &self.results[behind].model;
            let p = if test.p_value < 0.001 {
                "p < 0.001".to_owned()
            } else {
                format!("p = {:.3}", test.p_value)
            };
            let gap = format!("{:.1} points of top-1, {p}", 100.0 * test.difference.abs());
            Some(match test.significant {
                true => format!("{ahead} is better than {behind} ({gap})"),
                false => format!("{ahead} and {behind} cannot be told apart: the gap may be noise ({gap})"),
            })
        };
        ranking
            .array_windows()
            .copied()
            .chain(ends)
            .filter_map(sentence)
            .collect()
    }

    /// What a reader must know before trusting the scores.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.too_deep > 0 {
            warnings.push(format!(
                "{} positions name no move, and their mates are longer than {}, so only their values are scored; --mate-depth proves longer ones",
                count(self.too_deep),
                self.mate_depth
            ));
        }
        for result in &self.results {
            let name = result.run.as_ref().unwrap_or(&result.model);
            if let Some(Overlap {
                seen: seen @ 1..,
                positions,
            }) = result.overlap
            {
                let share = percent(Some(seen as f64 / positions as f64));
                let warning = format!(
                    "{} of the {} positions ({share}) are in the training data of {name}, which flatters its scores",
                    count(seen),
                    count(positions)
                );
                warnings.extend((!warnings.contains(&warning)).then_some(warning));
            }
            if result.failures > 0 {
                warnings.push(format!(
                    "{name} failed on {} positions, which count as misses",
                    count(result.failures)
                ));
            }
        }
        warnings
    }

    /// A row for each contestant on the whole suite, and on each group.
    pub fn to_csv(&self) -> Vec<u8> {
        let header = cells(&Scores::default()).into_iter().map(|(name, _)| name.into());
        let header = ["model", "split", "group"]
            .map(Value::from)
            .into_iter()
            .chain(header)
            .collect();
        let row = |model: &str, split: Value, group: &str, scores: &Scores| {
            let scores = cells(scores).into_iter().map(|(_, cell)| cell);
            [model.into(), split, group.into()]
                .into_iter()
                .chain(scores)
                .collect()
        };
        let wholes = self
            .results
            .iter()
            .map(|result| row(&result.model, "all".into(), "all", &result.scores));
        let groups = self.results.iter().flat_map(|result| {
            result.groups.iter().map(|group| {
                row(
                    &result.model,
                    serde_json::json!(group.split),
                    &group.name,
                    &group.scores,
                )
            })
        });
        chessmarro_data::output::spreadsheet([header].into_iter().chain(wholes).chain(groups))
    }
}

/// The scores by name, with each interval as two cells.
fn cells(scores: &Scores) -> Vec<(String, Value)> {
    let Ok(Value::Object(named)) = serde_json::to_value(scores) else {
        unreachable!("scores are a struct")
    };
    let split = named
        .into_iter()
        .flat_map(|(name, cell)| match name.strip_suffix("_interval") {
            Some(rate) => {
                vec![
                    (format!("{rate}_low"), cell[0].clone()),
                    (format!("{rate}_high"), cell[1].clone()),
                ]
            }
            None => vec![(name, cell)],
        });
    split.collect()
}
