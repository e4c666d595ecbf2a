//! The class's scenarios: in memory to read, and on the disk before any change is acknowledged.

use std::collections::BTreeMap;
use std::sync::Mutex;

use chessmarro_data::classroom::{About, Answer, Classroom, Entry, Scenario};
use chessmarro_data::output::spreadsheet;
use chessmarro_data::{FenText, WrittenGame};
use chessmarro_play::Game;
use serde_json::Value;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use crate::app::lock;
use crate::extract::line_of;
use crate::limits;
use crate::problem::{Problem, Result, at_most};

pub struct Scenarios {
    classroom: Classroom,
    all: Mutex<BTreeMap<String, Scenario>>,
    /// Held while the disk is written, which readers then need not wait for.
    writing: Mutex<()>,
}

/// A scenario, once its position and its texts are checked.
pub fn checked(position: Chess, about: &About) -> Result<Scenario> {
    if position.legal_moves().is_empty() {
        return Err(Problem::invalid(
            "game_over",
            "there is no move to make in this position",
        ));
    }
    let words = about
        .themes
        .iter()
        .flat_map(|themes| themes.split([' ', ',', ';']));
    let mut themes = words
        .map(|theme| line_of("theme", theme, limits::NAME).map(|theme| theme.replace(' ', "-")))
        .collect::<Result<Vec<_>>>()?;
    themes.retain(|theme| !theme.is_empty());
    themes.sort();
    themes.dedup();
    at_most("themes", themes.len(), limits::THEMES)?;
    let title = line_of("title", &about.title, limits::TITLE)?;
    let author = line_of("nickname", &about.author, limits::NAME)?;
    Ok(Scenario::new(
        position,
        About {
            title,
            themes,
            author,
            comment: line_of("comment", &about.comment, limits::COMMENT)?,
        },
    ))
}

pub fn add_answer(scenario: &mut Scenario, author: &str, played: UciMove, comment: &str) -> Result<()> {
    let others = scenario.answers.len() - usize::from(scenario.answers.contains_key(author));
    at_most("answers to a scenario", others + 1, limits::ANSWERS)?;
    scenario.answers.insert(
        author.to_owned(),
        Answer {
            played,
            comment: line_of("comment", comment, limits::COMMENT)?,
        },
    );
    Ok(())
}

impl Scenarios {
    pub fn open(classroom: Classroom) -> chessmarro_data::Result<Self> {
        Ok(Scenarios {
            all: Mutex::new(classroom.read_all()?),
            classroom,
            writing: Mutex::default(),
        })
    }

    pub fn view<V>(&self, view: impl FnOnce(&BTreeMap<String, Scenario>) -> V) -> V {
        view(&lock(&self.all))
    }

    pub fn get(&self, id: &str) -> Result<Scenario> {
        self.view(|all| all.get(id).cloned())
            .ok_or(Problem::missing("there is no such scenario"))
    }

    /// Its id, and whether it is new. A position that is there already only gains the answers.
    pub fn add(&self, new: Scenario) -> Result<(String, bool)> {
        let _writing = lock(&self.writing);
        let known = self.view(|all| {
            all.iter()
                .find(|(_, own)| own.position == new.position)
                .map(|(id, _)| id.clone())
        });
        let id = known.unwrap_or_else(|| new.usual_id());
        let is_new = !self.classroom.has(&id);
        let mut scenario = if is_new {
            new.clone()
        } else {
            self.classroom.read(&id).map_err(Problem::internal)?
        };
        if scenario.position != new.position {
            return Err(Problem::conflict(
                "name_taken",
                format!("scenario {id} was edited into another position; rename its file"),
            ));
        }
        at_most(
            "scenarios",
            self.view(BTreeMap::len) + usize::from(is_new),
            limits::SCENARIOS,
        )?;
        new.answers.iter().try_for_each(|(author, answer)| {
            add_answer(&mut scenario, author, answer.played, &answer.comment)
        })?;
        self.save(&id, scenario).map(|()| (id, is_new))
    }

    /// The file is read again first, so that what git or an editor put there meanwhile is kept.
    pub fn change(&self, id: &str, change: impl FnOnce(&mut Scenario) -> Result<()>) -> Result<()> {
        let _writing = lock(&self.writing);
        let remembered = self.get(id)?;
        let mut scenario = if self.classroom.has(id) {
            self.classroom.read(id).map_err(Problem::internal)?
        } else {
            remembered
        };
        change(&mut scenario)?;
        self.save(id, scenario)
    }

