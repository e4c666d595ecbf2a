//! Statistics of a dataset, and warnings about it. Polars counts each row group, and the counts
//! are added up, so memory does not grow with the dataset.

mod facts;
mod repeats;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use facts::{Facts, Topic};
use repeats::Repeats;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::loader::Split;
use crate::page::{Page, count};
use crate::parallel::map_ordered;
use crate::{Dataset, Progress};

/// Counts by label, in the labels' natural order.
#[derive(Clone, Debug, Default)]
pub struct Histogram(pub Vec<(String, u64)>);

impl Histogram {
    fn count_of(&self, label: &str) -> u64 {
        self.0
            .iter()
            .find(|(own, _)| own == label)
            .map_or(0, |&(_, count)| count)
    }
}

impl Serialize for Histogram {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(label, count)| (label, count)))
    }
}

/// What a dataset holds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Rows.
    pub positions: u64,
    /// Games and puzzles.
    pub games: u64,
    /// Labelled rows to train on.
    pub training_positions: u64,
    /// Labelled rows that are held out.
    pub validation_positions: u64,
    /// Rows whose position is in an earlier row.
    pub duplicates: u64,
    /// Held-out rows whose position is also trained on. Games share their openings, so some are usual.
    pub leaked_positions: u64,
    /// Games with rows on both sides of the split.
    pub leaked_games: u64,
    /// Whether `duplicates` and `leaked_positions` come from a sample of the positions.
    pub estimated: bool,
    /// Rows by what they can teach.
    pub labels: Histogram,
    /// Rows by side to move.
    pub sides: Histogram,
    /// Rows by phase of the game.
    pub phases: Histogram,
    /// Rows by rating.
    pub ratings: Histogram,
    /// Rows by value for the side to move.
    pub values: Histogram,
    /// Rows by the game's result for the side to move.
    pub results: Histogram,
    /// Rows of the winner, by moves until mate.
    pub mates: Histogram,
    /// What could spoil training on it.
    pub warnings: Vec<String>,
}

/// Reads the whole dataset.
///
/// # Errors
/// When it is damaged, or when `progress` breaks.
pub fn inspect(dataset: &Dataset, progress: &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Report> {
    let split = Split::of(dataset)?;
    let held_out = split.held_out_fold();
    let total = dataset.positions();
    let mut report = Report {
        training_positions: split.training_positions(),
        validation_positions: split.validation_positions(),
        ..Report::default()
    };
    let mut bins = BTreeMap::new();
    let mut repeats = Repeats::default();
    let mut last_game = None::<(i64, bool, bool)>;
    for facts in map_ordered(dataset.groups().to_vec(), move |group| {
        Facts::of(&group.rows(|_| true)?, held_out)
    }) {
        let facts = facts?;
        facts
            .bins
            .into_iter()
            .for_each(|(bin, count)| *bins.entry(bin).or_insert(0) += count);
        report.positions += facts.keys.len() as u64;
        facts
            .keys
            .into_iter()
            .for_each(|(key, is_held_out)| repeats.add(key, is_held_out));
        // Joined files number their games anew, so a game is a run of rows, not a number.
        for (game, is_held_out) in facts.games {
            match last_game {
                Some((last, side, has_leaked)) if last == game => {
                    report.leaked_games += u64::from(side != is_held_out && !has_leaked);
                    last_game = Some((game, side, has_leaked || side != is_held_out));
                }
                _ => (report.games, last_game) = (report.games + 1, Some((game, is_held_out, false))),
            }
        }
        if progress(Progress::new(report.positions, report.positions, total)).is_break() {
            return Err(Error::Cancelled);
        }
    }
    (report.duplicates, report.leaked_positions, report.estimated) =
        repeats.totals(report.positions, report.validation_positions);
    let of = |topic: Topic| {
        Histogram(
            bins.range((topic, i32::MIN)..=(topic, i32::MAX))
                .map(|(&(_, bin), &count)| (topic.label(bin), count))
                .collect(),
        )
    };
    [
        report.labels,
        report.sides,
        report.phases,
        report.ratings,
        report.values,
        report.results,
        report.mates,
    ] = Topic::ALL.map(of);
    report.warnings = report.warnings(dataset.has_openings()?);
    Ok(report)
}

impl Report {
    /// The main counts, as sentences.
    pub fn summary(&self) -> [String; 3] {
        let about = if self.estimated { "about " } else { "" };
        [
            format!(
                "{} positions from {} games",
                count(self.positions),
                count(self.games)
            ),
            format!(
                "{} to train on, {} held out",
                count(self.training_positions),
                count(self.validation_positions)
            ),
            format!(
                "{about}{} repeat an earlier position; {about}{} held-out positions are also trained on",
                count(self.duplicates),
                count(self.leaked_positions)
            ),
        ]
    }

    /// Each histogram with its title.
    pub fn histograms(&self) -> [(&'static str, &Histogram); 7] {
        [
            ("Labels", &self.labels),
            ("Side to move", &self.sides),
            ("Phase", &self.phases),
            ("Result for the mover", &self.results),
            ("Moves to mate", &self.mates),
            ("Rating", &self.ratings),
            ("Value for the mover", &self.values),
        ]
    }

    /// A self-contained page that draws the report.
    pub fn to_html(&self, title: &str) -> String {
        let mut page = Page::new(title);
        self.summary().iter().for_each(|line| page.paragraph(line));
        self.warnings
            .iter()
            .for_each(|warning| page.paragraph(&format!("Warning: {warning}")));
        self.histograms()
            .into_iter()
            .for_each(|(title, histogram)| page.bars(title, &histogram.0));
        page.finish()
    }

    fn warnings(&self, has_openings: bool) -> Vec<String> {
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let [unlabelled, value_only, move_only] =
            [0, 1, 2].map(|bin| self.labels.count_of(&Topic::Label.label(bin)));
        let valued: u64 = self.values.0.iter().map(|(_, count)| count).sum();
        let is_one_value = valued >= 100
            && self
                .values
                .0
                .iter()
                .any(|&(_, count)| share(count, valued) > 0.95);
        let checks = [
            (unlabelled > 0, format!("{} rows have no move and no value; `chessmarro label` adds them", count(unlabelled))),
            (value_only > 0 && value_only + unlabelled == self.positions, "no row has a move, so only the value head can learn".to_owned()),
            (move_only > 0 && valued == 0, "no row has a value, so only the policy head can learn".to_owned()),
            (is_one_value, "nearly all values are alike, so the value head will learn little".to_owned()),
            (self.validation_positions < 500, format!("only {} positions are held out, so scores will be noisy", self.validation_positions)),
            (!has_openings, "there are almost no openings, so a network will not know how to start a game".to_owned()),
            (share(self.duplicates, self.positions) > 0.3, "many rows repeat a position; `prepare --dedupe` merges them".to_owned()),
            (share(self.leaked_positions, self.validation_positions) > 0.3, "many held-out positions are also trained on, so scores will flatter; `prepare --dedupe` removes them".to_owned()),
            (self.leaked_games > 0, format!("{} games are on both sides of the split; drop the fold column and run `prepare` again", count(self.leaked_games))),
        ];
        checks
            .into_iter()
            .filter_map(|(holds, warning)| holds.then_some(warning))
            .collect()
    }
}
