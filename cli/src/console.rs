//! Everything the user sees: results on standard output, progress and messages on standard error.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chessmarro_data::Progress;
use chessmarro_data::page::count;
pub use chessmarro_data::page::percent;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};

/// Where there is no terminal to draw a bar on, as in a notebook, a line is printed this often.
const LINE_EVERY: Duration = Duration::from_secs(5);
/// Or this often, where the variable says that a program reads the lines and draws a bar of its own.
const FOLLOWED: (&str, Duration) = ("CHESSMARRO_FOLLOWED", Duration::from_millis(300));
const BAR_STEPS: f64 = 1_000.0;

pub struct Console {
    json: bool,
    interrupted: Arc<AtomicBool>,
    is_hushed: AtomicBool,
    line_every: Duration,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        // The first Ctrl-C asks the job to tidy up; a second ends the program at once.
        for signal in [SIGINT, SIGTERM] {
            let _ = signal_hook::flag::register_conditional_default(signal, interrupted.clone());
            let _ = signal_hook::flag::register(signal, interrupted.clone());
        }
        let line_every = if std::env::var_os(FOLLOWED.0).is_some() {
            FOLLOWED.1
        } else {
            LINE_EVERY
        };
        Console {
            json,
            interrupted,
            is_hushed: AtomicBool::new(false),
            line_every,
        }
    }

    /// From now on it shows only errors.
    #[cfg(feature = "torch")]
    pub fn hush(&self) {
        self.is_hushed.store(true, Ordering::Relaxed);
    }

    fn is_hushed(&self) -> bool {
        self.is_hushed.load(Ordering::Relaxed)
    }

    /// Tells a job whether to go on.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    pub fn say(&self, message: impl Display) {
        if !self.is_hushed() {
            let _ = writeln!(io::stderr(), "{message}");
        }
    }

    pub fn fail(&self, error: &anyhow::Error) {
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
        if self.is_hushed() {
            bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
        Bar {
            console: self,
            bar,
            last_line: Cell::new(Instant::now()),
        }
    }
}

/// A progress bar, which clears itself when dropped.
pub struct Bar<'a> {
    console: &'a Console,
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl Bar<'_> {
    pub fn show(&self, share: f64, message: String) {
        if !self.bar.is_hidden() {
            self.bar.set_position((share * BAR_STEPS) as u64);
            self.bar.set_message(message);
        } else if self.last_line.get().elapsed() >= self.console.line_every {
            self.last_line.set(Instant::now());
            self.console.say(format_args!(
                "{} {:.0}%: {message}",
                self.bar.prefix(),
                100.0 * share
            ));
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints a line that stays, above the bar.
    pub fn say(&self, message: impl Display) {
        self.bar.suspend(|| self.console.say(message));
    }

    /// The callback for jobs that count something other than positions.
    pub fn follow_share(&self, progress: Progress) -> ControlFlow<()> {
        let share = share_of(progress);
        self.show(
            share,
            format!(
                "{:.0} s so far{}",
                self.bar.elapsed().as_secs_f64(),
                self.left(share)
            ),
        );
        self.console.flow()
    }

    /// The callback for jobs that count games.
    pub fn follow_games(&self, progress: Progress) -> ControlFlow<()> {
        let share = share_of(progress);
        self.show(
            share,
            format!(
                "{} of {} games{}",
                count(progress.done),
                count(progress.total),
                self.left(share)
            ),
        );
        self.console.flow()
    }

    fn left(&self, share: f64) -> String {
        Duration::try_from_secs_f64(self.bar.elapsed().as_secs_f64() * (1.0 - share) / share)
            .map(time_left)
            .unwrap_or_default()
    }

    /// The callback for the libraries' jobs.
    pub fn follow(&self, progress: Progress) -> ControlFlow<()> {
        let share = share_of(progress);
        let speed = progress.positions as f64 / self.bar.elapsed().as_secs_f64();
        let left = self.left(share);
        self.show(
            share,
            format!(
                "{} positions, {}/s{left}",
                count(progress.positions),
                count(speed as u64)
            ),
        );
        self.console.flow()
    }
}

fn share_of(progress: Progress) -> f64 {
    if progress.total > 0 {
        (progress.done as f64 / progress.total as f64).min(1.0)
    } else {
        0.0
    }
}

impl Drop for Bar<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

/// The end of a progress message.
pub fn time_left(left: Duration) -> String {
    format!(
        ", {} left",
        humantime::format_duration(Duration::from_secs(left.as_secs()))
    )
}
