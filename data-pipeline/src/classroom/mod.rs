//! A classroom's scenarios and answers, as plain text that diffs and merges.
//!
//! Each scenario is a file, `scenarios/ID.jsonl`. Its first line is the position, and then each
//! student's answer has a line, in the order of their nicknames.

mod import;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use import::{Entry, MOST_ENTRIES, entries_in};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakmaty::Chess;
use shakmaty::uci::UciMove;
use xxhash_rust::xxh3::xxh3_64;

use crate::atomic::{AtomicFile, IfExists};
use crate::error::{AtPath, Error, Result};
use crate::input::is_clutter;
use crate::{FenText, Row, parse_fen, parse_move, read_text};

/// The newest classroom format that this build reads, and the one it writes.
pub const FORMAT_VERSION: u64 = 1;
const MARK: &str = "classroom.json";
const SCENARIOS: &str = "scenarios";
const LONGEST_FILE: u64 = 16 << 20;

/// A position for a class to solve.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// The position.
    pub position: Chess,
    /// What is said of it.
    pub about: About,
    /// By nickname.
    pub answers: BTreeMap<String, Answer>,
}

/// What is said of a scenario. Any of it may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct About {
    /// Its name.
    pub title: String,
    /// Words with no spaces in them.
    pub themes: Vec<String>,
    /// Who added it.
    pub author: String,
    /// A hint or a question.
    pub comment: String,
}

/// A student's move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// It is legal.
    pub played: UciMove,
    /// Why.
    pub comment: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AnswerLine {
    author: String,
    #[serde(rename = "move")]
    played: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    comment: String,
}

impl Scenario {
    /// One with no answers yet.
    pub fn new(position: Chess, about: About) -> Self {
        Scenario {
            position,
            about,
            answers: BTreeMap::new(),
        }
    }

    /// The name to store it under. It is the position's, so two classrooms that merge agree on it.
    pub fn usual_id(&self) -> String {
        format!(
            "{:012x}",
            xxh3_64(FenText::of(&self.position).position_key().as_bytes()) >> 16
        )
    }

    /// The moves proposed and by how many, the most popular first.
    pub fn proposals(&self) -> Vec<(UciMove, u32)> {
        let mut proposals = Vec::new();
        for answer in self.answers.values() {
            match proposals.iter_mut().find(|(played, _)| *played == answer.played) {
                Some((_, votes)) => *votes += 1,
                None => proposals.push((answer.played, 1)),
            }
        }
        proposals.sort_by_cached_key(|&(played, votes)| (std::cmp::Reverse(votes), played.to_string()));
        proposals
    }

    /// The position, with the proposals as a soft target. No nickname goes into a dataset.
    pub fn row(&self) -> Row {
        let mut row = Row::of(&self.position);
        if !self.answers.is_empty() {
            row.set_policy(
                self.proposals()
                    .into_iter()
                    .map(|(played, votes)| (played, votes as f32))
                    .collect(),
            );
        }
        if !self.about.themes.is_empty() {
            row.details_mut().themes = Some(self.about.themes.join(" "));
        }
        row
    }

    fn to_text(&self) -> String {
        let About {
            title,
            themes,
            author,
            comment,
        } = &self.about;
        let fen = FenText::of(&self.position).to_string();
        let first =
            json!({ "fen": fen, "title": title, "themes": themes, "author": author, "comment": comment });
        let answers = self.answers.iter().map(|(author, answer)| {
            json!(AnswerLine {
                author: author.clone(),
                played: answer.played.to_string(),
                comment: answer.comment.clone()
            })
        });
        [first]
            .into_iter()
            .chain(answers)
            .map(|line| format!("{line}\n"))
            .collect()
    }

