//! A report as tables of text, for the terminal, the page and the model card.

use std::fmt;

use chessmarro_chess::plural;
use chessmarro_html::{count, decimal, percent};

use super::marks::Scores;
use super::question::Split;
use super::report::{EvalReport, p_in_words};

/// Rows of cells. The first is the header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table(pub Vec<Vec<String>>);

type Column = (&'static str, fn(&Scores) -> String);

const NOTHING: &str = "-";
const GAP: &str = "  ";
const COLUMNS: [Column; 10] = [
    ("positions", |scores| match scores.move_positions {
        all if all == scores.positions => count(all),
        some => format!("{} ({} with a move)", count(scores.positions), count(some)),
    }),
    ("top-1", |scores| rate(scores.top1, scores.top1_interval)),
    ("top-3", |scores| rate(scores.top3, scores.top3_interval)),
    ("from ply 10", |scores| percent(scores.top1_from_ply_10)),
    ("probability of right moves", |scores| {
        percent(scores.right_probability)
    }),
    ("log-loss", |scores| decimal(scores.log_loss)),
    ("value error", |scores| decimal(scores.value_mse)),
    ("calibration", |scores| decimal(scores.value_calibration_error)),
    ("puzzles solved", |scores| {
        rate(scores.puzzles_solved, scores.puzzles_solved_interval)
    }),
    ("puzzle rating", |scores| {
        match scores.puzzle_rating.zip(scores.puzzle_rating_interval) {
            Some((rating, [_, high])) => format!("{rating:.0} ± {:.0}", high - rating),
            None => NOTHING.to_owned(),
        }
    }),
];

fn rate(share: Option<f64>, interval: Option<[f64; 2]>) -> String {
    let interval = interval.map(|[low, high]| format!(" ({:.1}-{:.1})", 100.0 * low, 100.0 * high));
    percent(share) + &interval.unwrap_or_default()
}

impl Table {
    /// A row of scores for each name, without the columns that none of them has.
    pub(crate) fn of_scores<'a>(
        title: &str,
        rows: impl Iterator<Item = (&'a str, &'a Scores)> + Clone,
    ) -> Self {
        let columns: Vec<_> = COLUMNS
            .iter()
            .filter(|(_, cell)| rows.clone().any(|(_, scores)| cell(scores) != NOTHING))
            .collect();
        let header = [title]
            .into_iter()
            .chain(columns.iter().map(|(name, _)| *name))
            .map(str::to_owned)
            .collect();
        let rows = rows.map(|(name, scores)| {
            [name.to_owned()]
                .into_iter()
                .chain(columns.iter().map(|(_, cell)| cell(scores)))
                .collect()
        });
        Table([header].into_iter().chain(rows).collect())
    }

    fn width_of(&self, column: usize) -> usize {
        let cells = self.0.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    }

    /// Aligned in lines of at most so many characters. Columns that do not fit go on below, beside the first again.
    pub fn within(&self, width: usize) -> String {
        let mut parts = vec![vec![0]];
        for column in 1..self.0[0].len() {
            let part = parts.last_mut().expect("there is one");
            let used: usize = part.iter().map(|&column| self.width_of(column) + GAP.len()).sum();
            if part.len() > 1 && used + self.width_of(column) > width {
                parts.push(vec![0, column]);
            } else {
                part.push(column);
            }
        }
        let text = |columns: &Vec<usize>| {
            let cells = |row: &Vec<String>| {
                columns
                    .iter()
                    .filter_map(|&column| row.get(column).cloned())
                    .collect()
            };
            Table(self.0.iter().map(cells).collect()).to_string()
        };
        Vec::from_iter(parts.iter().map(text)).join("\n")
    }

    /// Its rows, in which `escape` has replaced each character.
    fn escaped(&self, escape: fn(char) -> String) -> impl Iterator<Item = Vec<String>> {
        let cell = move |cell: &String| cell.replace(char::is_control, " ").chars().map(escape).collect();
        self.0.iter().map(move |row| row.iter().map(cell).collect())
    }

    pub fn to_markdown(&self) -> String {
        let escape = |c: char| {
            if "\\`*_[]<>|&~$".contains(c) {
                format!("\\{c}")
            } else {
                c.to_string()
            }
        };
        let mut lines: Vec<_> = self
            .escaped(escape)
            .map(|row| format!("| {} |\n", row.join(" | ")))
            .collect();
        lines.insert(1, format!("|---|{}\n", "--:|".repeat(self.0[0].len() - 1)));
        lines.concat()
    }

    pub fn to_latex(&self) -> String {
        let escape = |c| match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
            '\\' => "\\textbackslash{}".to_owned(),
            '~' | '^' => format!("\\{c}{{}}"),
            '<' | '>' | '|' => format!("${c}$"),
            '[' | '*' => format!("{{{c}}}"),
            '±' => "$\\pm$".to_owned(),
            _ => c.to_string(),
        };
        let mut lines: Vec<_> = self
            .escaped(escape)
            .map(|row| format!("{} \\\\\n", row.join(" & ")))
            .collect();
        lines.insert(1, "\\hline\n".to_owned());
        let columns = "r".repeat(self.0[0].len() - 1);
        format!(
            "\\begin{{tabular}}{{l{columns}}}\n{}\\end{{tabular}}\n",
            lines.concat()
        )
    }
}

