//! The models that a server knows, by name. A request's name is only ever looked up, never opened.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use chessmarro_data::atomic::{AtomicFile, IfExists};
use chessmarro_model::{Model, STARTER, snapshots};
use chessmarro_play::tournament::{models_in, name_of};
use chessmarro_play::{Brain, CLASSIC, Evaluator};
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::lock;
use crate::limits;
use crate::problem::{Problem, Result, at_most};

const UPLOADS: &str = "models";
pub const RUNS: &str = "runs";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Named when the server was started, or built in.
    Served,
    /// The engine with no network.
    Classic,
    /// Uploaded or fine-tuned.
    Class,
    /// From along the way of a run.
    Checkpoint,
}

/// One of the server's models.
#[derive(Clone, Serialize, ToSchema)]
pub struct Listed {
    name: String,
    kind: Kind,
    parameters: Option<usize>,
    /// The model that it was fine-tuned from.
    parent: Option<String>,
    /// Whether it takes `elo`.
    rating_aware: bool,
    /// Why it cannot be loaded.
    error: Option<String>,
}

/// A file as it was at some time, so that a new one of the same name is read anew.
type Version = (PathBuf, Option<SystemTime>);
type Loading = Arc<OnceLock<Result<Evaluator>>>;

pub struct Models {
    /// With their names, and the arguments that named them.
    served: Vec<(String, PathBuf, Model)>,
    folder: Option<PathBuf>,
    pub running: chessmarro_infer::Options,
    /// The one last used comes last.
    loaded: Mutex<Vec<(Version, Loading)>>,
    listed: Mutex<HashMap<Version, Listed>>,
    adding: Mutex<()>,
}

impl Models {
    pub fn new(
        given: Vec<(PathBuf, Model)>,
        folder: Option<PathBuf>,
        running: chessmarro_infer::Options,
    ) -> Self {
        let mut served: Vec<(String, PathBuf, Model)> = Vec::new();
        let has_starter = given.iter().any(|(path, _)| name_of(path) == STARTER);
        for (path, model) in given
            .into_iter()
            .chain((!has_starter).then(|| (STARTER.into(), Model::starter())))
        {
            let mut names = [name_of(&path)]
                .into_iter()
                .chain((2..).map(|number| format!("{}-{number}", name_of(&path))));
            let name = names.find(|name| name != CLASSIC && served.iter().all(|(taken, ..)| taken != name));
            served.push((name.expect("there are numbers enough"), path, model));
        }
        Models {
            served,
            folder,
            running,
            loaded: Mutex::default(),
            listed: Mutex::default(),
            adding: Mutex::default(),
        }
    }

    pub fn usual(&self) -> &str {
        &self.served[0].0
    }

    /// Whether other sites may use it. The class's own are classroom data.
    pub fn is_public(&self, name: &str) -> bool {
        name == CLASSIC || self.served.iter().any(|(own, ..)| own == name)
    }

    /// The folder is read each time, so that a file copied into it needs no restart.
    fn files(&self) -> Vec<(String, Kind, PathBuf)> {
        let within = |name| {
            self.folder
                .iter()
                .flat_map(|folder| models_in(&folder.join(name)).unwrap_or_default())
                .collect::<Vec<_>>()
        };
        let mut files: Vec<(String, Kind, PathBuf)> = Vec::new();
        for path in within(UPLOADS) {
            let name = name_of(&path);
            let whole = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let is_taken = self.is_public(&name) || files.iter().any(|(taken, ..)| *taken == name);
            files.push((if is_taken { whole } else { name }, Kind::Class, path));
        }
        let runs = self
            .served
            .iter()
            .map(|(name, path, _)| (name.clone(), path.clone()));
        for (name, run) in runs.chain(within(RUNS).into_iter().map(|run| (name_of(&run), run))) {
            files.extend(
                snapshots::of(&run)
                    .into_iter()
                    .map(|(step, path)| (format!("{name}@{step}"), Kind::Checkpoint, path)),
            );
        }
        files
    }

    fn file(&self, name: &str) -> Result<(Kind, PathBuf)> {
        let found = self.files().into_iter().find(|(own, ..)| own == name);
        found
            .map(|(_, kind, path)| (kind, path))
            .ok_or_else(|| unknown(name))
    }

    pub fn list(&self) -> Vec<Listed> {
        let blank = |name: &str, kind| Listed {
            name: name.to_owned(),
            kind,
            parameters: None,
            parent: None,
            rating_aware: false,
            error: None,
        };
        let of = |name: &str, kind, model: &Model| Listed {
            parameters: Some(model.parameters()),
            parent: model
                .provenance
                .parent
                .as_deref()
                .map(|parent| parent.trim_end_matches(".safetensors").to_owned()),
            rating_aware: model.graph().rating().is_some(),
            ..blank(name, kind)
        };
        let mut known = lock(&self.listed);
        let files = self.files().into_iter().map(|(name, kind, path)| match kind {
            Kind::Checkpoint => blank(&name, kind),
            _ => {
                let failed = |problem: Problem| Listed {
                    error: Some(problem.error),
                    ..blank(&name, kind)
                };
                let listed = known.entry(version(&path)).or_insert_with(|| {
                    read(&name, &path).map_or_else(failed, |model| of(&name, kind, &model))
                });
                Listed {
                    name: name.clone(),
                    ..listed.clone()
                }
            }
        });
        let served = self
            .served
            .iter()
            .map(|(name, _, model)| of(name, Kind::Served, model));
        served
            .chain([blank(CLASSIC, Kind::Classic)])
            .chain(files)
            .collect()
    }

