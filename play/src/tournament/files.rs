//! What a tournament leaves in its folder.

use std::path::Path;

use chessmarro_chess::game::uci_moves;
use chessmarro_chess::pgn_writer::result_text;
use chessmarro_chess::plural;
use chessmarro_io::{AtomicFile, IfExists};

use chessmarro_data::output::spreadsheet;
use chessmarro_engine::TimeControl;
use chessmarro_html::Page;
use serde_json::Value;

use super::record::Record;
use super::standings::Standings;
use crate::error::Result;

pub(super) const JOURNAL: &str = "games.jsonl";
/// These are made from the journal.
pub(super) const RESULTS: [&str; 4] = ["games.pgn", "crosstable.csv", "standings.json", "report.html"];
/// More would make the page slow to open. The PGN has all.
const MAX_GAMES_SHOWN: usize = 2_000;

/// All its files, with the journal last.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    RESULTS.into_iter().chain([JOURNAL])
}

/// `terms` is what the players could spend, in words.
pub(super) fn write(
    folder: &Path,
    names: &[String],
    terms: &str,
    clock: Option<TimeControl>,
    records: &[Record],
    standings: &Standings,
) -> Result<()> {
    let mut pgn = String::new();
    let mut page = Page::with_replay("Tournament");
    page.paragraph(&format!("{}; {terms}.", plural(records.len(), "game")));
    page.table(&standings.table().0);
    for remark in standings.remarks(names) {
        page.paragraph(&remark);
    }
    page.heading("Crosstable");
    page.table(&standings.crosstable().0);
    page.heading(if records.len() > MAX_GAMES_SHOWN {
        "The first games"
    } else {
        "Games"
    });
    let clock = clock.map_or("-".to_owned(), |clock| clock.to_string());
    let mut shown = Vec::new();
    for record in records {
        let game = record.game()?;
        let round = (record.pairing.round + 1).to_string();
        let white = names[record.pairing.white].as_str();
        let black = names[record.pairing.black].as_str();
        let tags = [
            ("Event", "Chessmarro tournament"),
            ("Date", &record.date),
            ("Round", &round),
            ("White", white),
            ("Black", black),
            ("Termination", record.reason.termination()),
            ("TimeControl", &clock),
        ];
        pgn += &game.to_pgn(&tags, &record.verdict(), Some(record.result));
        if shown.len() < MAX_GAMES_SHOWN {
            let title = format!("{round}. {white} – {black}, {}", result_text(Some(record.result)));
            let moves = uci_moves(game.moves());
            shown.push(chessmarro_html::Replay::new(
                title,
                record.verdict(),
                game.start().clone(),
                moves,
            ));
        }
    }
    page.games(&shown);
    let json = serde_json::to_vec_pretty(standings).expect("plain data");
    let contents = [
        pgn.into_bytes(),
        crosstable(standings),
        json,
        page.finish().into_bytes(),
    ];
    for (name, content) in RESULTS.into_iter().zip(contents) {
        AtomicFile::write(&folder.join(name), &content, IfExists::Replace)?;
    }
    Ok(())
}

/// Points alone, since a spreadsheet would take `3/4` for a date.
fn crosstable(standings: &Standings) -> Vec<u8> {
    let names = standings.standings.iter().map(|standing| standing.name.as_str());
    let header = ["player", "points", "games", "elo", "elo_error"]
        .into_iter()
        .chain(names)
        .map(Value::from);
    let rows = standings.standings.iter().map(|standing| {
        let totals = [
            standing.name.as_str().into(),
            standing.points.into(),
            standing.games.into(),
            (standing.elo.round() as i64).into(),
            (standing.elo_error.round() as i64).into(),
        ];
        totals
            .into_iter()
            .chain(
                standing
                    .against
                    .iter()
                    .map(|&(points, games)| Value::from((games > 0).then_some(points))),
            )
            .collect()
    });
    spreadsheet([header.collect()].into_iter().chain(rows))
}
