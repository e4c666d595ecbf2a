//! A review in words.

use chessmarro_engine::review::{Decision, Label, PlayerSummary, PositionScore, ReviewedGame};
use chessmarro_html::count;

use super::report::ReviewReport;

fn accuracy(player: &PlayerSummary) -> String {
    player
        .accuracy
        .map_or("-".to_owned(), |accuracy| format!("{accuracy:.0}%"))
}

/// Its grade and the coach's words, unless there is nothing to say.
pub(super) fn comment(decision: &Decision) -> String {
    let verdict = (decision.label >= Label::Inaccuracy).then(|| {
        let (first, rest) = decision.label.name().split_at(1);
        format!(
            "{}{rest}: it loses {:.0} points of win probability.",
            first.to_uppercase(),
            (100.0 * decision.lost).floor()
        )
    });
    let remarks = decision.remarks.iter().map(|remark| remark.sentence.text.clone());
    let is_unexplained = decision.remarks.is_empty() && !decision.refutation.is_empty();
    let answer = is_unexplained.then(|| format!("The best reply is {}.", decision.refutation_text));
    verdict
        .into_iter()
        .chain(remarks)
        .chain(answer)
        .collect::<Vec<_>>()
        .join(" ")
}

pub(super) fn marked(decision: &Decision) -> String {
    format!("{}{}", decision.name, decision.label.mark())
}

pub(super) fn standing_text(standing: &PositionScore) -> String {
    let mate = standing
        .mate
        .filter(|&moves| moves != 0)
        .map(|moves| format!(" (mate in {})", moves.abs()));
    let mut text = format!(
        "White's chance: {:.0}%{}.",
        100.0 * standing.chance,
        mate.unwrap_or_default()
    );
    if let Some([score, low, high]) = expected(standing) {
        text += &format!(" In rollouts White scores {score:.2} ({low:.2} to {high:.2}).");
    }
    let unfinished = standing
        .rollouts
        .map(|score| score.tally.unfinished)
        .filter(|&count| count > 0);
    text.extend(unfinished.map(|count| format!(" Unfinished and left out: {count}.")));
    text
}

pub(super) fn expected(standing: &PositionScore) -> Option<[f64; 3]> {
    let (score, [low, high]) = standing.rollouts?.score.zip(standing.rollouts?.band)?;
    Some([score, low, high])
}

pub(super) fn title(game: &ReviewedGame) -> String {
    format!("{} – {}, {}", game.white.name, game.black.name, game.result)
}

/// What holds for the whole game, a line for each thing.
pub(super) fn summary(game: &ReviewedGame) -> Vec<String> {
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
    let mut lines: Vec<_> = game.opening.map(str::to_owned).into_iter().collect();
    lines.extend([side(&game.white), side(&game.black)]);
    lines.extend(game.stopped.as_ref().map(|stop| stop.text.clone()));
    if let (played @ 1.., unfinished) = game.rollouts() {
        lines.push(format!(
            "Rollouts: {}. Unfinished and left out: {}.",
            count(played),
            count(unfinished)
        ));
        lines.push(if game.decisive.is_empty() {
            "No move stands out from the rollouts' noise; more rollouts would show smaller changes."
                .to_owned()
        } else {
            "The most decisive moves, by their player's expected score:".to_owned()
        });
    }
    lines.extend(game.decisive.iter().filter_map(|&ply| {
        let decision = &game.moves[ply - 1];
        Some(format!("  {} {:+.2}", marked(decision), decision.impact?.change))
    }));
    lines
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
                let told = game
                    .moves
                    .iter()
                    .filter(|decision| decision.label >= Label::Inaccuracy);
                let told = told.map(|decision| {
                    format!(
                        "{} {}\n    Better: {}",
                        marked(decision),
                        comment(decision),
                        decision.better_text
                    )
                });
                [title(game)]
                    .into_iter()
                    .chain(told)
                    .chain(summary(game))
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
