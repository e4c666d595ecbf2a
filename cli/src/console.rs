//! Everything the user sees: results on standard output, progress and messages on standard error.
//!
//! A program that starts this one can ask for [`JobEvent`]s. It then gets progress and messages as events
//! instead, and shows them in its own way. An error goes to both.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chessmarro_chess::plural;
use chessmarro_html::count;
pub use chessmarro_html::percent;
use chessmarro_infer::eval::Table;
use chessmarro_io::Progress;
use chessmarro_io::events::{EventWriter, JobEvent};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::interrupt::Interrupt;

/// Where there is no terminal to draw a bar on, as in a log file, a line is printed this often.
const LINE_INTERVAL: Duration = Duration::from_secs(5);
const EVENT_INTERVAL: Duration = Duration::from_millis(300);
const BAR_STEPS: f64 = 1_000.0;

pub struct Console {
    json: bool,
    pub interrupt: Arc<Interrupt>,
    events: Option<EventWriter>,
    is_hushed: AtomicBool,
    has_failed: AtomicBool,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Console {
            json,
            interrupt: Interrupt::listen(),
            events: EventWriter::from_environment(),
            is_hushed: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
        }
    }

    /// From now on it shows only errors.
    pub fn hush(&self) {
        self.is_hushed.store(true, Ordering::Relaxed);
    }

    fn is_hushed(&self) -> bool {
        self.is_hushed.load(Ordering::Relaxed)
    }

    /// Tells a job whether to go on.
    pub fn flow(&self) -> ControlFlow<()> {
        self.interrupt.flow()
    }

    pub fn say(&self, message: impl Display) {
        if self.is_hushed() {
            return;
        }
        match &self.events {
            Some(events) => events.send(&JobEvent::Message {
                message: message.to_string(),
            }),
            None => drop(writeln!(io::stderr(), "{message}")),
        }
    }

    pub fn fail(&self, error: &anyhow::Error) {
        self.has_failed.store(true, Ordering::Relaxed);
        if let Some(events) = &self.events {
            events.send(&JobEvent::Failed {
                message: message_without_flags(error),
            });
        }
        // In one piece, since other ranks may be writing too.
        let _ = io::stderr().write_all(format!("error: {}\n", crate::wording::message(error)).as_bytes());
    }

    /// Prints a command's result in the form that was asked for.
    pub fn result(&self, json: &impl Serialize, text: impl Display) -> anyhow::Result<()> {
        let text = if self.json {
            serde_json::to_string(json)?
        } else {
            text.to_string()
        };
        self.stream(&format!("{}\n", text.trim_end())).map(drop)
    }

    /// Prints a piece of a long result. It breaks when nothing reads any more.
    pub fn stream(&self, text: &str) -> anyhow::Result<ControlFlow<()>> {
        let text = if self.is_hushed() { "" } else { text };
        match io::stdout()
            .write_all(text.as_bytes())
            .and_then(|()| io::stdout().flush())
        {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ControlFlow::Break(())),
            written => Ok(ControlFlow::Continue(written?)),
        }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    pub fn bar(&self, verb: &'static str) -> Bar<'_> {
        let style = ProgressStyle::with_template("{prefix} {bar:20} {percent:>3}% {wide_msg}")
            .expect("a valid template");
        let bar = ProgressBar::new(BAR_STEPS as u64)
            .with_style(style)
            .with_prefix(verb);
        if self.is_hushed() || self.events.is_some() {
            bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
        Bar {
            console: self,
            bar,
            last_report: Cell::new(Instant::now()),
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let has_succeeded = !self.has_failed.load(Ordering::Relaxed) && !std::thread::panicking();
        // A hushed rank does not speak for the whole job.
        if let Some(events) = &self.events
            && has_succeeded
            && !self.is_hushed()
        {
            events.send(&JobEvent::Finished);
        }
    }
}

/// An error in the libraries' own words, for someone who has no command line. A command's own errors are
/// written as "what is wrong; how to fix it", and a part of one that names a flag is left out.
fn message_without_flags(error: &anyhow::Error) -> String {
    let message = format!("{error:#}");
    let names_a_flag = |part: &str| part.split([' ', '(', '`']).any(|word| word.starts_with("--"));
    let parts: Vec<_> = message.split("; ").filter(|part| !names_a_flag(part)).collect();
    if parts.is_empty() {
        return "it cannot run with these settings".to_owned();
    }
    parts.join("; ")
}

/// A progress bar, which clears itself when dropped.
pub struct Bar<'a> {
    console: &'a Console,
    bar: ProgressBar,
    last_report: Cell<Instant>,
}

impl Bar<'_> {
    /// `share` is from 0 to 1.
    pub fn show(&self, share: f64, message: String) {
        if !self.bar.is_hidden() {
            self.bar.set_position((share * BAR_STEPS) as u64);
            self.bar.set_message(message);
            return;
        }
        let events = self.console.events.as_ref();
        let interval = if events.is_some() {
            EVENT_INTERVAL
        } else {
            LINE_INTERVAL
        };
        if self.console.is_hushed() || self.last_report.get().elapsed() < interval {
            return;
        }
        self.last_report.set(Instant::now());
        let task = self.bar.prefix();
        match events {
            Some(events) => events.send(&JobEvent::Progress {
                task,
                // JSON cannot hold anything else.
                share: if share.is_finite() { share } else { 0.0 },
                message,
            }),
            None => self
                .console
                .say(format_args!("{task} {:.0}%: {message}", 100.0 * share)),
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints a line that stays, above the bar.
    pub fn say(&self, message: impl Display) {
        self.bar.suspend(|| self.console.say(message));
    }

    /// The callback for jobs that count positions.
    pub fn follow(&self, progress: Progress) -> ControlFlow<()> {
        let speed = progress.positions as f64 / self.bar.elapsed().as_secs_f64();
        let message = format!(
            "{}, {}/s",
            plural(count(progress.positions), "position"),
            count(speed as u64)
        );
        self.show_with_time_left(progress, message)
    }

    /// The callback for jobs that count games.
    pub fn follow_games(&self, progress: Progress) -> ControlFlow<()> {
        let message = format!(
            "{} of {}",
            count(progress.done),
            plural(count(progress.total), "game")
        );
        self.show_with_time_left(progress, message)
    }

    /// The callback for jobs that count anything else.
    pub fn follow_share(&self, progress: Progress) -> ControlFlow<()> {
        let message = format!("{:.0} s so far", self.bar.elapsed().as_secs_f64());
        self.show_with_time_left(progress, message)
    }

    fn show_with_time_left(&self, progress: Progress, mut message: String) -> ControlFlow<()> {
        let share = progress.share();
        let seconds_left = self.bar.elapsed().as_secs_f64() * (1.0 - share) / share;
        if let Ok(left) = Duration::try_from_secs_f64(seconds_left) {
            message += &time_left(left);
        }
        self.show(share, message);
        self.console.flow()
    }
}

impl Drop for Bar<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

/// A table for standard output. Only a terminal has a width to keep to.
pub fn fitted(table: &Table) -> String {
    let size = console::Term::stdout().size_checked();
    table.within(size.map_or(usize::MAX, |(_, columns)| columns.into()))
}

/// The end of a progress message.
pub fn time_left(left: Duration) -> String {
    format!(
        ", {} left",
        humantime::format_duration(Duration::from_secs(left.as_secs()))
    )
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn an_event_keeps_the_cause_and_loses_the_flag() {
        let stopped = anyhow!("stopped early and saved; run the same command with --resume to go on");
        assert_eq!(message_without_flags(&stopped), "stopped early and saved");
        let full = anyhow!("no room; delete a--b").context("run");
        assert_eq!(message_without_flags(&full), "run: no room; delete a--b");
        assert!(!message_without_flags(&anyhow!("--mix needs 2 weights")).contains("--"));
    }
}
