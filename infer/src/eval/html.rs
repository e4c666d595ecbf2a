//! A report as one self-contained page.

use chessmarro_html::{Curve, Diagram, Page, count, decimal, move_name, percent};
use shakmaty::Position;

use super::examples::Example;
use super::marks::{Bin, Scores};
use super::report::{EvalReport, Group, ModelScores};

type Series = (&'static str, fn(&Scores) -> Option<f64>);

const MAX_GROUPS: usize = 100;
const TRENDS: [Series; 3] = [
    ("top-1 (%)", |scores| scores.top1.map(|share| 100.0 * share)),
    ("probability on the right moves (%)", |scores| {
        scores.right_probability.map(|share| 100.0 * share)
    }),
    ("value error", |scores| scores.value_mse),
];

impl EvalReport {
    /// The page. It needs no other file and no script.
    pub fn to_html(&self) -> String {
        let mut page = Page::new(&format!("Scores on {}", self.suites.join(", ")));
        for warning in self.warnings().iter() {
            page.paragraph(&format!("Warning: {warning}."));
        }
        page.heading("Leaderboard");
        page.table(&self.leaderboard().0);
        for note in self.notes() {
            page.paragraph(&note);
        }
        page.paragraph(
            "Brackets hold 95% intervals. For log-loss, value error and calibration, lower is better.",
        );
        for verdict in self.verdicts().iter() {
            page.paragraph(&format!("{verdict}."));
        }
        self.draw_by_rating(&mut page);
        self.draw_trends(&mut page);
        self.draw_examples(&mut page);
        let splits = self.splits(MAX_GROUPS);
        if !splits.is_empty() {
            page.heading(if self.results.len() > 1 {
                "Top-1 by kind of position"
            } else {
                "By kind of position"
            });
        }
        for table in splits.iter() {
            page.table(&table.0);
        }
        self.draw_calibration(&mut page);
        page.finish()
    }

    fn draw_by_rating(&self, page: &mut Page) {
        /// A band with fewer would be mostly noise.
        const MIN_POSITIONS: u64 = 100;
        let point = |group: &Group| {
            let [lowest, highest] = group
                .ratings
                .filter(|_| group.scores.move_positions >= MIN_POSITIONS)?;
            Some((
                f64::midpoint(lowest.into(), f64::from(highest) + 1.0),
                100.0 * group.scores.top1?,
            ))
        };
        let curve = |result: &ModelScores| Curve {
            name: result.model.clone(),
            points: result.groups.iter().filter_map(point).collect(),
        };
        let curves: Vec<_> = self.results.iter().map(curve).collect();
        if curves.iter().any(|curve| curve.points.len() > 1) {
            page.curves("Top-1 (%) by rating", "rating", &curves);
        }
    }

    fn draw_trends(&self, page: &mut Page) {
        for snapshots in self.results.chunk_by(|a, b| a.run == b.run) {
            let Some(run) = &snapshots[0].run else {
                continue;
            };
            page.heading(&format!("{run}, checkpoint by checkpoint"));
            for (title, read) in TRENDS {
                let point = |snapshot: &ModelScores| Some((snapshot.step? as f64, read(&snapshot.scores)?));
                page.curve(
                    title,
                    "step",
                    &snapshots.iter().filter_map(point).collect::<Vec<_>>(),
                );
            }
        }
    }

    fn draw_examples(&self, page: &mut Page) {
        let names: Vec<_> = self.results.iter().map(|result| result.model.clone()).collect();
        page.heading("Worst misses");
        page.paragraph("Green arrows are the right moves, and blue ones the likeliest. The redder a square, the likelier a move to it.");
        page.frames("Show the moves of", &names);
        for (number, misses) in self.examples.misses.iter().enumerate() {
            for miss in misses {
                let share = miss.marks[number]
                    .right_share
                    .map(|share| format!("{:.2}% on the right moves", 100.0 * share));
                draw(page, miss, Some(number), share.into_iter().collect());
            }
        }
        if !self.examples.disagreements.is_empty() {
            page.heading("Where they disagree");
        }
        for example in &self.examples.disagreements {
            let choices =
                names
                    .iter()
                    .zip(&example.policies)
                    .zip(&example.marks)
                    .map(|((name, policy), mark)| {
                        let choice = policy
                            .first()
                            .map(|&(uci, _)| move_name(&example.question.position, uci));
                        format!(
                            "{} {name}: {}",
                            if mark.is_hit() { '✓' } else { '✗' },
                            choice.as_deref().unwrap_or("no move")
                        )
                    });
            draw(page, example, None, choices.collect());
        }
    }

    fn draw_calibration(&self, page: &mut Page) {
        let Some(best) = self.ranking().first().map(|&number| &self.results[number]) else {
            return;
        };
        let mut table = |header: [&str; 3], bins: &[Bin], show: fn(Option<f64>) -> String| {
            let rows = bins.iter().map(|bin| {
                vec![
                    show(Some(bin.predicted)),
                    show(Some(bin.observed)),
                    count(bin.positions),
                ]
            });
            if !bins.is_empty() {
                page.heading(&format!("Calibration of {}: {}", best.model, header[0]));
                page.table(
                    &[header.map(str::to_owned).to_vec()]
                        .into_iter()
                        .chain(rows)
                        .collect::<Vec<_>>(),
                );
            }
        };
        table(
            ["its move's probability", "right", "positions"],
            &best.policy_calibration,
            percent,
        );
        if best.scores.value_calibration_error.is_some() {
            table(
                ["its value", "true value", "positions"],
                &best.value_calibration,
                decimal,
            );
        }
    }
}

fn draw(page: &mut Page, example: &Example, only_in: Option<usize>, mut notes: Vec<String>) {
    /// A position with only moves to avoid has dozens of right ones.
    const MAX_RIGHT: usize = 4;
    let position = &example.question.position;
    let right = &example.question.right.named;
    let shown = &right[..right.len().min(MAX_RIGHT)];
    let mut names: Vec<_> = shown.iter().map(|&uci| move_name(position, uci)).collect();
    names.extend((right.len() > shown.len()).then(|| "others".to_owned()));
    notes.extend(example.question.game_name.clone());
    notes.push(example.question.fen.to_string());
    let mut diagram = Diagram::new(position, &example.policies);
    diagram.right = shown;
    diagram.notes = notes;
    diagram.only_in = only_in;
    let verb = if example.question.is_only_played {
        "played"
    } else {
        "should play"
    };
    page.diagram(
        &format!(
            "{} {verb} {}",
            position.turn().fold_wb("White", "Black"),
            names.join(" or ")
        ),
        &diagram,
    );
}
