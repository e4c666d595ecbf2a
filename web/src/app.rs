//! All that a server holds.

use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chessmarro_data::scenarios::folder::SCENARIOS;
use chessmarro_infer::Isolation;
use chessmarro_io::{AtPath, AtomicFile, IfExists, open_locked};
use chessmarro_play::review::Judge;
use parking_lot::Mutex;

use crate::classroom::Classroom;
use crate::competition::Competition;
use crate::course::{Assignment, Settings};
use crate::damaged::set_aside_in;
use crate::error::Error;
use crate::exercise_store::{self, Exercises};
use crate::job::Job;
use crate::keys::Keys;
use crate::limits;
use crate::models::Models;
use crate::names::FormerNames;
use crate::options::ServerOptions;
use crate::problem::{Problem, Result};
use crate::ranking::Ranking;
use crate::reviews::RunningReviews;
use crate::scenarios::Scenarios;
use crate::slots::Slots;
use crate::stored::Stored;
use crate::students::Students;
use crate::training::{Program, Training};

/// Keys, students' own work and other things that do not belong in git.
const PRIVATE_FOLDER: &str = ".private";

/// How a route gets the app.
pub type Shared = axum::extract::State<Arc<App>>;

pub struct App {
    pub keys: Keys,
    pub is_on_loopback: bool,
    pub is_space: bool,
    pub address: SocketAddr,
    pub models: Models,
    /// The outside engine that judges games, if there is one.
    pub engine: Option<Judge>,
    pub searches: Slots,
    pub uploads: Slots,
    pub reviews: Slots,
    pub running_reviews: RunningReviews,
    pub program: Program,
    pub release_memory: fn(),
    class: Option<Class>,
}

/// What only a server with a folder has.
pub struct Class {
    pub folder: PathBuf,
    pub scenarios: Scenarios,
    pub training: Job<Training>,
    pub competition: Job<Competition>,
    pub ranking: Job<Ranking>,
    pub students: Students,
    pub former_names: FormerNames,
    /// Held from finding a model's name free until an upload or a fine-tune has taken it.
    pub naming_models: Mutex<()>,
    pub exercises: Exercises,
    pub assignments: Stored<Vec<Assignment>>,
    pub settings: Stored<Settings>,
    /// Why students' games are not being examined.
    pub examining_error: Mutex<Option<chessmarro_chess::Sentence>>,
    _lock: File,
}

impl App {
    pub fn open(options: ServerOptions) -> Result<Self, Error> {
        let class = options.folder.as_deref().map(Class::open).transpose()?;
        let folder = class.as_ref().map(|class| class.folder.clone());
        let keys = match &folder {
            Some(folder) => Keys::load_or_create(&folder.join(PRIVATE_FOLDER).join("keys.json"))?,
            None => Keys::random()?,
        };
        let mut running = options.running;
        // One thread, so that the class's other searches keep the rest.
        running.isolation = Some(Isolation::by_command(&options.program, &options.arguments, 1));
        let engine = options.engine.map(|program| Judge::engine(&program, Vec::new()));
        Ok(App {
            keys,
            is_on_loopback: options.address.ip().is_loopback(),
            is_space: options.is_space,
            address: options.address,
            models: Models::open(options.models, folder, running)?,
            engine: engine
                .transpose()
                .map_err(|cause| Error::Engine(Box::new(cause)))?,
            searches: Slots::new(limits::MAX_SEARCHES),
            uploads: Slots::new(limits::MAX_UPLOADS),
            reviews: Slots::new(limits::MAX_REVIEWS),
            running_reviews: RunningReviews::default(),
            program: Program {
                path: options.program,
                arguments: options.arguments,
                threads: options.threads,
            },
            release_memory: options.release_memory,
            class,
        })
    }

    pub fn class(&self) -> Result<&Class> {
        self.class.as_ref().ok_or_else(|| {
            Problem::not_found(
                "this server has no classroom; start it with a folder, as in `chessmarro serve class`",
            )
        })
    }

    pub fn stop_jobs(&self) {
        if let Some(class) = &self.class {
            class.training.stop();
            class.competition.stop();
            class.ranking.stop();
        }
    }
}

impl Class {
    fn open(folder: &Path) -> Result<Self, Error> {
        let folder = std::path::absolute(folder).at(folder)?;
        let classroom = Classroom::create(&folder)?;
        let private = folder.join(PRIVATE_FOLDER);
        AtomicFile::write(&private.join(".gitignore"), b"*\n", IfExists::Replace)?;
        let class = Class {
            _lock: open_locked(&private.join("lock"), &folder)?,
            scenarios: Scenarios::open(classroom)?,
            training: Job::open(private.join("training.json"), &folder),
            competition: Job::open(private.join("competition.json"), &folder),
            ranking: Job::open(private.join("ranking.json"), &folder),
            students: Students::open(private.join("students"))?,
            former_names: FormerNames::open(private.join("names.json"))?,
            naming_models: Mutex::default(),
            exercises: Exercises::open(&folder)?,
            assignments: Stored::open(private.join("assignments.json"))?,
            settings: Stored::open(private.join("settings.json"))?,
            examining_error: Mutex::default(),
            folder,
        };
        // git may have brought a corrected solution.
        class.mark_again()?;
        Ok(class)
    }

    /// The files that could not be read, by their paths within the folder, each with its student if it has one.
    pub fn damaged_files(&self) -> Vec<String> {
        let named = |path: PathBuf| {
            path.strip_prefix(&self.folder)
                .unwrap_or(&path)
                .display()
                .to_string()
        };
        let folders =
            ["", SCENARIOS, exercise_store::FOLDER, PRIVATE_FOLDER].map(|name| self.folder.join(name));
        let mut files: Vec<_> = folders
            .iter()
            .flat_map(|folder| set_aside_in(folder))
            .map(named)
            .collect();
        for student in self.students.all() {
            let paths = student.damaged_files().into_iter();
            files.extend(paths.map(|path| format!("{} ({})", named(path), student.nickname())));
        }
        files
    }
}
