//! All that a server holds.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chessmarro_data::atomic::{AtomicFile, IfExists, open_locked};
use chessmarro_data::classroom::Classroom;
use chessmarro_play::Evaluator;
use tokio::sync::Semaphore;

use crate::access::Keys;
use crate::competition::Competition;
use crate::job::Job;
use crate::models::Models;
use crate::problem::{Problem, Result};
use crate::scenarios::Scenarios;
use crate::training::Training;
use crate::{Error, Options, limits};

/// Keys and other things that do not belong in git.
const PRIVATE: &str = ".private";

pub struct App {
    pub keys: Keys,
    pub is_on_loopback: bool,
    pub models: Models,
    /// Held, so that it is never unloaded.
    pub usual: Evaluator,
    pub searches: Arc<Semaphore>,
    pub uploads: Arc<Semaphore>,
    pub reviews: Arc<Semaphore>,
    pub tickets: crate::api::Tickets,
    pub program: PathBuf,
    pub arguments: Vec<std::ffi::OsString>,
    pub threads: Option<usize>,
    class: Option<Class>,
}

/// What only a server with a folder has.
pub struct Class {
    pub folder: PathBuf,
    pub scenarios: Scenarios,
    pub training: Job<Training>,
    pub competition: Job<Competition>,
    _lock: File,
}

impl App {
    pub fn open(options: Options) -> Result<Self, Error> {
        let class = options.folder.as_deref().map(Class::open).transpose()?;
        let keys = class.as_ref().map_or_else(Keys::random, |class| {
            Keys::kept_in(&class.folder.join(PRIVATE).join("keys.json"))
        })?;
        let models = Models::new(
            options.models,
            class.as_ref().map(|class| class.folder.clone()),
            options.running,
        );
        let usual = models
            .evaluator(models.usual())
            .map_err(|problem| Error::Start(problem.error))?;
        Ok(App {
            keys,
            is_on_loopback: options.address.ip().is_loopback(),
            models,
            usual,
            searches: Arc::new(Semaphore::new(limits::SEARCHES)),
            uploads: Arc::new(Semaphore::new(limits::UPLOADS)),
            reviews: Arc::new(Semaphore::new(limits::REVIEWS)),
            tickets: Default::default(),
            program: options.program,
            arguments: options.arguments,
            threads: options.threads,
            class,
        })
    }

    pub fn class(&self) -> Result<&Class> {
        self.class.as_ref().ok_or(Problem::missing(
            "this server has no classroom; start it with a folder, as in `chessmarro serve class`",
        ))
    }

    pub fn stop_jobs(&self) {
        self.class.iter().for_each(|class| {
            class.training.stop();
            class.competition.stop();
        });
    }
}

impl Class {
    fn open(folder: &Path) -> Result<Self, Error> {
        let folder = std::path::absolute(folder).map_err(|cause| chessmarro_data::Error::Io {
            path: folder.to_owned(),
            cause,
        })?;
        let classroom = Classroom::create(&folder)?;
        let private = folder.join(PRIVATE);
        AtomicFile::write(&private.join(".gitignore"), b"*\n", IfExists::Replace)?;
        Ok(Class {
            _lock: open_locked(&private.join("lock"), &folder)?,
            scenarios: Scenarios::open(classroom)?,
            training: Job::kept_in(private.join("training.json")),
            competition: Job::kept_in(private.join("competition.json")),
            folder,
        })
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
