//! What a suite showed.

use std::fmt;

use chessmarro_chess::plural;
use chessmarro_html::{count, percent};
use serde::Serialize;
use serde_json::Value;

use super::examples::Examples;
use super::marks::{Bin, Scores};
use super::pairs::PairedTest;
use super::question::Split;
use crate::setting::Setting;

/// The contestants' scores on one suite.
#[derive(Clone, Debug, Serialize)]
pub struct EvalReport {
    /// For each contestant, in the order given.
    pub results: Vec<ModelScores>,
    /// For each pair of them.
    pub comparisons: Vec<Comparison>,
    /// The names of the suite's parts.
    pub suites: Vec<String>,
    /// What was selected of them.
    pub filters: Vec<String>,
    /// The longest mate that the solver looked for.
    pub mate_depth: u8,
    /// The positions that give only the length of a longer mate, so that no move could be scored.
    pub too_deep: u64,
    /// Under Maia's protocol, the games that could not be cut where time ran short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub games_without_clocks: Option<u64>,
    #[serde(skip)]
    pub(super) examples: Examples,
}

/// One contestant's scores.
#[derive(Clone, Debug, Serialize)]
pub struct ModelScores {
    pub model: String,
    pub setting: Setting,
    #[serde(skip)]
    pub(super) is_policy_trained: bool,
    #[serde(skip)]
    pub(super) is_value_dead: bool,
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

/// How much of a suite is also in some training data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Overlap {
    /// The suite's positions that are in it.
    pub seen: u64,
    /// All of the suite's positions.
    pub positions: u64,
    /// Those of `seen` that are a game's opening, which other games reach too.
    pub seen_openings: u64,
}

impl Overlap {
    /// Unseen games also share a few long lines of theory and bare endings, but not one position in a hundred.
    fn flatters(&self) -> bool {
        100 * (self.seen - self.seen_openings) > self.positions
    }
}

/// Scores on a part of the positions.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// What the positions are divided by.
    pub split: Split,
    /// Which of them these are.
    pub name: String,
    /// Of a band of ratings, the lowest and the highest.
    #[serde(skip)]
    pub(super) ratings: Option<[u16; 2]>,
    #[serde(flatten)]
    pub scores: Scores,
}

/// A paired test of two contestants' top-1.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// Their places in the results.
    pub contestants: [usize; 2],
    pub models: [String; 2],
    #[serde(flatten)]
    pub test: PairedTest,
    /// The same within each band of ratings.
    pub by_rating: Vec<BandTest>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BandTest {
    /// That of its group.
    pub name: String,
    #[serde(flatten)]
    pub test: PairedTest,
}

/// A reason to trust some scores less.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EvalWarning {
    MatesTooDeep { positions: u64, mate_depth: u8 },
    SeenInTraining { name: String, overlap: Overlap },
    Failures { name: String, positions: u64 },
    UntrainedPolicy { name: String },
    DeadValue { name: String },
}

impl fmt::Display for EvalWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EvalWarning::MatesTooDeep {
                positions,
                mate_depth,
            } => write!(
                f,
                "only the value is scored in {}, where no move is given and the mate is longer than {}",
                plural(count(*positions), "position"),
                plural(mate_depth, "move")
            ),
            EvalWarning::SeenInTraining { name, overlap } => write!(
                f,
                "the training data of {name} has {} of the {} ({}), which flatters its scores",
                count(overlap.seen),
                plural(count(overlap.positions), "position"),
                percent(Some(overlap.seen as f64 / overlap.positions as f64))
            ),
            EvalWarning::UntrainedPolicy { name } => {
                write!(
                    f,
                    "{name} was trained on no moves, so only its value means anything"
                )
            }
            EvalWarning::DeadValue { name } => {
                write!(
                    f,
                    "the value of {name} cannot tell a queen up from a queen down, so it gets no calibration"
                )
            }
            EvalWarning::Failures { name, positions } => {
                write!(
                    f,
                    "{name} failed on {}, and each failure counts as a miss",
                    plural(count(*positions), "position")
                )
            }
        }
    }
}

