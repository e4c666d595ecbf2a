//! Runs the `chessmarro` program in a process of its own, and follows the events that it sends.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use chessmarro_io::CancelToken;
use chessmarro_io::events::{EVENTS_VARIABLE, EventReader, JobEvent, STOP_WITH_INPUT_VARIABLE};

use super::error::TrainingError;

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A process that is told to stop has so long to save its work.
const MAX_STOPPING_TIME: Duration = Duration::from_secs(30);

/// How to start the `chessmarro` program.
pub struct Program {
    pub path: PathBuf,
    /// What goes before the command, as in `python -m chessmarro`.
    pub arguments: Vec<OsString>,
    pub threads: Option<usize>,
}

impl Program {
    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).arg(name);
        if let Some(threads) = self.threads {
            command.arg("--threads").arg(threads.to_string());
        }
        command
    }
}

/// However following it ends, no process is left running.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Returns when the process has ended. `on_change` is called whenever it has sent events, and at its end.
pub fn run(
    mut command: Command,
    cancel: &CancelToken,
    mut on_change: impl FnMut(),
) -> Result<(), TrainingError> {
    let scratch = tempfile::tempdir()?;
    let events_file = scratch.path().join("events.jsonl");
    let mut reader = EventReader::create(&events_file)?;
    command
        .env(EVENTS_VARIABLE, &events_file)
        .env(STOP_WITH_INPUT_VARIABLE, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = KillOnDrop(command.spawn()?);
    let mut failure = None;
    let mut stopping_since = None;
    let status = loop {
        std::thread::sleep(POLL_INTERVAL);
        if cancel.is_cancelled() {
            drop(child.0.stdin.take());
            if stopping_since.get_or_insert_with(Instant::now).elapsed() > MAX_STOPPING_TIME {
                return Err(TrainingError::Cancelled);
            }
        }
        // Asked before the events are read, so that none of the last ones is missed.
        let status = child.0.try_wait()?;
        let events = reader.read_new()?;
        if status.is_some() || !events.is_empty() {
            on_change();
        }
        for event in events {
            if let JobEvent::Failed { message } = event {
                failure.get_or_insert(message);
            }
        }
        if let Some(status) = status {
            break status;
        }
    };
    match failure {
        _ if cancel.is_cancelled() => Err(TrainingError::Cancelled),
        Some(message) => Err(TrainingError::Failed { message }),
        None if status.success() => Ok(()),
        None => Err(TrainingError::Died { status }),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run_script(script: &str, cancel: &CancelToken) -> Result<(), TrainingError> {
        let mut command = Command::new("sh");
        command.arg("-c").arg(script);
        run(command, cancel, || {})
    }

    #[test]
    fn the_cause_comes_from_the_event_and_not_from_standard_error() {
        let script = r#"
            echo 'error: add --force' >&2
            echo '{"event":"failed","message":"no room"}' >> "$CHESSMARRO_EVENTS"
            exit 1"#;
        let error = run_script(script, &CancelToken::default()).unwrap_err();
        assert_eq!(error.to_string(), "no room");
    }

    #[test]
    fn a_process_that_ends_without_a_word_has_died() {
        let ended = run_script("exit 9", &CancelToken::default());
        assert!(matches!(ended, Err(TrainingError::Died { .. })));
        assert!(run_script("exit 0", &CancelToken::default()).is_ok());
    }

    #[test]
    fn a_process_that_is_stopped_has_time_to_save() {
        let folder = tempfile::tempdir().unwrap();
        let saved = folder.path().join("saved");
        let cancel = CancelToken::default();
        cancel.cancel();
        let ended = run_script(&format!("cat; sleep 0.3; touch '{}'", saved.display()), &cancel);
        assert!(matches!(ended, Err(TrainingError::Cancelled)) && saved.exists());
    }
}
