//! Adds a file's scenarios and answers to the class's. Unless it is told to, it replaces nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::{FenText, sentence};
use chessmarro_data::scenarios::{About, Entry, MAX_SCENARIOS, Scenario, visit_entries};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::problem::{Faults, Problem, Result};
use crate::scenarios::{Scenarios, add_answer, checked_scenario};

const MAX_FAULTS_LISTED: usize = 20;

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ImportOptions {
    /// Only say what would change.
    pub dry_run: bool,
    /// Let the file's answers take the place of those that the same students have given here.
    pub replace: bool,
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
    /// Scenarios that were here, and gain a title, themes or a hint that they lacked.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    completed: usize,
    /// Those that are new.
    #[serde(skip_serializing_if = "is_zero")]
    #[schema(required = false)]
    pub exercises: usize,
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
    scenarios: &'a Scenarios,
    options: ImportOptions,
    imported: Imported,
    /// By scenario, how many answers with no author it has had.
    nameless: HashMap<String, usize>,
    new_ids: HashSet<String>,
}

/// `None` for a file of puzzles, which are exercises and not scenarios.
pub fn import_scenarios(
    scenarios: &Scenarios,
    file: &Path,
    options: ImportOptions,
) -> Result<Option<Imported>> {
    let mut import = Import {
        scenarios,
        options,
        imported: Imported::default(),
        nameless: HashMap::new(),
        new_ids: HashSet::new(),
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
    imported.faults = imported.faults.after(unread.map_err(Problem::bad_file)?);
    Ok((!has_puzzles).then(|| imported.finished()))
}

/// Fills in what is empty, and says whether there was any.
fn complete(about: &mut About, more: &About) -> bool {
    let before = about.clone();
    for (text, other) in [
        (&mut about.title, &more.title),
        (&mut about.comment, &more.comment),
    ] {
        if text.is_empty() {
            text.clone_from(other);
        }
    }
    if about.themes.is_empty() {
        about.themes.clone_from(&more.themes);
    }
    *about != before
}

impl Import<'_> {
    /// It breaks at a new scenario that the classroom has no room for.
    fn add(&mut self, entries: Vec<Entry>) -> ControlFlow<()> {
        // Grouped first, so that each scenario's file is written once.
        let mut by_id = BTreeMap::new();
        for entry in entries {
            let fen = FenText::of(&entry.position);
            if let Err(problem) = self.group(&mut by_id, entry) {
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

    fn group(&mut self, by_id: &mut BTreeMap<String, Scenario>, entry: Entry) -> Result<()> {
        let mut about = entry.about;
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
        let mut author = checked.about.author;
        // Numbered, so that each counts, and the same file again adds nothing.
        if author.is_empty() {
            let count = self.nameless.entry(id).or_default();
            *count += 1;
            author = format!("#{count}");
        }
        add_answer(scenario, &author, played, &comment)
    }

    fn save(&mut self, new: &Scenario) -> Result<()> {
        let ImportOptions { dry_run, replace } = self.options;
        let mut counts = Imported::default();
        let (id, is_new) = self.scenarios.add_or_change(new, dry_run, |scenario| {
            counts.completed += usize::from(complete(&mut scenario.about, &new.about));
            for (author, answer) in &new.answers {
                let known = scenario.answers.get(author);
                let differs = known.is_some_and(|known| known != answer);
                counts.unchanged += usize::from(known == Some(answer));
                counts.conflicts += usize::from(differs);
                if replace || !differs {
                    counts.answers += 1;
                    add_answer(scenario, author, answer.played, &answer.comment)?;
                }
            }
            Ok(())
        })?;
        self.new_ids.extend(is_new.then_some(id));
        self.imported.answers += counts.answers;
        self.imported.unchanged += counts.unchanged;
        self.imported.conflicts += counts.conflicts;
        self.imported.completed += counts.completed;
        Ok(())
    }
}
