//! A review in words.

use chessmarro_engine::review::Label;
use chessmarro_html::count;

use super::decision::{Decision, PositionScore};
use super::report::{PlayerSummary, ReviewReport, ReviewedGame};

fn accuracy(player: &PlayerSummary) -> String {
    player
        .accuracy
        .map_or("-".to_owned(), |accuracy| format!("{accuracy:.0}%"))
}

impl Decision {
    /// Its grade and the coach's words, unless there is nothing to say.
    pub(super) fn comment(&self) -> String {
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

    pub(super) fn marked(&self) -> String {
        format!("{}{}", self.name, self.label.mark())
    }
}

impl PositionScore {
    pub(super) fn text(&self) -> String {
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
            .map(|score| score.tally.unfinished)
            .filter(|&count| count > 0);
        text.extend(unfinished.map(|count| format!(" Unfinished and left out: {count}.")));
        text
    }

    pub(super) fn expected(&self) -> Option<[f64; 3]> {
        let (score, [low, high]) = self.rollouts?.score.zip(self.rollouts?.band)?;
        Some([score, low, high])
    }
}

impl ReviewedGame {
    pub(super) fn title(&self) -> String {
        format!("{} – {}, {}", self.white.name, self.black.name, self.result)
    }

    /// What holds for the whole game, a line for each thing.
    pub(super) fn summary(&self) -> Vec<String> {
        let side = |player: &PlayerSummary| {
            let PlayerSummary {
                name,
                inaccuracies,
                mistakes,
                blunders,
                ..
            } = player;
            format!(
                "{name}: accuracy {}; inaccuracies {inaccuracies}, mistakes {mistakes}, blunders {blunders}",
                accuracy(player)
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
        if !self.decisive.is_empty() {
            lines.push("The most decisive moves, by their player's expected score:".to_owned());
        }
        lines.extend(self.decisive.iter().filter_map(|&ply| {
            let decision = &self.moves[ply - 1];
            let impact = decision.impact?;
            let noise = if impact.within_noise {
                " (within the noise)"
            } else {
                ""
            };
            Some(format!("  {} {:+.2}{noise}", decision.marked(), impact.change))
        }));
        lines
    }
}

impl ReviewReport {
    pub(super) fn players_table(&self) -> Vec<Vec<String>> {
        let header = [
            "player",
            "games",
            "points",
            "accuracy",
            "inaccuracies",
            "mistakes",
            "blunders",
        ];
        let row = |player: &PlayerSummary| {
            let counts =
                [player.inaccuracies, player.mistakes, player.blunders].map(|count| count.to_string());
            let first = [
                player.name.clone(),
                player.games.to_string(),
                player.points.to_string(),
                accuracy(player),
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
}
