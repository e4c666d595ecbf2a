//! The models that a server knows, by name. A request's name is only ever looked up, never opened.

mod file;
mod listed;

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use axum::body::Bytes;
use chessmarro_chess::sentence;
use chessmarro_infer::{BackendChoice, Runner};
use chessmarro_io::{AtomicFile, IfExists};
use chessmarro_model::{Model, STARTER, snapshots};
use chessmarro_play::tournament::{models_in, name_of};
use chessmarro_play::{CLASSIC, EngineKind, Evaluator};
pub use file::read_model;
use file::{FileVersion, ModelFile};
use listed::Kind;
pub use listed::Listed;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::error::Error;
use crate::limits;
use crate::network_file::network_file;
use crate::problem::{Code, Problem, Result, at_most};

const UPLOADS_FOLDER: &str = "models";
pub const RUNS_FOLDER: &str = "runs";

/// A model that the server was started with.
struct Served {
    name: String,
    /// The argument that named it.
    path: PathBuf,
    model: Model,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum CacheKey {
    Served(String),
    File(FileVersion),
}

pub struct Models {
    /// The first is the default.
    served: Vec<Served>,
    folder: Option<PathBuf>,
    pub running: chessmarro_infer::RunOptions,
    /// Outside the cache, so that it is never unloaded.
    default_evaluator: Evaluator,
    /// A failure is kept too, so that a broken file is read only once.
    evaluators: Cache<CacheKey, Result<Evaluator>>,
    network_files: Cache<CacheKey, Result<Bytes>>,
    descriptions: Mutex<HashMap<FileVersion, Listed>>,
    /// Held from checking a new name until its file is written, so one new model is in memory at a time.
    adding: Mutex<()>,
}

impl Models {
    /// Loads the first of `given`. `starter` is always served.
    pub fn open(
        mut given: Vec<(PathBuf, Model)>,
        folder: Option<PathBuf>,
        running: chessmarro_infer::RunOptions,
    ) -> Result<Self, Error> {
        if given.iter().all(|(path, _)| name_of(path) != STARTER) {
            given.push((STARTER.into(), Model::starter()));
        }
        let mut served = Vec::new();
        for (path, model) in given {
            let name = free_name(&name_of(&path), &served);
            served.push(Served { name, path, model });
        }
        let default_evaluator =
            Evaluator::start(served[0].model.clone(), &running.clone().into()).map_err(|cause| {
                Error::Model {
                    name: served[0].name.clone(),
                    cause: Box::new(cause),
                }
            })?;
        Ok(Models {
            served,
            folder,
            running,
            default_evaluator,
            evaluators: Cache::new(limits::MAX_LOADED_MODELS - 1),
            network_files: Cache::new(limits::MAX_LOADED_MODELS),
            descriptions: Mutex::default(),
            adding: Mutex::default(),
        })
    }

    pub fn default_name(&self) -> &str {
        &self.served[0].name
    }

    pub fn default_evaluator(&self) -> &Evaluator {
        &self.default_evaluator
    }

    /// The network that says how players of each rating move. What is fitted to it fits no other.
    pub fn rating_network(&self) -> Result<Evaluator> {
        self.evaluator(STARTER)
    }

    /// Whether other sites may use it. The class's own are classroom data.
    pub fn is_public(&self, name: &str) -> bool {
        name == CLASSIC || self.served(name).is_some()
    }

    pub fn list(&self) -> Vec<Listed> {
        let mut list: Vec<_> = self
            .served
            .iter()
            .map(|served| Listed::of(&served.name, Kind::Served, &served.model))
            .collect();
        list.push(Listed::unread(CLASSIC, Kind::Classic));
        list.extend(self.uploads().iter().map(|file| self.describe(file)));
        list.extend(
            self.checkpoints()
                .iter()
                .map(|file| Listed::unread(&file.name, file.kind)),
        );
        list
    }

    pub fn model(&self, name: &str) -> Result<Model> {
        match self.served(name) {
            Some(served) => Ok(served.model.clone()),
            None if name == CLASSIC => Err(Problem::new(Code::NoNetwork, "classic has no network")),
            None => self.file(name)?.read(),
        }
    }

