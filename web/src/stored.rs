//! A value that is in memory to read, and in a JSON file before any change to it is acknowledged.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_io::{AtPath, AtomicFile, IfExists};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::problem::{Problem, Result};

const FORMAT_VERSION: u32 = 1;

pub struct Stored<T> {
    path: PathBuf,
    value: Mutex<Arc<T>>,
    /// Held while the disk is written, which readers then need not wait for. False once it is closed.
    is_open: Mutex<bool>,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    version: u32,
    content: T,
}

impl<T: Clone + Default + Serialize + DeserializeOwned> Stored<T> {
    /// With no file yet, it has its default value.
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let value = if path.exists() { read(&path)? } else { T::default() };
        Ok(Stored {
            path,
            value: Mutex::new(Arc::new(value)),
            is_open: Mutex::new(true),
        })
    }

    pub fn get(&self) -> Arc<T> {
        self.value.lock().clone()
    }

    /// If `change` or the disk fails, nothing has changed.
    pub fn change<V>(&self, change: impl FnOnce(&mut T) -> Result<V>) -> Result<V> {
        let is_open = self.is_open.lock();
        if !*is_open {
            return Err(Problem::not_found("it has been erased"));
        }
        let mut content = T::clone(&self.get());
        let outcome = change(&mut content)?;
        let file = File {
            version: FORMAT_VERSION,
            content: &content,
        };
        let json = serde_json::to_vec(&file).expect("plain data");
        AtomicFile::write(&self.path, &json, IfExists::Replace).map_err(Problem::internal)?;
        *self.value.lock() = Arc::new(content);
        Ok(outcome)
    }

    /// Waits for a change that is under way, and refuses all later ones, so that its folder can be removed.
    pub fn close(&self) {
        *self.is_open.lock() = false;
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let damaged = |problem: String| Error::Damaged {
        path: path.to_owned(),
        problem,
    };
    let bytes = std::fs::read(path).at(path)?;
    let file: File<serde_json::Value> =
        serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
    if file.version > FORMAT_VERSION {
        return Err(Error::NewerVersion(path.to_owned()));
    }
    T::deserialize(file.content).map_err(|error| damaged(error.to_string()))
}
