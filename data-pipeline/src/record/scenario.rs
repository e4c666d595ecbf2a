//! A classroom's scenario and its text. The first line is the position, and then each student's answer
//! has a line, in the order of their nicknames.

use std::collections::BTreeMap;

use chessmarro_chess::{Fault, FenText, parse_fen, parse_move};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shakmaty::Chess;
use shakmaty::uci::UciMove;
use xxhash_rust::xxh3::xxh3_64;

use super::row::Row;

/// A position for a class to solve.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub position: Chess,
    pub about: About,
    /// By nickname.
    pub answers: BTreeMap<String, Answer>,
}

/// What is said of a scenario. Any of it may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct About {
    pub title: String,
    /// Words with no spaces in them.
    pub themes: Vec<String>,
    /// Who added it.
    pub author: String,
    /// A hint or a question.
    pub comment: String,
}

impl About {
    /// The themes in a text that separates them by spaces, commas or semicolons.
    pub(crate) fn split_themes(text: &str) -> impl Iterator<Item = &str> {
        text.split([' ', ',', ';']).filter(|theme| !theme.is_empty())
    }

    /// The themes that someone has typed. `back rank, mate` is two. Only Lichess's, such as `mateIn2 short`, are
    /// separated by spaces.
    pub fn typed_themes(text: &str) -> Vec<String> {
        let has_inner_capital = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        if text.as_bytes().windows(2).any(has_inner_capital) && !text.contains([',', ';']) {
            return About::split_themes(text).map(str::to_owned).collect();
        }
        let themes = text
            .split([',', ';'])
            .map(|theme| theme.split_whitespace().collect::<Vec<_>>().join("-"));
        themes.filter(|theme| !theme.is_empty()).collect()
    }
}

/// A student's move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// It is legal.
    pub played: UciMove,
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

    pub fn to_text(&self) -> String {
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
    pub(crate) fn from_text(text: &str) -> Result<Self, ScenarioError> {
        let mut scenario = None;
        let mut answers = Vec::new();
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            match parse_line(line).map_err(|problem| problem.at(number))? {
                Line::Answer(answer) => answers.push((number, answer)),
                Line::Position(position, about) => {
                    let first = scenario.get_or_insert_with(|| Scenario::new(position.clone(), about));
                    if first.position != position {
                        return Err(LineProblem::SecondPosition.at(number));
                    }
                }
            }
        }
        let mut scenario = scenario.ok_or(ScenarioError::NoPosition)?;
        for (number, line) in answers {
            let played = parse_move(&line.played, &scenario.position, None)
                .map_err(|fault| LineProblem::Chess(fault).at(number))?;
            let comment = line.comment;
            scenario.answers.insert(line.author, Answer { played, comment });
        }
        Ok(scenario)
    }
}

enum Line {
    Position(Chess, About),
    Answer(AnswerLine),
}

fn parse_line(line: &str) -> Result<Line, LineProblem> {
    let mut fields: serde_json::Map<_, _> = serde_json::from_str(line)?;
    let Some(fen) = fields.remove("fen") else {
        return Ok(Line::Answer(AnswerLine::deserialize(fields)?));
    };
    let position = parse_fen(fen.as_str().unwrap_or_default())?;
    Ok(Line::Position(position, About::deserialize(fields)?))
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ScenarioError {
    #[error("line {number}: {problem}; correct or delete that line")]
    Line { number: usize, problem: LineProblem },
    #[error("no line has a \"fen\"")]
    NoPosition,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LineProblem {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Chess(#[from] Fault),
    #[error("a file holds one position")]
    SecondPosition,
}

impl LineProblem {
    fn at(self, number: usize) -> ScenarioError {
        ScenarioError::Line {
            number,
            problem: self,
        }
    }
}
