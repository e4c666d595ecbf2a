//! The class's exercises: making and importing them, and which are a student's.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::sentence;
use chessmarro_data::scenarios::{About, Entry, Scenario, Solution, visit_entries};
use chessmarro_play::exercise::Exercise;

use crate::app::{App, Class};
use crate::limits;
use crate::problem::{Problem, Result, at_most};
use crate::scenario_import::Imported;
use crate::scenarios::checked_scenario;
use crate::students::Student;

/// `None` if there is no solution.
pub fn make_exercise(app: &App, checked: Scenario, solution: &Solution) -> Result<Option<Exercise>> {
    let network = app.models.rating_network()?;
    Exercise::given(&checked.position, solution, checked.about, &network).map_err(Problem::internal)
}

/// A position that is an exercise already stays as it is.
pub fn import_exercises(app: &App, file: &Path, is_dry_run: bool) -> Result<Imported> {
    let class = app.class()?;
    let mut entries = Vec::new();
    let mut has_rows_without = false;
    let mut take = |more: Vec<Entry>| {
        has_rows_without |= more
            .iter()
            .any(|entry| entry.solution.line.is_empty() && !entry.is_of_puzzle);
        entries.extend(more.into_iter().filter(|entry| !entry.solution.line.is_empty()));
        if entries.len() > limits::MAX_IMPORTED_EXERCISES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut imported = Imported::with_faults(
        visit_entries(file, &mut take)
            .map_err(Problem::bad_file)?
            .into_iter()
            .collect(),
    );
    if has_rows_without {
        imported.faults.push(sentence!(
            "no_solution",
            "positions with no right move were left out"
        ));
    }
    if entries.len() > limits::MAX_IMPORTED_EXERCISES {
        entries.truncate(limits::MAX_IMPORTED_EXERCISES);
        imported.faults.push(sentence!(
            "first_only",
            "only the first {count} exercises of a file are read",
            count = entries.len()
        ));
    }
    // Making an exercise runs the network and a search, so it is left until one is known to be new and wanted.
    let mut ids: BTreeSet<_> = class
        .exercises
        .get()
        .iter()
        .map(|known| known.id.clone())
        .collect();
    let mut new = Vec::new();
    for entry in entries {
        let fen = chessmarro_chess::FenText::of(&entry.position);
        let about = about_exercise(entry.about, entry.hint, entry.is_of_puzzle);
        match checked_scenario(entry.position, &about) {
            Ok(checked) if ids.insert(checked.usual_id()) => new.push((checked, entry.solution)),
            Ok(_) => {}
            Err(problem) => imported.note_fault(fen, &problem),
        }
    }
    at_most("exercises", ids.len(), limits::MAX_EXERCISES)?;
    imported.exercises = new.len();
    if !is_dry_run {
        let mut made = Vec::new();
        for (checked, solution) in new {
            made.extend(make_exercise(app, checked, &solution)?);
        }
        class.exercises.change(|all| {
            // Another import may have added some meanwhile.
            made.retain(|exercise| all.iter().all(|known| known.id != exercise.id));
            all.append(&mut made);
            at_most("exercises", all.len(), limits::MAX_EXERCISES)
        })?;
    }
    Ok(imported.finished())
}

/// A comment beside the answer may give it away, so only a hint is shown. A test position's name is its title.
fn about_exercise(about: About, hint: String, is_puzzle: bool) -> About {
    let mut about = About {
        comment: hint,
        ..about
    };
    if !is_puzzle && about.title.is_empty() && about.themes.len() == 1 {
        about.title = about.themes.remove(0);
    }
    about.themes.truncate(limits::MAX_THEMES);
    about
}

impl Class {
    /// Those that are assigned to them, and then those from their own games.
    pub fn exercises_for(&self, student: &Student, is_wanted: impl Fn(&Exercise) -> bool) -> Vec<Exercise> {
        let assignments = self.assignments.get();
        let for_student = assignments.iter().filter(|assignment| assignment.is_for(student));
        let assigned: BTreeSet<_> = for_student.flat_map(|assignment| &assignment.exercises).collect();
        let all = self.exercises.get();
        let set = all
            .iter()
            .filter(|exercise| is_wanted(exercise) && assigned.contains(&exercise.id))
            .cloned();
        let mut seen = BTreeSet::new();
        set.chain(student.exercises_where(&is_wanted))
            .filter(|exercise| seen.insert(exercise.id.clone()))
            .collect()
    }
}
