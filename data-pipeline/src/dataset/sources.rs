//! A run folder's note of where its data is, so that `eval` can tell which positions it has seen.

use std::path::{Path, PathBuf};

use chessmarro_io::{AtomicFile, IfExists};
use serde::{Deserialize, Serialize};

use crate::error::{AtPath, Error, Result};
use crate::text::read_text;

/// The files that a run trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    /// The files and folders.
    pub paths: Vec<PathBuf>,
    /// What earlier releases held out. Later models say so themselves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out_fold: Option<u8>,
}

impl Sources {
    /// Its name within a run folder.
    pub const FILE: &str = "sources.json";

    /// Notes those of `paths` that exist. They are kept relative to the run, so that the note holds
    /// no home folder's name and survives a move of both.
    pub fn write(run: &Path, paths: &[PathBuf], held_out_fold: Option<u8>) -> Result<()> {
        let base = run.canonicalize().at(run)?;
        let relative = paths
            .iter()
            .filter_map(|path| pathdiff::diff_paths(path.canonicalize().ok()?, &base));
        let sources = Sources {
            paths: relative.filter(|path| path.to_str().is_some()).collect(),
            held_out_fold,
        };
        let text = serde_json::to_vec(&sources).expect("plain data");
        Ok(AtomicFile::write(
            &run.join(Sources::FILE),
            &text,
            IfExists::Replace,
        )?)
    }

    /// The note in a run folder, if it has one, with only the paths that are still there.
    pub fn read(run: &Path) -> Result<Option<Self>> {
        let file = run.join(Sources::FILE);
        if !file.is_file() {
            return Ok(None);
        }
        let sources: Sources = serde_json::from_str(&read_text(&file, 1 << 20).at(&file)?)
            .map_err(|error| Error::input(file.display(), format!("{error}; it can be deleted")))?;
        let paths = sources
            .paths
            .iter()
            .filter_map(|path| run.join(path).canonicalize().ok());
        Ok(Some(Sources {
            paths: paths.filter(|path| path.is_file() || path.is_dir()).collect(),
            ..sources
        }))
    }
}
