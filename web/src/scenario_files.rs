//! All of a class's scenarios and answers as one file, in and out.

use std::collections::BTreeMap;

use chessmarro_chess::{FenText, WrittenGame};
use chessmarro_data::classroom::{About, Entry, Scenario};
use chessmarro_data::output::spreadsheet;
use chessmarro_play::Game;
use serde::Serialize;
use serde_json::Value;
use shakmaty::Position;
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use crate::problem::Result;
use crate::scenarios::{Scenarios, add_answer, checked_scenario};

const CSV_HEADER: [&str; 6] = ["fen", "move", "author", "themes", "title", "comment"];
/// Without it, Excel reads accents wrongly.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default, Serialize, ToSchema)]
pub struct Imported {
    /// Those that are new.
    scenarios: usize,
    answers: usize,
    /// What was left out, and why.
    pub faults: Vec<String>,
}

/// An answer with no author is `importer`'s.
pub fn import(scenarios: &Scenarios, entries: Vec<Entry>, importer: &str) -> Imported {
    let mut imported = Imported::default();
    // Grouped first, so that each scenario's file is written once.
    let mut by_id = BTreeMap::new();
    for entry in entries {
        let fen = FenText::of(&entry.position);
        if let Err(problem) = group(&mut by_id, entry, importer) {
            imported.faults.push(format!("{fen}: {problem}"));
        }
    }
    for scenario in by_id.into_values() {
        let fen = FenText::of(&scenario.position);
        let answers = scenario.answers.len();
        match scenarios.add(scenario) {
            Ok((_, is_new)) => {
                imported.scenarios += usize::from(is_new);
                imported.answers += answers;
            }
            Err(problem) => imported.faults.push(format!("{fen}: {problem}")),
        }
    }
    imported
}

fn group(by_id: &mut BTreeMap<String, Scenario>, entry: Entry, importer: &str) -> Result<()> {
    let mut scenario = checked_scenario(entry.position, &entry.about)?;
    let id = scenario.usual_id();
    let Some(played) = entry.played else {
        by_id.entry(id).or_insert(scenario);
        return Ok(());
    };
    // Beside a move, the comment is the answer's and not the scenario's.
    let comment = std::mem::take(&mut scenario.about.comment);
    let author = match scenario.about.author.as_str() {
        "" => importer.to_owned(),
        author => author.to_owned(),
    };
    add_answer(by_id.entry(id).or_insert(scenario), &author, played, &comment)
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
            ("Themes", &themes),
        ];
        match self.played.and_then(|played| played.to_move(position).ok()) {
            Some(played) => {
                tags.push((position.turn().fold_wb("White", "Black"), self.author));
                game.play(played);
            }
            None => tags.extend([("Annotator", self.author), ("Comment", self.comment)]),
        }
        tags.retain(|(_, value)| !value.is_empty());
        let move_comment = if self.played.is_some() { self.comment } else { "" };
        game.to_pgn(&tags, move_comment, game.result())
    }
}

pub fn to_csv(scenarios: &Scenarios) -> Vec<u8> {
    let all = scenarios.view(Clone::clone);
    let header = CSV_HEADER.map(Value::from).to_vec();
    let rows = all.values().flat_map(entries_of).map(|entry| entry.to_row());
    let table = spreadsheet(std::iter::once(header).chain(rows));
    [BYTE_ORDER_MARK.as_bytes(), &table].concat()
}

pub fn to_pgn(scenarios: &Scenarios) -> String {
    let all = scenarios.view(Clone::clone);
    all.values()
        .flat_map(entries_of)
        .map(|entry| entry.to_pgn())
        .collect()
}
