//! All of a class's scenarios and answers as one file, in and out.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::{FenText, WrittenGame};
use chessmarro_data::classroom::{About, Entry, MAX_SCENARIOS, Scenario, visit_entries};
use chessmarro_data::output::spreadsheet;
use chessmarro_play::Game;
use serde::Serialize;
use serde_json::Value;
use shakmaty::Position;
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use crate::problem::{Code, Problem, Result};
use crate::scenarios::{Scenarios, add_answer, checked_scenario};

const CSV_HEADER: [&str; 6] = ["fen", "move", "author", "themes", "title", "comment"];
/// Without it, Excel reads accents wrongly.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const MAX_FAULTS_LISTED: usize = 20;

#[derive(Default, Serialize, ToSchema)]
pub struct Imported {
    /// Those that are new.
    scenarios: usize,
    answers: usize,
    /// What was left out, and why.
    faults: Vec<String>,
    #[serde(skip)]
    unlisted_faults: usize,
}

/// An answer with no author is `importer`'s.
pub fn import(scenarios: &Scenarios, file: &Path, importer: &str) -> Result<Imported> {
    let mut imported = Imported::default();
    let unread = visit_entries(file, &mut |entries| imported.add(scenarios, entries, importer))
        .map_err(|error| Problem::new(Code::BadFile, error))?;
    imported.faults.splice(..0, unread);
    let unlisted = imported.unlisted_faults;
    imported
        .faults
        .extend((unlisted > 0).then(|| format!("and {unlisted} more")));
    Ok(imported)
}

impl Imported {
    /// It breaks at a new scenario that the classroom has no room for.
    fn add(&mut self, scenarios: &Scenarios, entries: Vec<Entry>, importer: &str) -> ControlFlow<()> {
        // Grouped first, so that each scenario's file is written once.
        let mut by_id = BTreeMap::new();
        for entry in entries {
            let fen = FenText::of(&entry.position);
            if let Err(problem) = group(&mut by_id, entry, importer) {
                self.note_fault(fen, &problem);
            }
        }
        let mut flow = ControlFlow::Continue(());
        for (id, scenario) in by_id {
            let fen = FenText::of(&scenario.position);
            let answers = scenario.answers.len();
            match scenarios.add(scenario) {
                Ok((_, is_new)) => {
                    self.scenarios += usize::from(is_new);
                    self.answers += answers;
                }
                Err(_) if scenarios.view(|all| all.len() >= MAX_SCENARIOS && !all.contains_key(&id)) => {
                    flow = ControlFlow::Break(())
                }
                Err(problem) => self.note_fault(fen, &problem),
            }
        }
        let full = || {
            format!(
                "the classroom is full, with {MAX_SCENARIOS} scenarios, so the rest of the file was not read"
            )
        };
        self.faults.extend(flow.is_break().then(full));
        flow
    }

    fn note_fault(&mut self, fen: FenText, problem: &Problem) {
        if self.faults.len() < MAX_FAULTS_LISTED {
            self.faults.push(format!("{fen}: {problem}"));
        } else {
            self.unlisted_faults += 1;
        }
    }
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
