//! A model that is on the disk.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chessmarro_chess::Sentence;
use chessmarro_infer::LoadOptions;
use chessmarro_model::{MODEL_FILE, Model};

use super::listed::Kind;
use crate::problem::{Problem, Result};

pub struct ModelFile {
    pub name: String,
    pub kind: Kind,
    /// A file, or a run's folder.
    pub path: PathBuf,
}

/// A file as it was at some time, so that a new one of the same name is read anew.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileVersion {
    path: PathBuf,
    modified: Option<SystemTime>,
}

impl ModelFile {
    pub fn version(&self) -> FileVersion {
        let file = if self.path.is_dir() {
            self.path.join(MODEL_FILE)
        } else {
            self.path.clone()
        };
        FileVersion {
            path: self.path.clone(),
            modified: file.metadata().and_then(|metadata| metadata.modified()).ok(),
        }
    }

    pub fn read(&self) -> Result<Model> {
        read_model(&self.name, &self.path)
    }
}

/// An error calls the model `name`, and does not say where the file is.
pub fn read_model(name: &str, path: &Path) -> Result<Model> {
    let options = LoadOptions {
        mirror: None,
        is_upload: true,
    };
    match chessmarro_infer::load(path, options, &mut |_| ControlFlow::Continue(())) {
        Ok(loaded) => Ok(loaded.model),
        Err(error) => Err(Problem::unloadable_model(name, cause_of(&error, path))),
    }
}

pub fn cause_of(error: &chessmarro_infer::Error, path: &Path) -> Sentence {
    use chessmarro_model::Error::InFile;
    match error {
        chessmarro_infer::Error::Model(InFile { cause, .. }) => Sentence::of_error("model", &**cause),
        chessmarro_infer::Error::Model(cause) => Sentence::of_error("model", cause),
        other => other
            .to_string()
            .replace(&*path.to_string_lossy(), "the file")
            .into(),
    }
}
