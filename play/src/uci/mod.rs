//! Speaks the Universal Chess Interface.
//!
//! The caller's thread reads, and answers what cannot wait for a search. Another carries out the
//! rest in order, so that a script may send all its commands at once.

mod command;
mod engine;
mod options;

use std::collections::VecDeque;
use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use chessmarro_model::Model;
use command::Command;
use engine::Engine;
pub use options::Options;

use crate::error::{Error, Result};
use crate::evaluator::lock;
use crate::limits::{Limits, Signals};

/// Room for the longest possible game.
const LONGEST_LINE: u64 = 1 << 20;

/// Reads a model, or says why not.
pub type Load<'a> = dyn Fn(&Path) -> Result<Model, String> + Sync + 'a;
/// Sends one or more lines, without the last one's ending.
pub type Say<'a> = dyn Fn(&str) + Sync + 'a;

/// A `go` that has not been answered.
struct Open {
    signals: Arc<Signals>,
    is_infinite: bool,
}

/// A GUI's lines, whatever their encoding. One past a megabyte stands for a broken position.
pub fn lines(mut input: impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut bytes = Vec::new();
        let read = input
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut bytes)
            .ok()
            .filter(|&read| read > 0)?;
        if read as u64 == LONGEST_LINE && !bytes.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
            return Some(
                if bytes.starts_with(b"position") {
                    "position"
                } else {
                    "(too long)"
                }
                .to_owned(),
            );
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    })
}

/// Answers `lines` until `quit` or their end.
///
/// # Errors
/// When the first model cannot be loaded. Later faults are told in `info string` lines.
pub fn serve(lines: impl Iterator<Item = String>, options: Options, load: &Load, say: &Say) -> Result<()> {
    let engine = Engine::new(options, load, say);
    let brain = engine.open_brain().map_err(Error::Setting)?;
    let mut engine = engine.with_brain(brain);
    let open = &Mutex::new(VecDeque::<Open>::new());
    let (tasks, queue) = mpsc::channel::<(Command, Limits, Instant)>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for (command, limits, asked) in queue {
                let Command::Go(go) = command else {
                    engine.obey(command);
                    continue;
                };
                let answer = engine.go(&go, limits, asked);
                // Locked, so that whatever the GUI says to this answer finds the search closed.
                let mut open = lock(open);
                open.pop_front();
                say(&answer);
            }
        });
        // A search that waits to be stopped would hold up all that comes after it.
        let stop_waiting = |open: &VecDeque<Open>| {
            open.iter()
                .filter(|go| go.is_infinite || go.signals.is_pondering())
                .for_each(|go| go.signals.stop())
        };
        for line in lines.filter(|line| !line.trim().is_empty()) {
            let command = Command::parse(&line);
            let limits = Limits::default();
            let mut open = lock(open);
            match command {
                None => say(&format!(
                    "info string error: no command in {:.60}",
                    line.trim().replace(char::is_control, " ")
                )),
                Some(Command::Ignored) => {}
                Some(Command::Stop) => open.iter().for_each(|go| go.signals.stop()),
                Some(Command::PonderHit) => open.iter().for_each(|go| go.signals.set_pondering(false)),
                Some(Command::IsReady) if !open.is_empty() => say("readyok"),
                Some(Command::Quit) => {
                    open.iter().for_each(|go| go.signals.stop());
                    break;
                }
                Some(command) => {
                    if let Command::Go(go) = &command {
                        stop_waiting(&open);
                        limits.signals.set_pondering(go.ponders);
                        open.push_back(Open {
                            signals: limits.signals.clone(),
                            is_infinite: go.is_infinite,
                        });
                    }
                    let _ = tasks.send((command, limits, Instant::now()));
                }
            }
        }
        stop_waiting(&lock(open));
        drop(tasks);
    });
    Ok(())
}
