//! Profiles as a page that needs no other file.

use chessmarro_chess::parse_fen;
use chessmarro_html::{Diagram, Page, move_name};
use shakmaty::uci::UciMove;

use super::findings::Mistake;
use super::findings::Split;
use super::report::{Breakdown, Loss, Profile, ProfileReport, Weakness};
use super::text::plain_name;

const MAX_ROWS: usize = 8;

impl ProfileReport {
    pub fn to_html(&self) -> String {
        let mut page = Page::new("Profile");
        page.paragraph(
            "A point is a whole game's worth of winning chances. \"Usual\" is what a player of the same rating loses \
             in the same positions. Ratings are on Lichess's scale, and an interval holds the rating nine times in ten.",
        );
        if self.players.len() > 1 {
            page.heading("All together");
            add_losses(&mut page, &self.class);
            add_weaknesses(&mut page, &self.class_work_on);
        }
        for profile in &self.players {
            add_profile(&mut page, profile);
        }
        page.finish()
    }
}

fn add_profile(page: &mut Page, profile: &Profile) {
    page.heading(&profile.name);
    page.paragraph(&profile.summary());
    let trend = profile.trend.iter().map(|period| {
        let [low, high] = period.plays_like_interval;
        vec![
            period.until_game.to_string(),
            format!("{} ({low} to {high})", period.plays_like),
        ]
    });
    add_table(page, &["the ten games up to game", "play like"], trend);
    // After one game each, these would only bury the players who have more.
    if profile.has_enough_games {
        add_losses(page, &profile.losses);
        add_weaknesses(page, &profile.work_on);
    }
}

fn add_table(page: &mut Page, header: &[&str], rows: impl Iterator<Item = Vec<String>>) {
    let header = header.iter().map(|&name| name.to_owned()).collect();
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    if rows.len() > 1 {
        page.table(&rows);
    }
}

fn add_losses(page: &mut Page, losses: &Breakdown) {
    for (split, list) in losses.lists() {
        let title = match split {
            Split::Phase => "phase",
            Split::Motif => "motif",
            Split::Opening => "opening",
            Split::TimeLeft => "time left",
        };
        let row = |loss: &Loss| {
            let points = [loss.lost, loss.usual].map(|points| format!("{points:.1}"));
            [[plain_name(split, &loss.name), loss.moves.to_string()], points].concat()
        };
        add_table(
            page,
            &[title, "moves", "points lost", "usual"],
            list.iter().take(MAX_ROWS).map(row),
        );
    }
}

fn add_weaknesses(page: &mut Page, weaknesses: &[Weakness]) {
    for weakness in weaknesses {
        page.paragraph(&format!("Work on {}.", weakness.sentence()));
        for mistake in &weakness.boards {
            add_board(page, mistake);
        }
    }
}

fn add_board(page: &mut Page, mistake: &Mistake) -> Option<()> {
    let position = parse_fen(&mistake.fen).ok()?;
    let played = mistake.played.parse().ok()?;
    let better: [UciMove; 1] = [mistake.better.as_ref()?.parse().ok()?];
    let mut diagram = Diagram::new(&position, &[]);
    diagram.right = &better;
    let [played, better] = [played, better[0]].map(|uci| move_name(&position, uci));
    let reason = mistake.reason.as_ref().map_or("", |reason| &reason.text);
    let caption = format!(
        "{}: {played} was played; {better} is better. {reason}",
        mistake.game
    );
    page.diagram(caption.trim_end(), &diagram);
    Some(())
}
