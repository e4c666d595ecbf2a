//! Adds a file's scenarios and answers to the class's. Unless it is told to, it replaces nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::{FenText, sentence};
use chessmarro_data::scenarios::{About, Entry, MAX_SCENARIOS, Scenario, visit_entries};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use xxhash_rust::xxh3::Xxh3;

use crate::app::Class;
use crate::extract::line_of;
use crate::limits;
use crate::names::{NAMELESS, Who, name_key};
use crate::problem::{Faults, Problem, Result};
use crate::scenarios::{add_answer, answerer, checked_scenario, disagree, fill};

const MAX_FAULTS_LISTED: usize = 20;

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ImportOptions {
    /// Only say what would change.
    pub dry_run: bool,
    /// Let the file's answers take the place of those that the same students have given here, and likewise its solutions.
    pub replace: bool,
    /// Let the file's titles, themes and hints take the place of those here.
    pub replace_words: bool,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The later counts are left out where they are 0.
#[derive(Default, Serialize, ToSchema)]
pub struct Imported {
    /// Those that are new.
    scenarios: usize,
    /// All the file's, but for those that were not taken.
    answers: usize,
    #[serde(flatten)]
    pub faults: Faults,
    /// Those of `answers` that were here already.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    unchanged: usize,
    /// The file's answers that differ from the same student's here.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    conflicts: usize,
    /// Scenarios or exercises that were here, and gain a title, themes or a hint that they lacked.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    pub completed: usize,
    /// Those that are new.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    pub exercises: usize,
    /// Exercises that are here with another solution.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    pub other_solutions: usize,
    /// Scenarios or exercises that are here with another title, other themes or another hint.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    pub other_words: usize,
    #[serde(skip)]
    unlisted_faults: usize,
}

impl Imported {
    pub fn with_faults(faults: Faults) -> Self {
        Imported {
            faults,
            ..Imported::default()
        }
    }

    pub fn note_fault(&mut self, fen: FenText, problem: &Problem) {
        if self.faults.count() < MAX_FAULTS_LISTED {
            self.faults.push(sentence!(
                "in_file",
                "{file}: {problem}",
                file = fen,
                problem = (*problem.sentence).clone()
            ));
        } else {
            self.unlisted_faults += 1;
        }
    }

    pub fn finished(mut self) -> Self {
        if self.unlisted_faults > 0 {
            self.faults.push(sentence!(
                "more",
                "and {count} more",
                count = self.unlisted_faults
            ));
        }
        self
    }
}

struct Import<'a> {
    class: &'a Class,
    options: ImportOptions,
    imported: Imported,
    /// It tells this file's answers with no author from another's, so that the same file again adds nothing.
    file_hash: u32,
    /// By scenario, how many answers with no author it has had.
    nameless: HashMap<String, usize>,
    /// By its key, the first spelling of each name that is new to the class.
    newcomers: HashMap<String, String>,
    erased_answers: usize,
    new_ids: HashSet<String>,
    reworded_ids: HashSet<String>,
}

fn hash_of(file: &Path) -> std::io::Result<u32> {
    let mut reader = BufReader::new(File::open(file)?);
    let mut hash = Xxh3::new();
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hash.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(hash.digest() as u32)
}

/// `None` for a file of puzzles, which are exercises and not scenarios.
pub fn import_scenarios(class: &Class, file: &Path, options: ImportOptions) -> Result<Option<Imported>> {
    let mut import = Import {
        class,
        options,
        imported: Imported::default(),
        file_hash: hash_of(file).map_err(Problem::internal)?,
        nameless: HashMap::new(),
        newcomers: HashMap::new(),
        erased_answers: 0,
        new_ids: HashSet::new(),
        reworded_ids: HashSet::new(),
    };
    let mut has_puzzles = false;
    let unread = visit_entries(file, &mut |entries| {
        has_puzzles |= entries.iter().any(|entry| entry.is_of_puzzle);
        if has_puzzles {
            ControlFlow::Break(())
        } else {
            import.add(entries)
        }
    });
    let mut imported = import.imported;
    imported.scenarios = import.new_ids.len();
    imported.other_words = import.reworded_ids.len();
    if import.erased_answers > 0 {
        imported.faults.push(sentence!(
            "erased_answers",
            "answers by nicknames that were erased ({count}); they are taken once the nickname has joined again",
            count = import.erased_answers
        ));
    }
    imported.faults = imported.faults.after(unread.map_err(Problem::bad_file)?);
    Ok((!has_puzzles).then(|| imported.finished()))
}

/// Fills in what is empty, and says whether there was any.
pub fn complete(about: &mut About, more: &About) -> bool {
    let before = about.clone();
    fill(&mut about.title, &more.title);
    fill(&mut about.comment, &more.comment);
    if about.themes.is_empty() {
        about.themes.clone_from(&more.themes);
    }
    *about != before
}

/// Says whether a file has other words than these, which are complete, and takes them if it `replaces`.
pub fn reword(about: &mut About, new: &About, replaces: bool) -> bool {
    let mut reworded = About {
        author: about.author.clone(),
        ..new.clone()
    };
    complete(&mut reworded, about);
    let differs = reworded != *about;
    if replaces {
        *about = reworded;
    }
    differs
}

