//! Long work that the teacher starts and the class watches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use chessmarro_chess::Sentence;
use chessmarro_io::{AtomicFile, CancelToken, IfExists};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::problem::{Code, Problem, Result};

const PANIC_MESSAGE: &str =
    "it ended because of a bug in Chessmarro; the server's own window has the details";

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
    /// `error`, for a page to translate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_sentence: Option<Sentence>,
    #[serde(flatten)]
    pub progress: T,
}

/// Long work of which one runs at a time. The last one's status outlives a restart.
pub struct Job<T> {
    store: Arc<StatusStore<T>>,
    running: Mutex<Option<(CancelToken, JoinHandle<()>)>>,
}

struct StatusStore<T> {
    status: Mutex<Option<Status<T>>>,
    file: PathBuf,
    /// Left out of errors, since the whole class sees them and a path may hold a person's name.
    class_folder: String,
}

impl<T: Serialize> StatusStore<T> {
    /// The file is only a copy of what the job leaves in its folder, so a failure here is no loss.
    fn save(&self, stage: Stage, progress: &T) {
        let json = serde_json::to_vec(&Status {
            stage,
            error_sentence: None,
            progress,
        })
        .expect("plain data");
        let _ = AtomicFile::write(&self.file, &json, IfExists::Replace);
    }

    fn end(&self, stage: Stage) {
        if let Some(status) = self.status.lock().as_mut() {
            status.stage = stage;
            self.save(status.stage.clone(), &status.progress);
        }
    }
}

/// What a job's thread tells its progress through.
pub struct Reporter<T> {
    store: Arc<StatusStore<T>>,
    pub cancel: CancelToken,
}

impl<T> Reporter<T> {
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        if let Some(status) = self.store.status.lock().as_mut() {
            change(&mut status.progress);
        }
    }

    /// Keeps how it stands now for a restart to find.
    pub fn save(&self)
    where
        T: Serialize,
    {
        if let Some(status) = self.store.status.lock().as_ref() {
            self.store.save(Stage::Stopped, &status.progress);
        }
    }

    /// Does the work, and says how it ended, even if that was by a panic.
    fn run<E: Into<Sentence>>(&self, work: impl FnOnce(&Self) -> Result<(), E>) -> Stage {
        match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(())) => Stage::Done,
            Ok(Err(_)) if self.cancel.is_cancelled() => Stage::Stopped,
            Ok(Err(error)) => {
                let mut sentence: Sentence = error.into();
                sentence.text = sentence.text.replace(&self.store.class_folder, ".");
                let stage = Stage::Failed(sentence.text.clone());
                if let Some(status) = self.store.status.lock().as_mut() {
                    status.error_sentence = Some(sentence);
                }
                stage
            }
            Err(_) => Stage::Failed(PANIC_MESSAGE.to_owned()),
        }
    }
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Job<T> {
    /// `file` keeps the last status. If it cannot be read, there has been no job.
    pub fn open(file: PathBuf, class_folder: &Path) -> Self {
        let status = std::fs::read(&file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Job {
            store: Arc::new(StatusStore {
                status: Mutex::new(status),
                file,
                class_folder: class_folder.to_string_lossy().into_owned(),
            }),
            running: Mutex::new(None),
        }
    }

    pub fn view<V>(&self, view: impl FnOnce(&Status<T>) -> V) -> Option<V> {
        self.store.status.lock().as_ref().map(view)
    }

    /// How the last one stood, if it was stopped or has failed.
    pub fn unfinished(&self) -> Result<T>
    where
        T: Clone,
    {
        let is_unfinished = |status: &Status<T>| matches!(status.stage, Stage::Stopped | Stage::Failed(_));
        let progress = self.view(|status| is_unfinished(status).then(|| status.progress.clone()));
        progress
            .flatten()
            .ok_or_else(|| Problem::not_found("there is nothing to go on with"))
    }

    pub fn start<E: Into<Sentence>>(
        &self,
        progress: T,
        work: impl FnOnce(&Reporter<T>) -> Result<(), E> + Send + 'static,
    ) -> Result<()> {
        let mut running = self.running.lock();
        if self.view(|status| status.stage == Stage::Running) == Some(true) {
            return Err(Problem::new(
                Code::Running,
                "another is still running; wait for it, or stop it",
            ));
        }
        // Saved as stopped, which is what a restart should find if the server is killed meanwhile.
        self.store.save(Stage::Stopped, &progress);
        *self.store.status.lock() = Some(Status {
            stage: Stage::Running,
            error_sentence: None,
            progress,
        });

        let cancel = CancelToken::default();
        let reporter = Reporter {
            store: self.store.clone(),
            cancel: cancel.clone(),
        };
        let thread = std::thread::Builder::new()
            .spawn(move || reporter.store.end(reporter.run(work)))
            .inspect_err(|error| self.store.end(Stage::Failed(error.to_string())))
            .map_err(Problem::internal)?;
        *running = Some((cancel, thread));
        Ok(())
    }

    /// Returns once it has ended.
    pub fn stop(&self) {
        if let Some((cancel, thread)) = self.running.lock().take() {
            cancel.cancel();
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Count {
        done: u32,
    }

    fn job_in(folder: &Path) -> Job<Count> {
        Job::open(folder.join("job.json"), folder)
    }

    fn stage_of(job: &Job<Count>) -> Stage {
        job.view(|status| status.stage.clone()).unwrap()
    }

    fn final_stage(job: &Job<Count>) -> Stage {
        let (_, thread) = job.running.lock().take().unwrap();
        thread.join().unwrap();
        stage_of(job)
    }

    #[test]
    fn a_job_that_panics_has_failed_and_another_can_start() {
        let folder = tempfile::tempdir().unwrap();
        let job = job_in(folder.path());
        let panicking = |reporter: &Reporter<Count>| {
            reporter.update(|_| panic!("on purpose"));
            Ok::<_, Problem>(())
        };
        job.start(Count::default(), panicking).unwrap();
        assert_eq!(final_stage(&job), Stage::Failed(PANIC_MESSAGE.to_owned()));
        assert_eq!(stage_of(&job_in(folder.path())), stage_of(&job));
        job.start(Count::default(), |_| Ok::<_, Problem>(())).unwrap();
        assert_eq!(final_stage(&job), Stage::Done);
    }

    #[test]
    fn an_error_does_not_say_where_the_classroom_is() {
        let folder = tempfile::tempdir().unwrap();
        let job = job_in(folder.path());
        let error = format!("{}/runs: the disk is full", folder.path().display());
        job.start(Count::default(), move |_| Err(error)).unwrap();
        assert_eq!(
            final_stage(&job),
            Stage::Failed("./runs: the disk is full".to_owned())
        );
    }

    #[test]
    fn a_running_job_keeps_out_another_and_is_stopped_after_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let job = job_in(folder.path());
        let until_cancelled = |reporter: &Reporter<Count>| {
            while !reporter.cancel.is_cancelled() {
                std::thread::yield_now();
            }
            Err("cancelled")
        };
        job.start(Count::default(), until_cancelled).unwrap();
        assert!(job.start(Count::default(), until_cancelled).is_err());
        assert_eq!(stage_of(&job_in(folder.path())), Stage::Stopped);
        job.stop();
        assert_eq!(stage_of(&job), Stage::Stopped);
    }
}
