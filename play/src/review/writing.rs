//! A review as text, as a page, and as annotated PGN.

use chessmarro_data::page::{Aside, Page, Replay, Step, count};
use shakmaty::uci::UciMove;

use super::decision::{Decision, Label, Standing};
use super::report::{Marks, Report, Reviewed};
use crate::coach::Bearing;
use crate::game::uci_moves;
use crate::pgn::{Annotation, numbered};

/// The tags that the PGN writer makes itself.
const OWN_TAGS: [&str; 5] = ["Result", "FEN", "SetUp", "Annotator", "PlyCount"];

fn accuracy(marks: &Marks) -> String {
    marks
        .accuracy
        .map_or("-".to_owned(), |accuracy| format!("{accuracy:.0}%"))
}

impl Decision {
    /// Its grade and the coach's words, unless there is nothing to say.
    fn comment(&self) -> String {
        let verdict = (self.label >= Label::Inaccuracy).then(|| {
            let (first, rest) = self.label.name().split_at(1);
            format!(
                "{}{rest}: it loses {:.0} points of win probability.",
                first.to_uppercase(),
                (100.0 * self.lost).floor()
            )
        });
        let remarks = self.remarks.iter().map(|remark| remark.sentence.text.clone());
        verdict.into_iter().chain(remarks).collect::<Vec<_>>().join(" ")
    }

    fn marked(&self) -> String {
        format!("{}{}", self.name, self.label.mark())
    }
}

impl Standing {
    fn text(&self) -> String {
        let mate = self
            .mate
            .filter(|&moves| moves != 0)
            .map(|moves| format!(" (mate in {})", moves.abs()));
        let mut text = format!(
            "White's chance: {:.0}%{}.",
            100.0 * self.chance,
            mate.unwrap_or_default()
        );
        if let Some([score, low, high]) = self.expected() {
            text += &format!(" In rollouts White scores {score:.2} ({low:.2} to {high:.2}).");
        }
        let unfinished = self
            .rollouts
            .map(|outlook| outlook.tally.unfinished)
            .filter(|&count| count > 0);
        text.extend(unfinished.map(|count| format!(" Unfinished and left out: {count}.")));
        text
    }

    fn expected(&self) -> Option<[f64; 3]> {
        let (score, [low, high]) = self.rollouts?.score.zip(self.rollouts?.band)?;
        Some([score, low, high])
    }
}

impl Reviewed {
    fn title(&self) -> String {
        format!("{} – {}, {}", self.white.name, self.black.name, self.result)
    }

    /// What holds for the whole game, a line for each thing.
    fn summary(&self) -> Vec<String> {
        let side = |marks: &Marks| {
            let Marks {
                name,
                inaccuracies,
                mistakes,
                blunders,
                ..
            } = marks;
            format!(
                "{name}: accuracy {}; inaccuracies {inaccuracies}, mistakes {mistakes}, blunders {blunders}",
                accuracy(marks)
            )
        };
        let mut lines: Vec<_> = self.opening.map(str::to_owned).into_iter().collect();
        lines.extend([side(&self.white), side(&self.black)]);
        lines.extend(self.stopped.as_ref().map(|stop| stop.text.clone()));
        if let (played @ 1.., unfinished) = self.rollouts() {
            lines.push(format!(
                "Rollouts: {}, of which {} were unfinished and left out.",
                count(played),
                count(unfinished)
            ));
        }
        lines.extend(
            (!self.decisive.is_empty())
                .then(|| "The most decisive moves, by their player's expected score:".to_owned()),
        );
        lines.extend(self.decisive.iter().filter_map(|&ply| {
            let decision = &self.moves[ply - 1];
            let impact = self.moves[ply - 1].impact?;
            let noise = if impact.within_noise {
                " (within the noise)"
            } else {
                ""
            };
            Some(format!("  {} {:+.2}{noise}", decision.marked(), impact.change))
        }));
        lines
    }

    /// The lines that go with a move: whether each is in its place or follows it, and its moves.
    fn asides(decision: &Decision) -> impl Iterator<Item = (bool, &[UciMove])> {
        let of = |bearing| {
            decision
                .remarks
                .iter()
                .find(|own| own.bearing == bearing)
                .map(|own| &own.line[..])
        };
        let better = Some(&decision.better[..]).filter(|line| !line.is_empty());
        let instead = [of(Bearing::Missed), of(Bearing::Found), better]
            .into_iter()
            .flatten()
            .max_by_key(|line| line.len());
        instead
            .map(|line| (true, line))
            .into_iter()
            .chain(of(Bearing::Allowed).map(|line| (false, line)))
    }

    fn replay(&self, number: usize) -> Replay {
        let step = |standing: &Standing| {
            let mut step = Step::default();
            step.chance = standing.chance;
            step.expected = standing.expected();
            step.text = standing.text();
            step
        };
        let of_move = |decision: &Decision| {
            let mut step = step(&decision.after);
            step.mark = decision.label.mark();
            step.label = decision.label.name();
            let grade = if decision.label < Label::Inaccuracy {
                format!("({}) ", step.label)
            } else {
                String::new()
            };
            step.text = format!(
                "{} {grade}{}\n{}",
                decision.marked(),
                decision.comment(),
                step.text
            );
            step.impact = decision.impact.map(|impact| (impact.change, impact.within_noise));
            for (is_instead, line) in Reviewed::asides(decision) {
                let from = decision.ply - usize::from(is_instead);
                let onward = self.game.until(from).with_uci(line);
                let position = self.game.until(from).position().clone();
                let moves = &onward.moves()[from..];
                let kind = if is_instead && line[0] != decision.played {
                    "Better"
                } else {
                    "Then"
                };
                step.asides.push(Aside::new(
                    format!("{kind}: {}", numbered(&position, moves).join(" ")),
                    from,
                    &position,
                    line,
                ));
            }
            step
        };
        let steps = [step(&self.start)]
            .into_iter()
            .chain(self.moves.iter().map(of_move))
            .collect();
        let title = format!("{number}. {}", self.title());
        let start = self.game.start().clone();
        Replay::new(
            title,
            self.summary().join("\n"),
            start,
            uci_moves(self.game.moves()),
        )
        .with_steps(steps)
    }

