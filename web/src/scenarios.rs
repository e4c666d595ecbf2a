//! The class's scenarios: in memory to read, and on the disk before any change is acknowledged.

use std::collections::{BTreeMap, HashMap};

use chessmarro_chess::sentence;
use chessmarro_data::scenarios::{About, Answer, Scenario};
use parking_lot::Mutex;
use serde::Deserialize;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};
use utoipa::ToSchema;

use crate::classroom::Classroom;
use crate::extract::line_of;
use crate::limits;
use crate::names::{find_name, name_key};
use crate::problem::{Code, Problem, Result, at_most};

/// Whose answer stays, where two nicknames that are merged have answered differently.
#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    Nickname,
    To,
}

pub struct Scenarios {
    classroom: Classroom,
    all: Mutex<BTreeMap<String, Scenario>>,
    authors: Mutex<Authors>,
    /// Held while the disk is written, which readers then need not wait for.
    writing: Mutex<()>,
}

/// A scenario, once its position and its texts are checked.
pub fn checked_scenario(position: Chess, about: &About) -> Result<Scenario> {
    if position.legal_moves().is_empty() {
        return Err(Problem::new(
            Code::GameOver,
            sentence!("no_move", "there is no move to make in this position"),
        ));
    }
    let words = about.themes.iter().flat_map(|themes| About::typed_themes(themes));
    let mut themes = words
        .map(|theme| line_of("theme", &theme, limits::MAX_NAME_CHARS).map(|theme| theme.replace(' ', "-")))
        .collect::<Result<Vec<_>>>()?;
    themes.retain(|theme| !theme.is_empty());
    themes.sort();
    themes.dedup();
    at_most("themes", themes.len(), limits::MAX_THEMES)?;
    let about = About {
        title: line_of("title", &about.title, limits::MAX_TITLE_CHARS)?,
        themes,
        author: line_of("nickname", &about.author, limits::MAX_NAME_CHARS)?,
        comment: line_of("comment", &about.comment, limits::MAX_COMMENT_CHARS)?,
    };
    Ok(Scenario::new(position, about))
}

/// The spelling under which someone has answered.
pub fn answerer<'a>(scenario: &'a Scenario, nickname: &str) -> Option<&'a String> {
    find_name(nickname, scenario.answers.keys(), |known| (*known).clone())
}

/// With no `comment`, the author's earlier one stays.
pub fn add_answer(
    scenario: &mut Scenario,
    author: &str,
    played: UciMove,
    comment: Option<&str>,
) -> Result<()> {
    let earlier = scenario.answers.get(author);
    let others = scenario.answers.len() - usize::from(earlier.is_some());
    at_most("answers to a scenario", others + 1, limits::MAX_ANSWERS)?;
    let comment = match comment {
        Some(comment) => line_of("comment", comment, limits::MAX_COMMENT_CHARS)?,
        None => earlier.map(|answer| answer.comment.clone()).unwrap_or_default(),
    };
    scenario
        .answers
        .insert(author.to_owned(), Answer { played, comment });
    Ok(())
}

/// Gives an empty text another's words.
pub fn fill(text: &mut String, other: &str) {
    if text.is_empty() {
        other.clone_into(text);
    }
}

/// Whether keeping only one would lose something.
pub fn disagree(first: &Answer, second: &Answer) -> bool {
    let are_commented = !first.comment.is_empty() && !second.comment.is_empty();
    first.played != second.played || are_commented && first.comment != second.comment
}

/// By each name's key, its spellings and how often each is used.
#[derive(Default)]
struct Authors(HashMap<String, BTreeMap<String, isize>>);

impl Authors {
    fn count(&mut self, scenario: &Scenario, change: isize) {
        let names = scenario.answers.keys().chain([&scenario.about.author]);
        for name in names.filter(|name| !name.is_empty()) {
            let spellings = self.0.entry(name_key(name)).or_default();
            *spellings.entry(name.clone()).or_default() += change;
            spellings.retain(|_, uses| *uses > 0);
        }
    }
}

fn no_such_scenario() -> Problem {
    Problem::not_found("there is no such scenario")
}

impl Scenarios {
    pub fn open(classroom: Classroom) -> chessmarro_data::Result<Self> {
        let all = classroom.read_all()?;
        let mut authors = Authors::default();
        for scenario in all.values() {
            authors.count(scenario, 1);
        }
        Ok(Scenarios {
            all: Mutex::new(all),
            authors: Mutex::new(authors),
            classroom,
            writing: Mutex::default(),
        })
    }

    pub fn view<V>(&self, view: impl FnOnce(&BTreeMap<String, Scenario>) -> V) -> V {
        view(&self.all.lock())
    }

    /// Every spelling that a scenario or an answer has.
    pub fn authors(&self) -> Vec<String> {
        self.authors
            .lock()
            .0
            .values()
            .flat_map(BTreeMap::keys)
            .cloned()
            .collect()
    }