    fn save(&self, id: &str, scenario: Scenario) -> Result<()> {
        self.classroom.write(id, &scenario).map_err(Problem::internal)?;
        lock(&self.all).insert(id.to_owned(), scenario);
        Ok(())
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let _writing = lock(&self.writing);
        self.get(id)?;
        if self.classroom.has(id) {
            self.classroom.remove(id).map_err(Problem::internal)?;
        }
        lock(&self.all).remove(id);
        Ok(())
    }

    /// The scenarios that are new, and the answers taken. What is refused joins `faults`. An answer
    /// with no author is `importer`'s.
    pub fn import(&self, entries: Vec<Entry>, importer: &str, faults: &mut Vec<String>) -> (usize, usize) {
        let mut gathered = BTreeMap::new();
        for Entry {
            position,
            about,
            played,
            ..
        } in entries
        {
            let fen = FenText::of(&position);
            let added = checked(position, &about).and_then(|mut scenario| {
                let id = scenario.usual_id();
                let About { author, comment, .. } = scenario.about.clone();
                let Some(played) = played else {
                    gathered.entry(id).or_insert(scenario);
                    return Ok(());
                };
                scenario.about.comment.clear();
                add_answer(
                    gathered.entry(id).or_insert(scenario),
                    if author.is_empty() { importer } else { &author },
                    played,
                    &comment,
                )
            });
            faults.extend(added.err().map(|problem| format!("{fen}: {}", problem.error)));
        }
        let mut scenarios = 0;
        let mut answers = 0;
        for scenario in gathered.into_values() {
            let fen = FenText::of(&scenario.position);
            let count = scenario.answers.len();
            match self.add(scenario) {
                Ok((_, is_new)) => (scenarios, answers) = (scenarios + usize::from(is_new), answers + count),
                Err(problem) => faults.push(format!("{fen}: {}", problem.error)),
            }
        }
        (scenarios, answers)
    }

    /// For each scenario, `write` gets the scenario itself with no move, and then each answer: move, author and comment.
    fn each_entry<T>(&self, write: impl Fn(&Scenario, Option<UciMove>, &str, &str) -> T) -> Vec<T> {
        let mut written = Vec::new();
        for scenario in self.view(Clone::clone).values() {
            written.push(write(
                scenario,
                None,
                &scenario.about.author,
                &scenario.about.comment,
            ));
            written.extend(
                scenario
                    .answers
                    .iter()
                    .map(|(author, answer)| write(scenario, Some(answer.played), author, &answer.comment)),
            );
        }
        written
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let rows = self.each_entry(|Scenario { position, about, .. }, played, author, comment| {
            let fen = FenText::of(position).to_string();
            let played = played.map(|played| played.to_string()).unwrap_or_default();
            [
                &fen,
                &played,
                author,
                &about.themes.join(" "),
                &about.title,
                comment,
            ]
            .map(Value::from)
            .to_vec()
        });
        let header = ["fen", "move", "author", "themes", "title", "comment"]
            .map(Value::from)
            .to_vec();
        // Without the mark, Excel reads accents wrongly.
        [
            "\u{feff}".as_bytes(),
            &spreadsheet([header].into_iter().chain(rows)),
        ]
        .concat()
    }

    pub fn to_pgn(&self) -> String {
        let games = self.each_entry(|Scenario { position, about, .. }, played, author, comment| {
            let mut game = Game::new(position.clone());
            let themes = about.themes.join(" ");
            let mut tags = vec![
                ("Event", about.title.as_str()),
                ("Site", WrittenGame::OUR_SITE),
                ("Themes", &themes),
            ];
            match played.and_then(|played| played.to_move(position).ok()) {
                Some(played) => {
                    tags.push((position.turn().fold_wb("White", "Black"), author));
                    game.play(played);
                }
                None => tags.extend([("Annotator", author), ("Comment", comment)]),
            }
            tags.retain(|(_, value)| !value.is_empty());
            game.to_pgn(&tags, if played.is_some() { comment } else { "" }, game.result())
        });
        games.concat()
    }
}