    /// For the pages' own engine. A class asks for the same one at once, so it is packed once.
    pub fn network_file(&self, name: &str) -> Result<Bytes> {
        let pack = || {
            let model = self.model(name)?;
            let is_small = model.parameters() <= limits::MAX_BROWSER_PARAMETERS;
            let file = is_small.then(|| network_file(&model)).flatten();
            file.map(Bytes::from)
                .ok_or_else(|| Problem::new(Code::ServerOnly, format!("{name} runs only on the server")))
        };
        let Ok(file) = self
            .network_files
            .get_or_insert_with(&self.key(name)?, || Ok::<_, Infallible>(pack()));
        file
    }

    pub fn engine(&self, name: &str) -> Result<EngineKind> {
        if name == CLASSIC {
            Ok(EngineKind::Classic)
        } else {
            self.evaluator(name).map(EngineKind::Network)
        }
    }

    /// Those who ask while it loads wait for it, and nobody else does.
    pub fn evaluator(&self, name: &str) -> Result<Evaluator> {
        if name == self.default_name() {
            return Ok(self.default_evaluator.clone());
        }
        let Ok(evaluator) = self.evaluators.get_or_insert_with(&self.key(name)?, || {
            Ok::<_, Infallible>(self.start_evaluator(name))
        });
        evaluator
    }

    /// Fails unless a new model could take this name.
    pub fn check_new_name(&self, name: &str) -> Result<()> {
        if !is_valid_name(name) {
            let max = limits::MAX_NAME_CHARS;
            let rule = sentence!(
                "model_name",
                "a model's name is up to {max} letters, digits, - and _",
                max = max
            );
            return Err(Problem::new(Code::BadName, rule));
        }
        if cfg!(windows) && is_device_name(name) {
            let cause = format!("Windows keeps the name {name} for itself; choose another");
            return Err(Problem::new(Code::BadName, cause));
        }
        // A checkpoint's name has an @, so it cannot be the same.
        let uploads = self.uploads();
        let mut taken = uploads
            .iter()
            .map(|file| file.name.as_str())
            .chain(self.served.iter().map(|served| served.name.as_str()))
            .chain([CLASSIC]);
        // Some file systems take names that differ in case for one.
        if taken.any(|taken| taken.to_lowercase() == name.to_lowercase()) {
            return Err(Problem::new(
                Code::NameTaken,
                format!("there is already a model called {name}"),
            ));
        }
        at_most("models", uploads.len() + 1, limits::MAX_MODELS)?;
        Ok(())
    }

    /// An upload, which waits for its turn before it is read.
    pub fn add_file(&self, name: &str, path: &Path) -> Result<()> {
        let _adding = self.adding.lock();
        self.check_new_name(name)?;
        let model = read_model(name, path)?;
        at_most(
            "weights in a model",
            model.parameters(),
            limits::MAX_UPLOAD_PARAMETERS,
        )?;
        self.keep(name, &model)
    }

    pub fn add(&self, name: &str, model: &Model) -> Result<()> {
        let _adding = self.adding.lock();
        self.check_new_name(name)?;
        self.keep(name, model)
    }

    /// It must give a move for the first position before it is kept.
    fn keep(&self, name: &str, model: &Model) -> Result<()> {
        // The reference back end holds the weights once, where the native one lays them out six times over.
        let mut trying = chessmarro_infer::RunOptions {
            backend: Some(BackendChoice::Reference),
            ..chessmarro_infer::RunOptions::default()
        };
        trying.isolation.clone_from(&self.running.isolation);
        Runner::with(model, &trying)
            .and_then(|runner| runner.predict(&shakmaty::Chess::new()))
            .map_err(|error| Problem::unloadable_model(name, file::cause_of(&error, Path::new(name))))?;
        let folder = self.folder.as_ref().expect("only a classroom adds models");
        // An export stays as it came, so that it keeps only its own inputs.
        let (ending, bytes) = match (&model.export, model.onnx_file()) {
            (Some(export), _) => ("onnx", export.bytes.to_vec()),
            (None, Some(file)) => ("onnx", file.bytes.to_vec()),
            (None, None) => ("safetensors", model.to_bytes()),
        };
        let path = folder.join(UPLOADS_FOLDER).join(format!("{name}.{ending}"));
        AtomicFile::write(&path, &bytes, IfExists::Refuse).map_err(Problem::internal)
    }