    pub fn model(&self, name: &str) -> Result<Model> {
        match self.served.iter().find(|(own, ..)| own == name) {
            Some((.., model)) => Ok(model.clone()),
            None if name == CLASSIC => Err(Problem::invalid("no_network", "classic has no network")),
            None => read(name, &self.file(name)?.1),
        }
    }

    pub fn brain(&self, name: &str) -> Result<Brain> {
        if name == CLASSIC {
            Ok(Brain::Classic)
        } else {
            self.evaluator(name).map(Brain::Network)
        }
    }

    /// Those who ask while it loads wait for it, and nobody else does.
    pub fn evaluator(&self, name: &str) -> Result<Evaluator> {
        let wanted = if self.is_public(name) {
            (name.into(), None)
        } else {
            version(&self.file(name)?.1)
        };
        let (loading, unloaded) = {
            let mut loaded = lock(&self.loaded);
            let known = loaded
                .iter()
                .position(|(own, _)| *own == wanted)
                .map(|place| loaded.remove(place));
            let loading = loaded
                .push_mut(known.unwrap_or((wanted, Loading::default())))
                .1
                .clone();
            let oldest = loaded
                .iter()
                .position(|((path, _), _)| path != Path::new(self.usual()));
            (
                loading,
                oldest
                    .filter(|_| loaded.len() > limits::LOADED_MODELS)
                    .map(|place| loaded.remove(place)),
            )
        };
        drop(unloaded);
        let start = || {
            Evaluator::start(self.model(name)?, &self.running.clone().into())
                .map_err(|error| broken(name, error))
        };
        loading.get_or_init(start).clone()
    }

    /// Fails unless a new model could take this name.
    pub fn check_new(&self, name: &str) -> Result<()> {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(is_plain)
            || name.chars().count() > limits::NAME
        {
            return Err(Problem::invalid(
                "bad_name",
                format!(
                    "a model's name is up to {} letters, digits, - and _",
                    limits::NAME
                ),
            ));
        }
        let files = self.files();
        // Some file systems take names that differ in case for one.
        let mut taken = files
            .iter()
            .map(|(own, ..)| own.as_str())
            .chain(self.served.iter().map(|(own, ..)| own.as_str()))
            .chain([CLASSIC]);
        if taken.any(|own| own.to_lowercase() == name.to_lowercase()) {
            return Err(Problem::conflict(
                "name_taken",
                format!("there is already a model called {name}"),
            ));
        }
        at_most(
            "models",
            1 + files.iter().filter(|(_, kind, _)| *kind == Kind::Class).count(),
            limits::MODELS,
        )
        .map(drop)
    }

    /// It must give a move for the first position before it is kept.
    pub fn add(&self, name: &str, model: Model) -> Result<()> {
        let runner =
            chessmarro_infer::Runner::with(&model, &self.running).map_err(|error| broken(name, error))?;
        runner
            .predict(&shakmaty::Chess::new())
            .map_err(|error| broken(name, error))?;
        let _alone = lock(&self.adding);
        self.check_new(name)?;
        let path = self
            .folder
            .as_ref()
            .expect("only a classroom adds models")
            .join(UPLOADS)
            .join(format!("{name}.safetensors"));
        AtomicFile::write(&path, &model.to_bytes(), IfExists::Refuse).map_err(Problem::internal)
    }

    /// Its run, if it has one, stays.
    pub fn remove(&self, name: &str) -> Result<()> {
        match self.file(name) {
            Ok((Kind::Class, path)) if path.is_file() => {
                std::fs::remove_file(path).map_err(Problem::internal)
            }
            Err(unknown) if !self.is_public(name) => Err(unknown),
            _ => Err(Problem::conflict(
                "not_removable",
                "only an uploaded or fine-tuned model can be deleted",
            )),
        }
    }
}

fn version(path: &Path) -> Version {
    let file = if path.is_dir() {
        path.join(chessmarro_model::MODEL_FILE)
    } else {
        path.to_owned()
    };
    (
        path.to_owned(),
        file.metadata().and_then(|metadata| metadata.modified()).ok(),
    )
}

pub fn unknown(name: &str) -> Problem {
    Problem::missing(format!("there is no model called {name:.60}"))
}

fn broken(name: &str, error: impl std::fmt::Display) -> Problem {
    Problem::invalid("bad_model", format!("{name} cannot be loaded: {error}"))
}

/// The message does not say where the file is.
pub fn read(name: &str, path: &Path) -> Result<Model> {
    let loaded = chessmarro_infer::load(path, &mut |_| ControlFlow::Continue(()));
    loaded.map(|loaded| loaded.model).map_err(|error| {
        broken(
            name,
            error.to_string().replace(&*path.to_string_lossy(), "the file"),
        )
    })
}