    /// A merge may leave a line twice, or in another order. The first description and the last answer count.
    fn from_text(text: &str) -> Result<Self, String> {
        let at = |number: usize, problem: &dyn std::fmt::Display| {
            format!("line {number}: {problem}; correct or delete that line")
        };
        let mut scenario = None::<Scenario>;
        let mut answers = Vec::new();
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let mut fields: serde_json::Map<_, _> =
                serde_json::from_str(line).map_err(|error| at(number, &error))?;
            let Some(fen) = fields.remove("fen") else {
                answers.push((
                    number,
                    AnswerLine::deserialize(fields).map_err(|error| at(number, &error))?,
                ));
                continue;
            };
            let position = parse_fen(fen.as_str().unwrap_or_default()).map_err(|fault| at(number, &fault))?;
            let about = About::deserialize(fields).map_err(|error| at(number, &error))?;
            if scenario
                .get_or_insert(Scenario::new(position.clone(), about))
                .position
                != position
            {
                return Err(at(number, &"a file holds one position"));
            }
        }
        let mut scenario = scenario.ok_or("no line has a \"fen\"")?;
        for (
            number,
            AnswerLine {
                author,
                played,
                comment,
            },
        ) in answers
        {
            let played = parse_move(&played, &scenario.position, None).map_err(|fault| at(number, &fault))?;
            scenario.answers.insert(author, Answer { played, comment });
        }
        Ok(scenario)
    }
}

/// A classroom's folder.
#[derive(Clone, Debug)]
pub struct Classroom(PathBuf);

impl Classroom {
    /// Whether this folder is one.
    pub fn is_at(folder: &Path) -> bool {
        folder.join(MARK).is_file()
    }

    /// # Errors
    /// When it is none, or is from a newer version.
    pub fn open(folder: &Path) -> Result<Self> {
        let mark = folder.join(MARK);
        let version = serde_json::from_str::<Value>(&read_text(&mark, 1 << 16).at(&mark)?)
            .ok()
            .and_then(|mark| mark["version"].as_u64());
        match version {
            Some(..=FORMAT_VERSION) => Ok(Classroom(folder.to_owned())),
            Some(version) => Err(Error::input(
                folder.display(),
                format!("it has classroom format {version}, from a newer Chessmarro; upgrade to read it"),
            )),
            None => Err(Error::input(
                mark.display(),
                format!("it should hold {{\"version\":{FORMAT_VERSION}}}"),
            )),
        }
    }

    /// Opens one, or makes the folder into one.
    pub fn create(folder: &Path) -> Result<Self> {
        if !Classroom::is_at(folder) {
            let merging = folder.join(SCENARIOS).join(".gitattributes");
            // Two branches that each add an answer then merge by themselves.
            if !merging.exists() {
                AtomicFile::write(&merging, b"*.jsonl merge=union\n", IfExists::Refuse)?;
            }
            AtomicFile::write(
                &folder.join(MARK),
                format!("{{\"version\":{FORMAT_VERSION}}}\n").as_bytes(),
                IfExists::Refuse,
            )?;
        }
        Classroom::open(folder)
    }

    fn path_of(&self, id: &str) -> PathBuf {
        self.0.join(SCENARIOS).join(format!("{id}.jsonl"))
    }

    /// Every scenario, by its id.
    ///
    /// # Errors
    /// When a file is broken. The message names the line.
    pub fn read_all(&self) -> Result<BTreeMap<String, Scenario>> {
        let folder = self.0.join(SCENARIOS);
        let files = folder
            .is_dir()
            .then(|| {
                folder
                    .read_dir()
                    .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
            })
            .transpose()
            .at(&folder)?;
        let names = files
            .into_iter()
            .flatten()
            .map(|file| file.file_name().to_string_lossy().into_owned());
        let ids = names
            .filter(|name| !is_clutter(name))
            .filter_map(|name| name.strip_suffix(".jsonl").map(str::to_owned));
        ids.map(|id| self.read(&id).map(|scenario| (id, scenario)))
            .collect()
    }

    /// One scenario. `id` becomes a file's name, so it must come from [`Self::read_all`] or [`Scenario::usual_id`].
    pub fn read(&self, id: &str) -> Result<Scenario> {
        let path = self.path_of(id);
        Scenario::from_text(&read_text(&path, LONGEST_FILE).at(&path)?)
            .map_err(|problem| Error::input(path.display(), problem))
    }

    /// Whether a scenario of this id is stored.
    pub fn has(&self, id: &str) -> bool {
        self.path_of(id).exists()
    }

    /// When it returns, the scenario is on the disk.
    pub fn write(&self, id: &str, scenario: &Scenario) -> Result<()> {
        AtomicFile::write(
            &self.path_of(id),
            scenario.to_text().as_bytes(),
            IfExists::Replace,
        )
    }

    /// Deletes a scenario with its answers.
    pub fn remove(&self, id: &str) -> Result<()> {
        std::fs::remove_file(self.path_of(id)).at(&self.path_of(id))
    }
}
