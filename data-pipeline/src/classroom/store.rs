//! Keeps scenarios in a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chessmarro_io::{AtomicFile, IfExists};

use crate::error::{AtPath, Result};
use crate::read::scenarios::{self, FORMAT_VERSION, MARK, SCENARIOS};
use crate::record::Scenario;

pub const MAX_SCENARIOS: usize = 5_000;
/// To one scenario.
pub const MAX_ANSWERS: usize = 500;

/// A classroom's folder.
#[derive(Clone, Debug)]
pub struct Classroom(PathBuf);

impl Classroom {
    /// Whether this folder is one.
    pub fn is_at(folder: &Path) -> bool {
        scenarios::is_classroom(folder)
    }

    /// # Errors
    /// When it is none, or is from a newer version.
    pub fn open(folder: &Path) -> Result<Self> {
        scenarios::check_version(folder)?;
        Ok(Classroom(folder.to_owned()))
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
        scenarios::path_of(&self.0, id)
    }

    /// Every scenario, by its id.
    ///
    /// # Errors
    /// When a file is broken. The message names the line.
    pub fn read_all(&self) -> Result<BTreeMap<String, Scenario>> {
        scenarios::read_all(&self.0)
    }

    /// How many more scenarios it can take.
    pub fn room(&self) -> Result<usize> {
        Ok(MAX_SCENARIOS.saturating_sub(self.read_all()?.len()))
    }

    /// One scenario. `id` becomes a file's name, so it must come from [`Self::read_all`] or [`Scenario::usual_id`].
    pub fn read(&self, id: &str) -> Result<Scenario> {
        scenarios::read_one(&self.0, id)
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

    /// Deletes a scenario with its answers.
    pub fn remove(&self, id: &str) -> Result<()> {
        std::fs::remove_file(self.path_of(id)).at(&self.path_of(id))
    }
}
