//! Keeps a class's scenarios and answers, as plain text that diffs and merges. Each scenario is a file,
//! `scenarios/ID.jsonl`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chessmarro_data::Result;
use chessmarro_data::scenarios::folder::{self, FORMAT_VERSION, MARK, SCENARIOS};
use chessmarro_data::scenarios::{MAX_SCENARIOS, Scenario};
use chessmarro_io::{AtPath, AtomicFile, IfExists, is_clutter};

use crate::damaged::{paths_in, set_aside};

/// Two branches that each add a line to a file of this folder then merge by themselves.
pub(crate) fn let_git_merge(folder: &Path) -> chessmarro_io::Result<()> {
    let attributes = folder.join(".gitattributes");
    if attributes.exists() {
        return Ok(());
    }
    AtomicFile::write(&attributes, b"*.jsonl merge=union\n", IfExists::Refuse)
}

/// The id and the path of each `ID.jsonl`.
pub(crate) fn line_files_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let with_id = |path: PathBuf| {
        let name = path.file_name()?.to_str().filter(|name| !is_clutter(name))?;
        Some((name.strip_suffix(".jsonl")?.to_owned(), path))
    };
    paths_in(folder).filter_map(with_id).collect()
}

/// A classroom's folder.
#[derive(Clone, Debug)]
pub struct Classroom(PathBuf);

impl Classroom {
    /// Whether this folder is one.
    pub(crate) fn is_at(folder: &Path) -> bool {
        folder::is_classroom(folder)
    }

    /// # Errors
    /// When it is none, or is from a newer version.
    pub fn open(folder: &Path) -> Result<Self> {
        folder::check_version(folder)?;
        Ok(Classroom(folder.to_owned()))
    }

    /// Opens one, or makes the folder into one.
    pub fn create(folder: &Path) -> Result<Self> {
        if !Classroom::is_at(folder) {
            let_git_merge(&folder.join(SCENARIOS))?;
            AtomicFile::write(
                &folder.join(MARK),
                format!("{{\"version\":{FORMAT_VERSION}}}\n").as_bytes(),
                IfExists::Refuse,
            )?;
        }
        Classroom::open(folder)
    }

    fn path_of(&self, id: &str) -> PathBuf {
        folder::path_of(&self.0, id)
    }

    /// Every scenario, by its id. A file that cannot be read is set aside.
    pub(crate) fn read_all(&self) -> Result<BTreeMap<String, Scenario>> {
        let mut all = BTreeMap::new();
        for (id, path) in line_files_in(&self.0.join(SCENARIOS)) {
            match self.read(&id) {
                Ok(scenario) => drop(all.insert(id, scenario)),
                Err(_) => set_aside(&path)?,
            }
        }
        Ok(all)
    }

    /// How many more scenarios it can take.
    pub fn room(&self) -> Result<usize> {
        Ok(MAX_SCENARIOS.saturating_sub(folder::read_all(&self.0)?.len()))
    }

    /// One scenario. `id` becomes a file's name, so it must come from the folder or from [`Scenario::usual_id`].
    pub fn read(&self, id: &str) -> Result<Scenario> {
        folder::read_one(&self.0, id)
    }

    /// Whether a scenario of this id is stored.
    pub fn has(&self, id: &str) -> bool {
        self.path_of(id).exists()
    }

    /// When it returns, the scenario is on the disk.
    pub fn write(&self, id: &str, scenario: &Scenario) -> Result<()> {
        let text = scenario.to_text();
        Ok(AtomicFile::write(
            &self.path_of(id),
            text.as_bytes(),
            IfExists::Replace,
        )?)
    }

    /// Adds those that it does not have yet, while it has room, and returns how many that was.
    pub fn add_new(&self, scenarios: &[Scenario]) -> Result<usize> {
        let room = self.room()?;
        let mut added = 0;
        for scenario in scenarios {
            if added < room && !self.has(&scenario.usual_id()) {
                self.write(&scenario.usual_id(), scenario)?;
                added += 1;
            }
        }
        Ok(added)
    }

    /// Deletes a scenario with its answers.
    pub fn remove(&self, id: &str) -> Result<()> {
        Ok(std::fs::remove_file(self.path_of(id)).at(&self.path_of(id))?)
    }
}
