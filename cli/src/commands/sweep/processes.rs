//! Runs a sweep's runs, several at a time, each as `chessmarro train` in a process of its own.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use chessmarro_io::events::{EVENTS_VARIABLE, STOP_WITH_INPUT_VARIABLE};

use crate::Host;
use crate::console::Bar;

const POLL_EVERY: Duration = Duration::from_millis(20);

pub(super) struct Task {
    pub name: String,
    pub arguments: Vec<OsString>,
}

/// Where runs can go at the same time.
pub(super) struct Places {
    /// For each, the arguments that put a run there.
    pub arguments: Vec<Vec<OsString>>,
}

struct Running {
    name: String,
    process: Child,
    messages: File,
}

impl Running {
    /// It saves and stops when its input closes, so also when this process is killed.
    fn start(task: Task, place: &[OsString], host: &dyn Host) -> Result<Self> {
        let (program, first) = host.program()?;
        let messages = tempfile::tempfile()?;
        let mut command = Command::new(&program);
        command.args(first).arg("train").args(place).args(task.arguments);
        command
            .env(STOP_WITH_INPUT_VARIABLE, "1")
            .env_remove(EVENTS_VARIABLE);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(messages.try_clone()?);
        // Or Ctrl-C would reach it twice, and the second would end it unsaved.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Running {
            name: task.name,
            process: command
                .spawn()
                .with_context(|| format!("cannot start {}", program.display()))?,
            messages,
        })
    }

    fn error(mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.messages.rewind()?;
        self.messages.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(text
            .split_once("error: ")
            .map_or("it was killed", |(_, error)| error.trim())
            .to_owned())
    }
}

impl Places {
    /// Returns the name and the error of each run that failed. `done` counts those that have ended, of `all`.
    pub fn run(
        &self,
        tasks: Vec<Task>,
        mut done: usize,
        all: usize,
        bar: &Bar,
        host: &dyn Host,
    ) -> Result<Vec<(String, String)>> {
        let mut waiting = tasks.into_iter();
        let mut slots: Vec<Option<Running>> = self.arguments.iter().map(|_| None).collect();
        let mut failures = Vec::new();
        loop {
            for (slot, place) in slots.iter_mut().zip(&self.arguments) {
                if let Some(running) = slot
                    && let Some(status) = running.process.try_wait()?
                {
                    let ended = slot.take().expect("it was running");
                    done += 1;
                    let name = ended.name.clone();
                    if status.success() {
                        bar.say(format_args!("{done} of {all}: {name}"));
                    } else {
                        let (_, error) = failures.push_mut((name.clone(), ended.error()?));
                        bar.say(format_args!("warning: {name} failed: {error}"));
                    }
                }
                if slot.is_none() {
                    *slot = waiting
                        .next()
                        .map(|task| Running::start(task, place, host))
                        .transpose()?;
                }
            }
            if slots.iter().all(Option::is_none) {
                return Ok(failures);
            }
            let progress = chessmarro_io::Progress::new(0, done as u64, all as u64);
            if bar.follow_share(progress).is_break() {
                slots
                    .iter_mut()
                    .flatten()
                    .for_each(|running| drop(running.process.stdin.take()));
                for running in slots.iter_mut().flatten() {
                    running.process.wait()?;
                }
                return Err(chessmarro_play::Error::Interrupted.into());
            }
            std::thread::sleep(POLL_EVERY);
        }
    }
}
