//! Reads a classroom's folder: a file that marks it, and `scenarios/ID.jsonl` for each scenario.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chessmarro_io::is_clutter;
use serde_json::Value;

use crate::error::{AtPath, Error, Result};
use crate::record::Scenario;
use crate::text::read_text;

/// The newest classroom format that this build reads, and the one it writes.
pub const FORMAT_VERSION: u64 = 1;
pub const MARK: &str = "classroom.json";
pub const SCENARIOS: &str = "scenarios";
const MAX_FILE_BYTES: u64 = 16 << 20;

pub fn is_classroom(folder: &Path) -> bool {
    folder.join(MARK).is_file()
}

pub fn check_version(classroom: &Path) -> Result<()> {
    let mark = classroom.join(MARK);
    let text = read_text(&mark, 1 << 16).at(&mark)?;
    let version = serde_json::from_str::<Value>(&text)
        .ok()
        .and_then(|mark| mark["version"].as_u64());
    match version {
        Some(..=FORMAT_VERSION) => Ok(()),
        Some(version) => Err(Error::input(
            classroom.display(),
            format!("it has classroom format {version}, from a newer Chessmarro; upgrade to read it"),
        )),
        None => Err(Error::input(
            mark.display(),
            format!("it should hold {{\"version\":{FORMAT_VERSION}}}"),
        )),
    }
}

pub fn path_of(classroom: &Path, id: &str) -> PathBuf {
    classroom.join(SCENARIOS).join(format!("{id}.jsonl"))
}

pub fn read_one(classroom: &Path, id: &str) -> Result<Scenario> {
    let path = path_of(classroom, id);
    let text = read_text(&path, MAX_FILE_BYTES).at(&path)?;
    Scenario::from_text(&text).map_err(|problem| Error::input(path.display(), problem.to_string()))
}

pub fn read_all(classroom: &Path) -> Result<BTreeMap<String, Scenario>> {
    let folder = classroom.join(SCENARIOS);
    let mut scenarios = BTreeMap::new();
    if !folder.is_dir() {
        return Ok(scenarios);
    }
    for file in folder.read_dir().at(&folder)? {
        let name = file.at(&folder)?.file_name().to_string_lossy().into_owned();
        if let Some(id) = name.strip_suffix(".jsonl").filter(|_| !is_clutter(&name)) {
            scenarios.insert(id.to_owned(), read_one(classroom, id)?);
        }
    }
    Ok(scenarios)
}
