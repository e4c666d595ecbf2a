//! The caller's thread reads, and answers what cannot wait for a search. Another carries out the
//! rest in order, so that a script may send all its commands at once.

use std::collections::VecDeque;
use std::io::{BufRead, Read};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use chessmarro_engine::{Limits, Signals};
use parking_lot::Mutex;

use super::command::Command;
use super::engine::{Engine, Load, Say};
use super::options::UciOptions;
use crate::error::Result;

/// Room for the longest possible game.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// A `go` that has not been answered.
struct PendingGo {
    signals: Arc<Signals>,
    is_infinite: bool,
}

/// A GUI's lines, whatever their encoding. One past a megabyte stands for a broken position.
pub fn lines(mut input: impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut bytes = Vec::new();
        let read = input
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes)
            .ok()
            .filter(|&read| read > 0)?;
        if read as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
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
pub fn serve(lines: impl Iterator<Item = String>, options: UciOptions, load: &Load, say: &Say) -> Result<()> {
    let mut engine = Engine::start(options, load, say)?;
    let pending = &Mutex::new(VecDeque::<PendingGo>::new());
    let (tasks, queue) = mpsc::channel::<(Command, Limits, Instant)>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for (command, limits, asked) in queue {
                let Command::Go(go) = command else {
                    engine.execute(command);
                    continue;
                };
                let answer = engine.go(&go, limits, asked);
                // Locked, so that whatever the GUI says to this answer finds the search closed.
                let mut pending = pending.lock();
                pending.pop_front();
                say(&answer);
            }
        });
        // A search that waits to be stopped would hold up all that comes after it.
        let stop_waiting = |pending: &VecDeque<PendingGo>| {
            for go in pending {
                if go.is_infinite || go.signals.is_pondering() {
                    go.signals.stop();
                }
            }
        };
        for line in lines.filter(|line| !line.trim().is_empty()) {
            let command = Command::parse(&line);
            let limits = Limits::default();
            let mut pending = pending.lock();
            match command {
                None => say(&format!(
                    "info string error: no command in {:.60}",
                    line.trim().replace(char::is_control, " ")
                )),
                Some(Command::Ignored) => {}
                Some(Command::Stop) => {
                    for go in pending.iter() {
                        go.signals.stop();
                    }
                }
                Some(Command::PonderHit) => {
                    for go in pending.iter() {
                        go.signals.set_pondering(false);
                    }
                }
                Some(Command::IsReady) if !pending.is_empty() => say("readyok"),
                Some(Command::Quit) => {
                    for go in pending.iter() {
                        go.signals.stop();
                    }
                    break;
                }
                Some(command) => {
                    if let Command::Go(go) = &command {
                        stop_waiting(&pending);
                        limits.signals.set_pondering(go.ponders);
                        pending.push_back(PendingGo {
                            signals: limits.signals.clone(),
                            is_infinite: go.is_infinite,
                        });
                    }
                    let _ = tasks.send((command, limits, Instant::now()));
                }
            }
        }
        stop_waiting(&pending.lock());
        drop(tasks);
    });
    Ok(())
}