impl Import<'_> {
    /// It breaks at a new scenario that the classroom has no room for.
    fn add(&mut self, entries: Vec<Entry>) -> ControlFlow<()> {
        // Grouped first, so that each scenario's file is written once.
        let _naming = self.class.students.naming.lock();
        let mut by_id = BTreeMap::new();
        let mut authors = HashMap::new();
        for entry in entries {
            let fen = FenText::of(&entry.position);
            if let Err(problem) = self.group(&mut by_id, &mut authors, entry) {
                self.imported.note_fault(fen, &problem);
            }
        }
        let mut is_full = false;
        for (id, scenario) in by_id {
            let unsaved = if self.options.dry_run {
                self.new_ids.len()
            } else {
                0
            };
            let has_no_room = self
                .class
                .scenarios
                .view(|all| all.len() + unsaved >= MAX_SCENARIOS && !all.contains_key(&id));
            is_full |= has_no_room;
            if !has_no_room && let Err(problem) = self.save(&scenario) {
                self.imported
                    .note_fault(FenText::of(&scenario.position), &problem);
            }
        }
        if !is_full {
            return ControlFlow::Continue(());
        }
        let full = sentence!(
            "classroom_full",
            "the classroom is full, with {max} scenarios, so the rest of the file was not read",
            max = MAX_SCENARIOS
        );
        self.imported.faults.push(full);
        ControlFlow::Break(())
    }

    /// It is empty for nobody, and `None` for someone who was erased. `asked` saves asking the class again.
    fn author_of(&mut self, entry: &Entry, asked: &mut HashMap<String, Who>) -> Result<Option<String>> {
        let name = line_of("nickname", &entry.about.author, usize::MAX)?;
        if name.is_empty() {
            return Ok(Some(name));
        }
        Ok(
            match asked.entry(name.clone()).or_insert_with(|| self.class.who(&name)) {
                Who::Known(nickname) => Some(nickname.clone()),
                Who::Erased => None,
                Who::New if entry.is_by_outsider => Some(String::new()),
                Who::New => {
                    let name = line_of("nickname", &name, limits::MAX_NAME_CHARS)?;
                    Some(self.newcomers.entry(name_key(&name)).or_insert(name).clone())
                }
            },
        )
    }

    fn group(
        &mut self,
        by_id: &mut BTreeMap<String, Scenario>,
        authors: &mut HashMap<String, Who>,
        entry: Entry,
    ) -> Result<()> {
        let author = self.author_of(&entry, authors)?;
        let mut about = About {
            author: author
                .clone()
                .filter(|name| !name.starts_with(NAMELESS))
                .unwrap_or_default(),
            ..entry.about
        };
        // Beside a move, the comment is the answer's and not the scenario's.
        let comment = entry.played.map(|_| std::mem::take(&mut about.comment));
        if !entry.hint.is_empty() {
            about.comment = entry.hint;
        }
        let checked = checked_scenario(entry.position, &about)?;
        let id = checked.usual_id();
        let scenario = by_id.entry(id.clone()).or_insert_with(|| checked.clone());
        complete(&mut scenario.about, &checked.about);
        let Some((played, comment)) = entry.played.zip(comment) else {
            return Ok(());
        };
        let Some(mut author) = author else {
            self.erased_answers += 1;
            return Ok(());
        };
        if author.is_empty() {
            let count = self.nameless.entry(id).or_default();
            *count += 1;
            author = format!("{NAMELESS}{:08x}-{count}", self.file_hash);
        }
        add_answer(scenario, &author, played, given(&comment))
    }

    fn save(&mut self, new: &Scenario) -> Result<()> {
        let options = self.options;
        let mut counts = Imported::default();
        let (id, is_new) = self
            .class
            .scenarios
            .add_or_change(new, options.dry_run, |scenario| {
                counts.completed += usize::from(complete(&mut scenario.about, &new.about));
                counts.other_words +=
                    usize::from(reword(&mut scenario.about, &new.about, options.replace_words));
                for (author, answer) in &new.answers {
                    let author = answerer(scenario, author).unwrap_or(author).clone();
                    let known = scenario.answers.get(&author).cloned();
                    let differs = known.as_ref().is_some_and(|known| disagree(known, answer));
                    counts.conflicts += usize::from(differs);
                    if options.replace || !differs {
                        add_answer(scenario, &author, answer.played, given(&answer.comment))?;
                        counts.answers += 1;
                        counts.unchanged += usize::from(known.as_ref() == scenario.answers.get(&author));
                    }
                }
                Ok(())
            })?;
        self.reworded_ids
            .extend((counts.other_words > 0).then(|| id.clone()));
        self.new_ids.extend(is_new.then_some(id));
        self.imported.answers += counts.answers;
        self.imported.unchanged += counts.unchanged;
        self.imported.conflicts += counts.conflicts;
        self.imported.completed += counts.completed;
        Ok(())
    }
}

/// A file with no comment takes none away.
fn given(comment: &str) -> Option<&str> {
    Some(comment).filter(|comment| !comment.trim().is_empty())
}
