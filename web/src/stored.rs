//! A value that is in memory to read, and in a JSON file before any change to it is acknowledged.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_io::{AtPath, AtomicFile, IfExists};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::damaged::set_aside;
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
    /// With no file yet, or a damaged one, it has its default value.
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let value = if path.exists() { read(&path)? } else { None };
        Ok(Stored {
            path,
            value: Mutex::new(Arc::new(value.unwrap_or_default())),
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
        self.save(content).map(|()| outcome)
    }

    /// For work on many values at once: it passes over one that is closed, and writes only one that changes.
    pub fn change_if_open(&self, change: impl FnOnce(&mut T)) -> Result<()>
    where
        T: PartialEq,
    {
        let is_open = self.is_open.lock();
        let mut content = T::clone(&self.get());
        change(&mut content);
        if !*is_open || content == *self.get() {
            return Ok(());
        }
        self.save(content)
    }

    fn save(&self, content: T) -> Result<()> {
        let file = File {
            version: FORMAT_VERSION,
            content: &content,
        };
        let json = serde_json::to_vec(&file).expect("plain data");
        AtomicFile::write(&self.path, &json, IfExists::Replace).map_err(Problem::internal)?;
        *self.value.lock() = Arc::new(content);
        Ok(())
    }

    /// Waits for a change that is under way, and refuses all later ones, so that its folder can be removed.
    pub fn close(&self) {
        *self.is_open.lock() = false;
    }
}

/// `None` if the file is damaged, and has been set aside.
fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let file: Option<File<serde_json::Value>> = serde_json::from_slice(&std::fs::read(path).at(path)?).ok();
    if file.as_ref().is_some_and(|file| file.version > FORMAT_VERSION) {
        return Err(Error::NewerVersion(path.to_owned()));
    }
    let content = file.and_then(|file| T::deserialize(file.content).ok());
    if content.is_none() {
        set_aside(path)?;
    }
    Ok(content)
}
