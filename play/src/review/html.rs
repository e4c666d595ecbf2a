//! A review as a page on which its games can be replayed.

use chessmarro_chess::game::uci_moves;
use chessmarro_chess::pgn_writer::numbered;
use chessmarro_engine::review::{Decision, Label, PositionScore, ReviewedGame};
use chessmarro_html::{Aside, Page, Replay, Step};
use shakmaty::{Chess, Move, Position};

use super::report::ReviewReport;
use super::text;

impl ReviewReport {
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
                .map(|(game, number)| replay(game, number))
                .collect::<Vec<_>>(),
        );
        if self.games.len() > 1 {
            page.heading("Players");
            page.table(&self.players_table());
        }
        page.finish()
    }
}

fn replay(game: &ReviewedGame, number: usize) -> Replay {
    let mut steps = vec![position_step(&game.start)];
    let mut position = game.game.start().clone();
    for (decision, &played) in game.moves.iter().zip(game.game.moves()) {
        let mut step = move_step(decision);
        if let Some(line) = decision.line_instead() {
            let heading = if line[0] == played { "Then" } else { "Better" };
            step.asides
                .push(aside(heading, decision.ply - 1, &position, line));
        }
        position.play_unchecked(played);
        if let Some(line) = decision.line_after() {
            step.asides.push(aside("Then", decision.ply, &position, line));
        }
        steps.push(step);
    }
    let title = format!("{number}. {}", text::title(game));
    let start = game.game.start().clone();
    Replay::new(
        title,
        text::summary(game).join("\n"),
        start,
        uci_moves(game.game.moves()),
    )
    .with_steps(steps)
}

fn position_step(score: &PositionScore) -> Step {
    Step {
        chance: score.chance,
        expected: text::expected(score),
        text: text::standing_text(score),
        ..Step::default()
    }
}

fn move_step(decision: &Decision) -> Step {
    let mut step = position_step(&decision.after);
    step.mark = decision.label.mark();
    step.label = decision.label.name();
    let grade = if decision.label < Label::Inaccuracy {
        format!("({}) ", step.label)
    } else {
        String::new()
    };
    step.text = format!(
        "{} {grade}{}\n{}",
        text::marked(decision),
        text::comment(decision),
        step.text
    );
    step.impact = decision.impact.map(|impact| (impact.change, impact.within_noise));
    step
}

/// A line from `position`, which the game reaches after `ply` moves.
fn aside(heading: &str, ply: usize, position: &Chess, line: &[Move]) -> Aside {
    let text = format!("{heading}: {}", numbered(position, line).join(" "));
    Aside::new(text, ply, position, &uci_moves(line))
}
