//! All of a class's scenarios and answers as one file.

use chessmarro_chess::{FenText, WrittenGame};
use chessmarro_data::output::spreadsheet;
use chessmarro_data::scenarios::{About, EXPORT_HEADER, Scenario};
use chessmarro_play::Game;
use serde_json::Value;
use shakmaty::Position;
use shakmaty::uci::UciMove;

use crate::scenarios::Scenarios;

/// Without it, Excel reads accents wrongly.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn csv_file(rows: impl Iterator<Item = Vec<Value>>) -> Vec<u8> {
    [BYTE_ORDER_MARK.as_bytes(), &spreadsheet(rows)].concat()
}

/// One row or game of an export: a scenario itself, which has no move, or an answer to it.
struct ExportEntry<'a> {
    scenario: &'a Scenario,
    played: Option<UciMove>,
    author: &'a str,
    comment: &'a str,
}

fn entries_of(scenario: &Scenario) -> impl Iterator<Item = ExportEntry<'_>> {
    let itself = ExportEntry {
        scenario,
        played: None,
        author: &scenario.about.author,
        comment: &scenario.about.comment,
    };
    let answers = scenario.answers.iter().map(move |(author, answer)| ExportEntry {
        scenario,
        played: Some(answer.played),
        author,
        comment: &answer.comment,
    });
    std::iter::once(itself).chain(answers)
}

impl ExportEntry<'_> {
    fn to_row(&self) -> Vec<Value> {
        let About { title, themes, .. } = &self.scenario.about;
        let fen = FenText::of(&self.scenario.position).to_string();
        let played = self.played.map(|played| played.to_string()).unwrap_or_default();
        [&fen, &played, self.author, &themes.join(" "), title, self.comment]
            .map(Value::from)
            .to_vec()
    }

    fn to_pgn(&self) -> String {
        let Scenario { position, about, .. } = self.scenario;
        let mut game = Game::new(position.clone());
        let themes = about.themes.join(" ");
        let mut tags = vec![
            ("Event", about.title.as_str()),
            ("Site", WrittenGame::OUR_SITE),
            ("Title", &about.title),
            ("Themes", &themes),
            ("Annotator", self.author),
            ("Comment", self.comment),
        ];
        if let Some(played) = self.played.and_then(|played| played.to_move(position).ok()) {
            tags.push((position.turn().fold_wb("White", "Black"), self.author));
            game.play(played);
        }
        tags.retain(|(_, value)| !value.is_empty());
        let move_comment = if self.played.is_some() { self.comment } else { "" };
        game.to_pgn(&tags, move_comment, game.result())
    }
}

pub fn to_csv(scenarios: &Scenarios) -> Vec<u8> {
    let all = scenarios.view(Clone::clone);
    let header = EXPORT_HEADER.map(Value::from).to_vec();
    let rows = all.values().flat_map(entries_of).map(|entry| entry.to_row());
    csv_file(std::iter::once(header).chain(rows))
}

pub fn to_pgn(scenarios: &Scenarios) -> String {
    let all = scenarios.view(Clone::clone);
    all.values()
        .flat_map(entries_of)
        .map(|entry| entry.to_pgn())
        .collect()
}