    /// Its run, if it has one, stays.
    pub fn remove(&self, name: &str) -> Result<()> {
        match self.file(name) {
            Ok(file) if file.kind == Kind::Class && file.path.is_file() => {
                std::fs::remove_file(file.path).map_err(Problem::internal)
            }
            Err(unknown) if !self.is_public(name) => Err(unknown),
            _ => Err(Problem::new(
                Code::NotRemovable,
                "only an uploaded or fine-tuned model can be deleted",
            )),
        }
    }

    fn key(&self, name: &str) -> Result<CacheKey> {
        Ok(if self.is_public(name) {
            CacheKey::Served(name.to_owned())
        } else {
            CacheKey::File(self.file(name)?.version())
        })
    }

    fn served(&self, name: &str) -> Option<&Served> {
        self.served.iter().find(|served| served.name == name)
    }

    fn start_evaluator(&self, name: &str) -> Result<Evaluator> {
        Evaluator::start(self.model(name)?, &self.running.clone().into())
            .map_err(|error| Problem::unloadable_model(name, error.to_string()))
    }

    fn describe(&self, file: &ModelFile) -> Listed {
        let mut descriptions = self.descriptions.lock();
        let listed = descriptions
            .entry(file.version())
            .or_insert_with(|| match file.read() {
                Ok(model) => Listed::of(&file.name, file.kind, &model),
                Err(problem) => Listed::broken(&file.name, file.kind, &problem),
            });
        // A file's name here depends on the files beside it.
        listed.renamed(&file.name)
    }

    /// Checkpoints are looked through only for a name that no upload has.
    fn file(&self, name: &str) -> Result<ModelFile> {
        let find_in = |files: Vec<ModelFile>| files.into_iter().find(|file| file.name == name);
        find_in(self.uploads())
            .or_else(|| find_in(self.checkpoints()))
            .ok_or_else(|| Problem::unknown_model(name))
    }

    /// The folder is read each time, so that a file copied into it needs no restart.
    fn paths_in(&self, subfolder: &str) -> Vec<PathBuf> {
        self.folder
            .as_ref()
            .and_then(|folder| models_in(&folder.join(subfolder)).ok())
            .unwrap_or_default()
    }

    fn uploads(&self) -> Vec<ModelFile> {
        let mut files: Vec<ModelFile> = Vec::new();
        for path in self.paths_in(UPLOADS_FOLDER) {
            let mut name = name_of(&path);
            if self.is_public(&name) || files.iter().any(|file| file.name == name) {
                name = path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
            }
            files.push(ModelFile {
                name,
                kind: Kind::Class,
                path,
            });
        }
        files
    }

    fn checkpoints(&self) -> Vec<ModelFile> {
        let served_runs = self
            .served
            .iter()
            .map(|served| (served.name.clone(), served.path.clone()));
        let class_runs = self
            .paths_in(RUNS_FOLDER)
            .into_iter()
            .map(|run| (name_of(&run), run));
        let mut files = Vec::new();
        for (name, run) in served_runs.chain(class_runs) {
            for (step, path) in snapshots::of(&run) {
                files.push(ModelFile {
                    name: format!("{name}@{step}"),
                    kind: Kind::Checkpoint,
                    path,
                });
            }
        }
        files
    }
}

/// `wanted`, or else `wanted-2`, `wanted-3` and so on.
fn free_name(wanted: &str, served: &[Served]) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while name == CLASSIC || served.iter().any(|served| served.name == name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

fn is_device_name(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    )
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
        && name.chars().count() <= limits::MAX_NAME_CHARS
}