impl EvalReport {
    /// The places of the results, the best top-1 first.
    pub fn ranking(&self) -> Vec<usize> {
        let top1 = |number: usize| self.results[number].scores.top1.unwrap_or(0.0);
        let mut ranking: Vec<_> = (0..self.results.len()).collect();
        ranking.sort_by(|&a, &b| top1(b).total_cmp(&top1(a)));
        ranking
    }

    pub(super) fn comparison_of(&self, mut contestants: [usize; 2]) -> Option<&Comparison> {
        contestants.sort_unstable();
        self.comparisons
            .iter()
            .find(|comparison| comparison.contestants == contestants)
    }

    /// The places of the results as tables list them: by [`ranking`](Self::ranking), but with each run's checkpoints
    /// together, in the order of their steps.
    pub(super) fn listing(&self) -> Vec<usize> {
        let ranking = self.ranking();
        let place = |&number: &usize| {
            let result = &self.results[number];
            let is_of_its_run = |&other: &usize| {
                other == number || result.run.is_some() && self.results[other].run == result.run
            };
            (ranking.iter().position(is_of_its_run), result.step)
        };
        let mut listing = ranking.clone();
        listing.sort_by_cached_key(place);
        listing
    }

    /// A sentence on each contestant against the next in the ranking, and on the first against the last.
    pub fn verdicts(&self) -> Vec<String> {
        let ranking = self.ranking();
        let ends = (ranking.len() > 2).then(|| [ranking[0], ranking[ranking.len() - 1]]);
        let sentence = |[ahead, behind]: [usize; 2]| {
            let test = &self.comparison_of([ahead, behind])?.test;
            let ahead = &self.results[ahead].model;
            let behind = &self.results[behind].model;
            let p = p_in_words(test.p_value);
            let gap = format!("{:.1} points of top-1, {p}", 100.0 * test.difference.abs());
            Some(match test.significant {
                true => format!("{ahead} is better than {behind} ({gap})"),
                false => format!(
                    "{ahead} and {behind} cannot be told apart: the gap may be noise ({gap}{})",
                    test.caveat()
                ),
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
    pub fn warnings(&self) -> Vec<EvalWarning> {
        let mut warnings = Vec::new();
        if self.too_deep > 0 {
            warnings.push(EvalWarning::MatesTooDeep {
                positions: self.too_deep,
                mate_depth: self.mate_depth,
            });
        }
        for result in &self.results {
            let name = result.run.as_ref().unwrap_or(&result.model);
            if let Some(overlap) = result.overlap.filter(Overlap::flatters) {
                let warning = EvalWarning::SeenInTraining {
                    name: name.clone(),
                    overlap,
                };
                // The snapshots of one run share their data.
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            let model = || result.model.clone();
            if !result.is_policy_trained && result.scores.top1.is_some() {
                warnings.push(EvalWarning::UntrainedPolicy { name: model() });
            }
            // A run's first snapshots are expected to know little.
            if result.is_value_dead && result.scores.value_mse.is_some() && result.run.is_none() {
                warnings.push(EvalWarning::DeadValue { name: model() });
            }
            if result.failures > 0 {
                warnings.push(EvalWarning::Failures {
                    name: name.clone(),
                    positions: result.failures,
                });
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
            .chain(["setting", "filters"].map(Value::from))
            .collect();
        let row = |result: &ModelScores, split: Value, group: &str, scores: &Scores| {
            let scores = cells(scores).into_iter().map(|(_, cell)| cell);
            [result.model.as_str().into(), split, group.into()]
                .into_iter()
                .chain(scores)
                .chain([result.setting.to_string(), self.filters.join("; ")].map(Value::from))
                .collect()
        };
        let wholes = self
            .results
            .iter()
            .map(|result| row(result, "all".into(), "all", &result.scores));
        let groups = self.results.iter().flat_map(|result| {
            result
                .groups
                .iter()
                .map(|group| row(result, serde_json::json!(group.split), &group.name, &group.scores))
        });
        chessmarro_data::output::spreadsheet([header].into_iter().chain(wholes).chain(groups))
    }
}

pub(super) fn p_in_words(p_value: f64) -> String {
    if p_value < 0.001 {
        "p < 0.001".to_owned()
    } else {
        format!("p = {p_value:.3}")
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
