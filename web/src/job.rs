//! Long work that the teacher starts and the class watches.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use chessmarro_data::atomic::{AtomicFile, IfExists};
use chessmarro_play::Signals;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::app::lock;
use crate::problem::{Problem, Result};

/// How a job stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "state", content = "error", rename_all = "lowercase")]
pub enum Stage {
    Running,
    Done,
    Stopped,
    Failed(String),
}

/// A job's stage, and what it has to show.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Status<T> {
    #[serde(flatten)]
    pub stage: Stage,
    #[serde(flatten)]
    pub progress: T,
}

/// Long work of which one runs at a time. The last one's status outlives a restart.
pub struct Job<T> {
    status: Arc<Mutex<Option<Status<T>>>>,
    running: Mutex<Option<(Arc<Signals>, JoinHandle<()>)>>,
    file: PathBuf,
}

/// What a job's thread tells its progress through.
pub struct Reporter<T> {
    status: Arc<Mutex<Option<Status<T>>>>,
    pub signals: Arc<Signals>,
}

impl<T> Reporter<T> {
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        if let Some(status) = lock(&self.status).as_mut() {
            change(&mut status.progress);
        }
    }
}

impl<T: Clone + Serialize + DeserializeOwned + Send + 'static> Job<T> {
    /// The file is only a copy of what the job left in its folder, so one that cannot be read is no loss.
    pub fn kept_in(file: PathBuf) -> Self {
        let status = std::fs::read(&file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Job {
            status: Arc::new(Mutex::new(status)),
            running: Mutex::new(None),
            file,
        }
    }

    pub fn view<V>(&self, view: impl FnOnce(&Status<T>) -> V) -> Option<V> {
        lock(&self.status).as_ref().map(view)
    }

    pub fn start(
        &self,
        progress: T,
        work: impl FnOnce(&Reporter<T>) -> Result<(), String> + Send + 'static,
    ) -> Result<()> {
        let mut running = lock(&self.running);
        if self.view(|status| status.stage == Stage::Running) == Some(true) {
            return Err(Problem::conflict(
                "running",
                "another is still running; wait for it, or stop it",
            ));
        }
        let reporter = Reporter {
            status: self.status.clone(),
            signals: Arc::default(),
        };
        let file = self.file.clone();
        let save = move |status: &Status<T>| {
            drop(AtomicFile::write(
                &file,
                &serde_json::to_vec(status).expect("plain data"),
                IfExists::Replace,
            ))
        };
        // What a restart finds, if the server is killed meanwhile.
        save(&Status {
            stage: Stage::Stopped,
            progress: progress.clone(),
        });
        *lock(&self.status) = Some(Status {
            stage: Stage::Running,
            progress,
        });
        let signals = reporter.signals.clone();
        let thread = std::thread::spawn(move || {
            let stage = match work(&reporter) {
                Ok(()) => Stage::Done,
                Err(_) if reporter.signals.is_stopped() => Stage::Stopped,
                Err(error) => Stage::Failed(error),
            };
            if let Some(status) = lock(&reporter.status).as_mut() {
                status.stage = stage;
                save(status);
            }
        });
        *running = Some((signals, thread));
        Ok(())
    }

    /// Returns once it has ended.
    pub fn stop(&self) {
        if let Some((signals, thread)) = lock(&self.running).take() {
            signals.stop();
            let _ = thread.join();
        }
    }
}
