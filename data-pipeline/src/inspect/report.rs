//! What `inspect` found, as numbers, sentences and a page.

use chessmarro_chess::plural;
use chessmarro_html::{Page, count};
use serde::Serialize;

use super::topic::Topic;
use crate::hint::{Hint, Wording};

/// Counts by label, in the labels' natural order.
#[derive(Clone, Debug, Default)]
pub struct Histogram(pub Vec<(String, u64)>);

impl Histogram {
    fn count_of(&self, label: &str) -> u64 {
        self.0
            .iter()
            .find(|(name, _)| name == label)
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
pub struct InspectReport {
    /// Rows.
    pub positions: u64,
    /// Games and puzzles.
    pub games: u64,
    /// Labelled rows to train on.
    pub training_positions: u64,
    /// Labelled rows that are held out.
    pub validation_positions: u64,
    /// Rows that are not trained on, since they repeat held-out positions or games.
    pub left_out_positions: u64,
    /// Rows whose position is in an earlier row.
    pub duplicates: u64,
    /// Held-out rows whose position is also trained on. All are openings, which games share.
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

impl InspectReport {
    /// The main counts, as sentences.
    pub fn summary(&self) -> [String; 3] {
        let about = if self.estimated { "about " } else { "" };
        [
            format!(
                "{} from {}",
                plural(count(self.positions), "position"),
                plural(count(self.games), "game")
            ),
            format!(
                "{} to train on, {} held out for validation, {} left out for repeating held-out ones",
                count(self.training_positions),
                count(self.validation_positions),
                count(self.left_out_positions)
            ),
            format!(
                "duplicate positions: {about}{}; held-out opening positions that are also trained on: {about}{}",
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
        for line in self.summary() {
            page.paragraph(&line);
        }
        for warning in &self.warnings {
            page.paragraph(&format!("Warning: {warning}"));
        }
        for (title, histogram) in self.histograms() {
            page.bars(title, &histogram.0);
        }
        page.finish()
    }

    pub(super) fn find_warnings(&self, has_openings: bool, wording: Wording) -> Vec<String> {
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
        let dedupe = wording.of(Hint::Dedupe);
        let mut warnings = Vec::new();
        if unlabelled > 0 {
            let rows = plural(count(unlabelled), "row");
            warnings.push(format!(
                "{rows} with no move and no value; `chessmarro label` adds them"
            ));
        }
        if value_only > 0 && value_only + unlabelled == self.positions {
            warnings.push("no row has a move, so only the value head can learn".into());
        }
        if move_only > 0 && valued == 0 {
            warnings.push("no row has a value, so only the policy head can learn".into());
        }
        if is_one_value {
            warnings.push("nearly all values are alike, so the value head will learn little".into());
        }
        if self.validation_positions < 500 {
            let positions = plural(self.validation_positions, "position");
            warnings.push(format!(
                "only {positions} can be held out, so scores will be noisy"
            ));
        }
        if !has_openings {
            warnings
                .push("there are almost no openings, so a network will not know how to start a game".into());
        }
        if share(self.duplicates, self.positions) > 0.3 {
            warnings.push(format!("many rows repeat a position; {dedupe} merges them"));
        }
        if share(self.leaked_positions, self.validation_positions) > 0.3 {
            warnings.push(format!(
                "many held-out positions are also trained on, so scores will be too high; {dedupe} removes them"
            ));
        }
        if self.leaked_games > 0 {
            let games = plural(count(self.leaked_games), "game");
            warnings.push(format!(
                "{games} on both sides of the split between training and validation; drop the fold column and run `prepare` again"
            ));
        }
        warnings
    }
}
