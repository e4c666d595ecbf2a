//! Keeps the class's exercises as it does scenarios, so that two classes' folders merge in git. Each is one line,
//! in `exercises/ID.jsonl`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_io::{AtPath, AtomicFile, IfExists};
use chessmarro_play::exercise::Exercise;
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use crate::classroom::{let_git_merge, line_files_in};
use crate::damaged::set_aside;
use crate::error::Error;
use crate::limits;
use crate::problem::{Problem, Result, at_most};
use crate::students::now;

pub const FOLDER: &str = "exercises";
/// Where the second release kept them all.
const OLD_FILE: &str = "exercises.json";

#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(flatten)]
    exercise: Exercise,
    /// It puts them in the order in which they were added.
    #[serde(default)]
    added: u64,
}

#[derive(Deserialize)]
struct OldFile {
    content: Vec<Exercise>,
}

pub struct Exercises {
    folder: PathBuf,
    all: Mutex<Arc<Vec<Exercise>>>,
    /// By id. Held while the disk is written.
    added: Mutex<HashMap<String, u64>>,
    /// Marking a try shares it. Changing a solution, and marking again by that, has it alone.
    pub marking: RwLock<()>,
}

fn path_in(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.jsonl"))
}

fn write(folder: &Path, line: &Line) -> chessmarro_io::Result<()> {
    let_git_merge(folder)?;
    let text = serde_json::to_string(line).expect("plain data") + "\n";
    AtomicFile::write(
        &path_in(folder, &line.exercise.id),
        text.as_bytes(),
        IfExists::Replace,
    )
}

/// A merge may leave two lines, and then the first counts.
fn read(path: &Path) -> Option<Line> {
    let text = chessmarro_data::read_text(path, limits::MAX_BODY_BYTES as u64).ok()?;
    let line: Line = serde_json::from_str(text.trim_start().lines().next()?).ok()?;
    line.exercise.is_sound().then_some(line)
}

/// After a conflict in git the old file has a line for each side, and the exercises of both are taken.
fn migrate(old_file: &Path, folder: &Path) -> Result<(), Error> {
    let text = String::from_utf8_lossy(&std::fs::read(old_file).at(old_file)?).into_owned();
    let is_marker = |line: &str| line.is_empty() || line.starts_with(['<', '=', '|', '>']);
    let mut parts: Vec<_> = text.lines().filter(|line| !is_marker(line)).collect();
    if !text.contains("<<<<<<<") {
        parts = vec![&text];
    }
    let files: Vec<Option<OldFile>> = parts.iter().map(|part| serde_json::from_str(part).ok()).collect();
    let mut is_whole = files.iter().all(Option::is_some);
    for (exercise, added) in files.into_iter().flatten().flat_map(|file| file.content).zip(0..) {
        if !exercise.is_sound() || !exercise.id.chars().all(char::is_alphanumeric) {
            is_whole = false;
        } else if !path_in(folder, &exercise.id).exists() {
            let exercise = exercise.with_sound_alternatives();
            write(folder, &Line { exercise, added })?;
        }
    }
    if is_whole {
        Ok(std::fs::remove_file(old_file).at(old_file)?)
    } else {
        Ok(set_aside(old_file)?)
    }
}

impl Exercises {
    pub fn open(class_folder: &Path) -> Result<Self, Error> {
        let folder = class_folder.join(FOLDER);
        if class_folder.join(OLD_FILE).exists() {
            migrate(&class_folder.join(OLD_FILE), &folder)?;
        }
        let mut lines = Vec::new();
        for (id, path) in line_files_in(&folder) {
            match read(&path) {
                Some(Line { exercise, added }) => lines.push((added, Exercise { id, ..exercise })),
                None => set_aside(&path)?,
            }
        }
        lines.sort_by_cached_key(|(added, exercise)| (*added, exercise.id.clone()));
        Ok(Exercises {
            folder,
            added: Mutex::new(
                lines
                    .iter()
                    .map(|(added, exercise)| (exercise.id.clone(), *added))
                    .collect(),
            ),
            all: Mutex::new(Arc::new(
                lines.into_iter().map(|(_, exercise)| exercise).collect(),
            )),
            marking: RwLock::default(),
        })
    }

    /// The oldest first.
    pub fn all(&self) -> Arc<Vec<Exercise>> {
        self.all.lock().clone()
    }

    pub fn get(&self, id: &str) -> Option<Exercise> {
        self.all().iter().find(|exercise| exercise.id == id).cloned()
    }

    /// Adds it, or puts it in the place of the one with its id. When it returns, it is on the disk.
    pub fn put(&self, exercise: Exercise) -> Result<()> {
        let mut order = self.added.lock();
        let known = order.get(&exercise.id).copied();
        at_most(
            "exercises",
            order.len() + usize::from(known.is_none()),
            limits::MAX_EXERCISES,
        )?;
        let added = known.unwrap_or_else(|| now().max(order.values().max().map_or(0, |last| last + 1)));
        let line = Line { exercise, added };
        write(&self.folder, &line).map_err(Problem::internal)?;
        order.insert(line.exercise.id.clone(), added);
        let mut all = self.all.lock();
        let all = Arc::make_mut(&mut all);
        match all.iter_mut().find(|known| known.id == line.exercise.id) {
            Some(known) => *known = line.exercise,
            None => all.push(line.exercise),
        }
        Ok(())
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let mut order = self.added.lock();
        let path = path_in(&self.folder, id);
        if order.contains_key(id) && path.exists() {
            std::fs::remove_file(path).map_err(Problem::internal)?;
        }
        order.remove(id);
        Arc::make_mut(&mut self.all.lock()).retain(|exercise| exercise.id != id);
        Ok(())
    }
}