    fn to_pgn(&self, judge: &str) -> String {
        let annotation = |decision: &Decision| {
            let evaluation = match (decision.after.mate, decision.after.centipawns) {
                (Some(0), _) | (None, None) => None,
                (Some(moves), _) => Some(format!("#{moves}")),
                (None, Some(centipawns)) => Some(format!("{:.2}", f64::from(centipawns) / 100.0)),
            };
            let is_told = |&(is_instead, _): &(bool, _)| !is_instead || !decision.comment().is_empty();
            let variation = |(is_instead, line): (bool, &[UciMove])| {
                let onward = self
                    .game
                    .until(decision.ply - usize::from(is_instead))
                    .with_uci(line);
                onward.moves()[decision.ply - 1..].to_vec()
            };
            let own = &self.written.comments[decision.ply - 1];
            Annotation {
                glyph: decision.label.glyph(),
                evaluation,
                comment: format!("{} {}", without_commands(own), decision.comment())
                    .trim()
                    .to_owned(),
                variations: Reviewed::asides(decision)
                    .filter(is_told)
                    .map(variation)
                    .collect(),
            }
        };
        let is_kept = |name: &str| !OWN_TAGS.iter().any(|own| own.eq_ignore_ascii_case(name));
        let mut tags: Vec<_> = self
            .written
            .tags
            .iter()
            .map(|(name, value)| (&name[..], &value[..]))
            .collect();
        tags.retain(|(name, _)| is_kept(name));
        let annotator = format!("Chessmarro, {judge}");
        tags.push(("Annotator", &annotator));
        tags.extend(
            self.opening
                .filter(|_| self.written.tag("Opening").is_empty())
                .map(|name| ("Opening", name)),
        );
        let annotations: Vec<_> = self.moves.iter().map(annotation).collect();
        let result = ["0-1", "1/2-1/2", "1-0"]
            .iter()
            .position(|own| *own == self.result)
            .map(|place| place as i8 - 1);
        let closing: Vec<_> = self
            .summary()
            .iter()
            .map(|line| line.trim().trim_end_matches(['.', ':']).to_owned())
            .collect();
        self.game
            .to_annotated_pgn(&tags, &annotations, &closing.join(". "), result)
    }
}

/// A comment's words, without its `[%clk …]` and the like.
fn without_commands(comment: &str) -> String {
    let mut parts = comment.split("[%");
    let first = parts.next().unwrap_or_default();
    parts.fold(first.to_owned(), |text, part| {
        text + part.split_once(']').map_or(part, |(_, rest)| rest)
    })
}

impl Report {
    fn players_table(&self) -> Vec<Vec<String>> {
        let header = [
            "player",
            "games",
            "points",
            "accuracy",
            "inaccuracies",
            "mistakes",
            "blunders",
        ];
        let row = |marks: &Marks| {
            let counts = [marks.inaccuracies, marks.mistakes, marks.blunders].map(|count| count.to_string());
            let first = [
                marks.name.clone(),
                marks.games.to_string(),
                marks.points.to_string(),
                accuracy(marks),
            ];
            first.into_iter().chain(counts).collect()
        };
        [header.map(str::to_owned).to_vec()]
            .into_iter()
            .chain(self.players.iter().map(row))
            .collect()
    }

    /// One game's bad moves, or the table of several games' players.
    pub fn to_text(&self) -> String {
        let lines: Vec<_> = match &self.games[..] {
            [game] => {
                let told = game.moves.iter().filter(|own| own.label >= Label::Inaccuracy);
                let told = told.map(|own| {
                    format!(
                        "{} {}\n    Better: {}",
                        own.marked(),
                        own.comment(),
                        own.better_text
                    )
                });
                [game.title()]
                    .into_iter()
                    .chain(told)
                    .chain(game.summary())
                    .collect()
            }
            _ => {
                let rows = self.players_table();
                let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
                let line = |row: &Vec<String>| {
                    let cells = row
                        .iter()
                        .zip(&rows[0])
                        .skip(1)
                        .map(|(cell, head)| format!("  {cell:>0$}", head.len()));
                    format!("{:width$}{}", row[0], cells.collect::<String>())
                };
                rows.iter().map(line).collect()
            }
        };
        lines.join("\n")
    }

    /// A page that needs no other file, on which the arrow keys, j and k replay the games.
    pub fn to_html(&self) -> String {
        let mut page = Page::with_replay("Game review");
        page.paragraph(&format!(
            "Judged by {}. Step with the arrow keys, or with j and k.",
            self.judge
        ));
        page.games(
            &self
                .games
                .iter()
                .zip(1..)
                .map(|(game, number)| game.replay(number))
                .collect::<Vec<_>>(),
        );
        if self.games.len() > 1 {
            page.heading("Players");
            page.table(&self.players_table());
        }
        page.finish()
    }

    /// The games with marks, evaluations, the coach's words and the better lines.
    pub fn to_pgn(&self) -> String {
        self.games.iter().map(|game| game.to_pgn(&self.judge)).collect()
    }
}