impl EvalReport {
    /// The contestants, the best first.
    pub fn leaderboard(&self) -> Table {
        let listing = self.listing();
        let results = listing.iter().map(|&number| &self.results[number]);
        let Table(mut rows) = Table::of_scores(
            "model",
            results
                .clone()
                .map(|result| (result.model.as_str(), &result.scores)),
        );
        let settings = ["setting".to_owned()]
            .into_iter()
            .chain(results.map(|result| result.setting.to_string()));
        for (row, setting) in rows.iter_mut().zip(settings) {
            row.push(setting);
        }
        Table(rows)
    }

    /// Sentences on what was scored, and on how to read the leaderboard.
    pub fn notes(&self) -> Vec<String> {
        let kept = if self.filters.is_empty() {
            "all positions".to_owned()
        } else {
            self.filters.join("; ")
        };
        let scores = || self.results.iter().map(|result| &result.scores);
        let variance = scores()
            .find_map(|scores| scores.value_variance)
            .filter(|&variance| variance > 0.0);
        let notes = [
            Some(format!("Scored on {}: {kept}.", self.suites.join(", ")).replace(char::is_control, " ")),
            self.games_without_clocks.filter(|&games| games > 0).map(|games| format!("Time trouble could not be left out of {} with no clock times.", plural(count(games), "game"))),
            variance.map(|variance| format!("For comparison, always predicting the average value would give a value error of {variance:.3}.")),
            scores().any(|scores| scores.value_calibration_error.is_some()).then(|| {
                "Calibration is the gap between the value that a network gives and the true average in such positions; lower is better. \
                 A network that always predicts about the average also has a small gap, so compare value errors first."
                    .to_owned()
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    /// A table for each split that divides the positions, with at most its so many largest groups.
    /// One contestant gets all its scores; several get a column of top-1 each.
    pub fn splits(&self, max_groups: usize) -> Vec<Table> {
        let ranking: Vec<_> = self
            .listing()
            .into_iter()
            .map(|number| &self.results[number])
            .collect();
        let Some(groups) = ranking.first().map(|best| &best.groups) else {
            return Vec::new();
        };
        let numbers: Vec<_> = (0..groups.len()).collect();
        let table = |numbers: &[usize]| {
            let split = groups[numbers[0]].split;
            let mut numbers = numbers.to_vec();
            if matches!(split, Split::Theme | Split::Player) {
                numbers.sort_by_key(|&number| std::cmp::Reverse(groups[number].scores.positions));
                numbers.truncate(max_groups);
            }
            if self.results.len() == 1 {
                return Table::of_scores(
                    split.title(),
                    numbers
                        .iter()
                        .map(|&number| (groups[number].name.as_str(), &groups[number].scores)),
                );
            }
            let header = [split.title(), "positions"]
                .into_iter()
                .chain(ranking.iter().map(|result| result.model.as_str()))
                .chain((split == Split::Rating).then_some("which is best"));
            let rows = numbers.iter().map(|&number| {
                let cells = ranking
                    .iter()
                    .map(|result| &result.groups[number].scores)
                    .map(|scores| rate(scores.top1, scores.top1_interval));
                [
                    groups[number].name.clone(),
                    count(groups[number].scores.move_positions),
                ]
                .into_iter()
                .chain(cells)
                .chain(
                    (split == Split::Rating).then(|| self.best_in_band(number).unwrap_or(NOTHING.to_owned())),
                )
                .collect()
            });
            Table(
                [header.map(str::to_owned).collect()]
                    .into_iter()
                    .chain(rows)
                    .collect(),
            )
        };
        numbers
            .chunk_by(|&a, &b| groups[a].split == groups[b].split)
            .filter(|numbers| numbers.len() > 1 || groups[numbers[0]].split == Split::Player)
            .map(table)
            .collect()
    }

    /// The contestant with the best top-1 in this group, if a paired test tells it from the second.
    fn best_in_band(&self, group: usize) -> Option<String> {
        let top1 = |number: usize| self.results[number].groups[group].scores.top1.unwrap_or(0.0);
        let mut ranking = self.ranking();
        ranking.sort_by(|&a, &b| top1(b).total_cmp(&top1(a)));
        let best = &self.results[ranking[0]];
        let mut bands = self.comparison_of([ranking[0], ranking[1]])?.by_rating.iter();
        let test = &bands.find(|band| band.name == best.groups[group].name)?.test;
        let p = p_in_words(test.p_value);
        Some(if test.significant {
            format!("{} ({p})", best.model)
        } else {
            format!("cannot tell ({p}{})", test.caveat())
        })
    }
}

/// Aligned for a terminal.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in &self.0 {
            for (column, cell) in row.iter().enumerate() {
                let cell = cell.replace(char::is_control, " ");
                let width = self.width_of(column).min(u16::MAX.into());
                if column == 0 {
                    write!(f, "{cell:width$}")
                } else {
                    write!(f, "{GAP}{cell:>width$}")
                }?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_do_not_fit_go_on_below() {
        let table = Table(vec![
            ["name", "one", "two"].map(Into::into).into(),
            ["a", "1", "2"].map(Into::into).into(),
        ]);
        assert_eq!(table.within(14), table.to_string());
        assert_eq!(table.within(13), "name  one\na       1\n\nname  two\na       2\n");
        assert_eq!(table.within(0), table.within(13));
    }
}
