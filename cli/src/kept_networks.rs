//! A job keeps a copy of each shipped network that it uses, so that it can go on after a later release has given
//! that name to another network, or has retired it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chessmarro_io::{AtomicFile, IfExists};
use chessmarro_model::{MODEL_FILE, Model, STARTER, Shipped};

use crate::console::Console;

/// In a job's folder, or at the end of a hidden name beside its file.
pub const FOLDER: &str = ".networks";

pub struct KeptNetworks {
    folder: PathBuf,
    goes_on: bool,
    /// What `starter` means to a job of a release that kept no copies.
    earlier_starter: Option<&'static Shipped>,
    unsaved: RefCell<Vec<(PathBuf, &'static Shipped)>>,
}

impl KeptNetworks {
    /// `goes_on` is false for a job that starts afresh, whatever the folder holds.
    pub fn new(
        folder: PathBuf,
        goes_on: bool,
        earlier_starter: impl FnOnce() -> Option<&'static Shipped>,
    ) -> Self {
        let has_copies = folder.exists();
        KeptNetworks {
            folder,
            goes_on,
            earlier_starter: (goes_on && !has_copies).then(earlier_starter).flatten(),
            unsaved: RefCell::default(),
        }
    }

    /// What to load for a MODEL argument.
    pub fn resolve(&self, argument: &Path, console: &Console) -> Result<PathBuf> {
        let is_bare_name = argument.file_name() == Some(argument.as_os_str());
        if !is_bare_name || argument.is_file() || argument.join(MODEL_FILE).exists() {
            return Ok(argument.to_owned());
        }
        let name = argument.display();
        let copy = self.folder.join(format!("{name}.safetensors"));
        let shipped = if self.goes_on && copy.exists() {
            let Some(shipped) = Shipped::of(&Model::load(&copy)?) else {
                console.say(format_args!(
                    "this job began with an earlier {name}, and goes on with its copy of it"
                ));
                return Ok(copy);
            };
            shipped
        } else {
            let earlier = self.earlier_starter.filter(|_| argument == Path::new(STARTER));
            let Some(shipped) = earlier.or(Shipped::meant_by(argument)) else {
                return Ok(argument.to_owned());
            };
            self.unsaved.borrow_mut().push((copy, shipped));
            shipped
        };
        if argument != Path::new(shipped.name) {
            console.say(format_args!(
                "this job began with an earlier {name}, and goes on with it; it is now called {}",
                shipped.name
            ));
        }
        Ok(shipped.name.into())
    }

    /// Call it once the job has begun, and the folder is its own. The job can do without, so a failure is only told.
    pub fn save(&self, console: &Console) {
        for (path, shipped) in self.unsaved.take() {
            if let Err(error) = AtomicFile::write(&path, shipped.file, IfExists::Replace) {
                console.say(format_args!(
                    "warning: no copy of {} is kept: {error}",
                    shipped.name
                ));
            }
        }
    }

    /// For a job that cannot go on once it has finished.
    pub fn remove(self) {
        let _ = std::fs::remove_dir_all(self.folder);
    }
}