    pub fn spellings_of(&self, name: &str) -> Vec<String> {
        let authors = self.authors.lock();
        authors
            .0
            .get(&name_key(name))
            .into_iter()
            .flat_map(BTreeMap::keys)
            .cloned()
            .collect()
    }

    /// The scenarios to which two authors have given answers that [`disagree`].
    pub fn disagreements(&self, first: &str, second: &str) -> usize {
        let differs = |scenario: &&Scenario| {
            let both = scenario.answers.get(first).zip(scenario.answers.get(second));
            both.is_some_and(|(first, second)| disagree(first, second))
        };
        self.view(|all| all.values().filter(differs).count())
    }

    pub fn get(&self, id: &str) -> Result<Scenario> {
        self.all.lock().get(id).cloned().ok_or_else(no_such_scenario)
    }

    /// An id that a request gives must pass this before it becomes a file's name.
    fn check_id(&self, id: &str) -> Result<()> {
        if !self.all.lock().contains_key(id) {
            return Err(no_such_scenario());
        }
        Ok(())
    }

    /// Its id, and whether it is new. A position that is there already stays as it is.
    pub fn add(&self, new: Scenario) -> Result<(String, bool)> {
        self.add_or_change(&new, false, |_| Ok(()))
    }

    /// Likewise, but `change` gets the one that was there, or else the new one with no answers. A dry run saves nothing.
    pub fn add_or_change(
        &self,
        new: &Scenario,
        is_dry_run: bool,
        change: impl FnOnce(&mut Scenario) -> Result<()>,
    ) -> Result<(String, bool)> {
        let _writing = self.writing.lock();
        let known = self.view(|all| {
            all.iter()
                .find(|(_, known)| known.position == new.position)
                .map(|(id, _)| id.clone())
        });
        let id = known.unwrap_or_else(|| new.usual_id());
        let is_new = !self.classroom.has(&id);
        let mut scenario = if is_new {
            Scenario::new(new.position.clone(), new.about.clone())
        } else {
            self.classroom.read(&id).map_err(Problem::internal)?
        };
        if scenario.position != new.position {
            return Err(Problem::new(
                Code::NameTaken,
                format!("scenario {id} was edited into another position; rename its file"),
            ));
        }
        if is_new {
            at_most("scenarios", self.view(BTreeMap::len) + 1, limits::MAX_SCENARIOS)?;
        }
        change(&mut scenario)?;
        if !is_dry_run {
            self.save(&id, scenario)?;
        }
        Ok((id, is_new))
    }

    /// The file is read again first, so that what git or an editor put there meanwhile is kept.
    pub fn change(&self, id: &str, change: impl FnOnce(&mut Scenario) -> Result<()>) -> Result<()> {
        let _writing = self.writing.lock();
        self.check_id(id)?;
        let mut scenario = if self.classroom.has(id) {
            self.classroom.read(id).map_err(Problem::internal)?
        } else {
            self.get(id)?
        };
        change(&mut scenario)?;
        self.save(id, scenario)
    }

    /// Gives one nickname's scenarios and answers to another. With none, the answers go.
    pub fn rename_author(&self, from: &str, to: Option<&str>, keep: Keep) -> Result<()> {
        let is_involved =
            |scenario: &Scenario| scenario.about.author == from || scenario.answers.contains_key(from);
        let ids: Vec<_> = self.view(|all| {
            all.iter()
                .filter(|(_, scenario)| is_involved(scenario))
                .map(|(id, _)| id.clone())
                .collect()
        });
        for id in ids {
            self.change(&id, |scenario| {
                if scenario.about.author == from {
                    scenario.about.author = to.unwrap_or_default().to_owned();
                }
                if let Some((answer, to)) = scenario.answers.remove(from).zip(to) {
                    let kept = scenario.answers.entry(to.to_owned()).or_insert(answer.clone());
                    if !disagree(kept, &answer) {
                        fill(&mut kept.comment, &answer.comment);
                    } else if keep == Keep::Nickname {
                        *kept = answer;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn save(&self, id: &str, scenario: Scenario) -> Result<()> {
        self.classroom.write(id, &scenario).map_err(Problem::internal)?;
        let mut authors = self.authors.lock();
        authors.count(&scenario, 1);
        if let Some(old) = self.all.lock().insert(id.to_owned(), scenario) {
            authors.count(&old, -1);
        }
        Ok(())
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let _writing = self.writing.lock();
        self.check_id(id)?;
        if self.classroom.has(id) {
            self.classroom.remove(id).map_err(Problem::internal)?;
        }
        let old = self.all.lock().remove(id);
        if let Some(old) = old {
            self.authors.lock().count(&old, -1);
        }
        Ok(())
    }
}
