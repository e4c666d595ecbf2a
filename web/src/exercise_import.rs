//! Adds a file's exercises to the class's. Unless it is told to, it replaces nothing.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::game::uci_line;
use chessmarro_chess::{FenText, sentence};
use chessmarro_data::scenarios::{About, Entry, visit_entries};

use crate::app::App;
use crate::exercises::{make_exercise, with_words, words_of};
use crate::limits;
use crate::problem::{Problem, Result, at_most};
use crate::scenario_import::{ImportOptions, Imported, complete, reword};
use crate::scenarios::checked_scenario;

/// Those that have a solution, and what was left out.
fn entries_in(file: &Path) -> Result<(Vec<Entry>, Imported)> {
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
    Ok((entries, imported))
}

pub fn import_exercises(app: &App, file: &Path, options: ImportOptions) -> Result<Imported> {
    let class = app.class()?;
    let (entries, mut imported) = entries_in(file)?;
    let mut ids = BTreeSet::new();
    // Making an exercise runs the network and a search, so it is left until one is known to be wanted.
    let mut to_make = Vec::new();
    let mut changed = Vec::new();
    for entry in entries {
        let fen = FenText::of(&entry.position);
        let about = about_exercise(entry.about, entry.hint, entry.is_of_puzzle);
        let mut checked = match checked_scenario(entry.position, &about) {
            Ok(checked) if ids.insert(checked.usual_id()) => checked,
            Ok(_) => continue,
            Err(problem) => {
                imported.note_fault(fen, &problem);
                continue;
            }
        };
        checked.about.author.clear();
        let Some(known) = class.exercises.get(&checked.usual_id()) else {
            imported.exercises += 1;
            to_make.push((checked, entry.solution));
            continue;
        };
        let mut words = words_of(&known);
        imported.completed += usize::from(complete(&mut words, &checked.about));
        imported.other_words += usize::from(reword(&mut words, &checked.about, options.replace_words));
        let has_other_solution = known.line.join(" ") != uci_line(&entry.solution.line);
        imported.other_solutions += usize::from(has_other_solution);
        if has_other_solution && options.replace {
            checked.about = words;
            to_make.push((checked, entry.solution));
        } else if words != words_of(&known) {
            changed.push(with_words(known, words));
        }
    }
    at_most(
        "exercises",
        class.exercises.all().len() + imported.exercises,
        limits::MAX_EXERCISES,
    )?;
    if !options.dry_run {
        for (checked, solution) in to_make {
            changed.extend(make_exercise(app, checked, &solution)?);
        }
        class.set_exercises(changed)?;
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
