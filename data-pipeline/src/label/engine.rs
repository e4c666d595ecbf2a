//! One running UCI engine.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::{Budget, Options};
use crate::rejection::excerpt;

pub(super) const GREETING_TIMEOUT: Duration = Duration::from_secs(20);
/// Lc0 loads its network, and may tune its kernels, before it is ready.
const READY_TIMEOUT: Duration = Duration::from_secs(300);
/// After this long a search is asked `isready`, which a live engine answers at once.
const PATIENCE: Duration = Duration::from_secs(4);
const LONGEST_LINE: u64 = 64 << 10;
/// The latest lines of an answer that are kept: enough for every move's at one depth.
const LINES_KEPT: usize = 1_024;

pub(super) struct Engine {
    process: Child,
    input: ChildStdin,
    /// Its output, a whole answer at a time, so that its many `info` lines wake nobody else.
    answers: Receiver<Vec<String>>,
    pub name: String,
}

impl Engine {
    /// `stop` makes any wait end early.
    pub fn start(options: &Options, stop: &AtomicBool) -> Result<Self, String> {
        let mut command = Command::new(&options.engine);
        // Out of our group, so that Ctrl-C is not taken for a crash. It ends when its input does.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let spawned = command
            .args(&options.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut process = spawned.map_err(|cause| {
            format!(
                "it cannot be started ({cause}); give the path of a UCI engine, such as /usr/games/stockfish"
            )
        })?;
        let input = process.stdin.take().expect("piped");
        let output = process.stdout.take().expect("piped");
        let (sender, answers) = crossbeam_channel::bounded(16);
        std::thread::spawn(move || gather(output).try_for_each(|answer| sender.send(answer)));
        let mut engine = Engine {
            process,
            input,
            answers,
            name: String::new(),
        };

        let greeting = engine
            .ask("uci\n", "uciok", GREETING_TIMEOUT, None, stop)
            .map_err(|problem| format!("{problem}; is it a UCI engine?"))?;
        engine.name = greeting
            .iter()
            .find_map(|line| line.strip_prefix("id name "))
            .map_or("unnamed".to_owned(), excerpt);
        let offered = |name: &str| {
            let mut names = greeting
                .iter()
                .filter_map(|line| line.strip_prefix("option name ")?.split(" type").next());
            names.find(|offered| offered.eq_ignore_ascii_case(name))
        };
        // The pool is the parallelism. Lc0 is left its own threads, which feed its GPU.
        let own = if engine.name.to_lowercase().contains("lc0") {
            ("UCI_ShowWDL", "true")
        } else {
            ("Threads", "1")
        };
        let mut settings = Vec::from_iter(offered(own.0).map(|name| (name, own.1.to_owned())));
        if options.multipv.get() > 1 && (options.needs_multipv || offered("MultiPV").is_some()) {
            settings.push((
                offered("MultiPV").ok_or("it has no MultiPV option, so --multipv cannot be used")?,
                options.multipv.to_string(),
            ));
        }
        for (name, value) in &options.settings {
            if value.contains(char::is_control) {
                return Err(format!("the value of {} must be one line", excerpt(name)));
            }
            settings.push((
                offered(name).ok_or_else(|| format!("it has no option \"{}\"", excerpt(name)))?,
                value.clone(),
            ));
        }
        let commands: String = settings
            .iter()
            .map(|(name, value)| format!("setoption name {name} value {value}\n"))
            .collect();
        engine.ask(
            &(commands + "ucinewgame\nisready\n"),
            "readyok",
            READY_TIMEOUT,
            None,
            stop,
        )?;
        Ok(engine)
    }

    /// Each search starts a new game, so that its result does not depend on what this engine
    /// searched before. Each further `attempt` gets twice the time.
    pub fn search(
        &mut self,
        fen: &str,
        options: &Options,
        attempt: u32,
        stop: &AtomicBool,
    ) -> Result<Vec<String>, String> {
        let (limit, generous_seconds) = match options.budget {
            Budget::Nodes(nodes) => (format!("nodes {nodes}"), nodes.get() as f64 / 100.0),
            Budget::Depth(depth) => (format!("depth {depth}"), 1.5f64.powi(depth.get().into()) / 10.0),
            Budget::Time(time) => (
                format!("movetime {}", time.as_millis().max(1)),
                2.0 * time.as_secs_f64(),
            ),
        };
        let timeout = options
            .timeout
            .unwrap_or(Duration::from_secs_f64(15.0 + generous_seconds.min(1e6)))
            .saturating_mul(1 << attempt);
        let patience = options.timeout.is_none().then_some(PATIENCE * (1 << attempt));
        self.ask(
            &format!("ucinewgame\nposition fen {fen}\ngo {limit}\n"),
            "bestmove",
            timeout,
            patience,
            stop,
        )
    }

    fn send(&mut self, commands: &str) -> Result<(), String> {
        self.input
            .write_all(commands.as_bytes())
            .map_err(|_| "it has ended".to_owned())
    }

    /// The lines up to the one that starts with `ending`.
    pub fn ask(
        &mut self,
        commands: &str,
        ending: &str,
        timeout: Duration,
        patience: Option<Duration>,
        stop: &AtomicBool,
    ) -> Result<Vec<String>, String> {
        self.send(commands)?;
        let asked = Instant::now();
        let mut lines = Vec::new();
        let mut heard = asked;
        let mut pinged = false;
        while !stop.load(Ordering::Relaxed) {
            match self.answers.recv_timeout(Duration::from_millis(100)) {
                Ok(answer) => {
                    heard = Instant::now();
                    pinged = false;
                    lines.extend(answer);
                    if lines.last().is_some_and(|line| line.starts_with(ending)) {
                        return Ok(lines);
                    }
                    lines.drain(..lines.len().saturating_sub(LINES_KEPT));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(format!("it ended before it said {ending}"));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if asked.elapsed() > timeout || patience.is_some_and(|patience| heard.elapsed() > 2 * patience) {
                return Err(format!(
                    "it did not say {ending} in {} seconds",
                    asked.elapsed().as_secs()
                ));
            }
            if patience.is_some_and(|patience| heard.elapsed() > patience)
                && !std::mem::replace(&mut pinged, true)
            {
                self.send("isready\n")?;
            }
        }
        Err("it was stopped".to_owned())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// An engine's output, cut after each line that ends an answer.
fn gather(output: impl Read) -> impl Iterator<Item = Vec<String>> {
    let mut output = BufReader::new(output);
    std::iter::from_fn(move || {
        let mut lines = Vec::new();
        let mut bytes = Vec::new();
        while lines.len() < LINES_KEPT {
            bytes.clear();
            output
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut bytes)
                .ok()
                .filter(|&read| read > 0)?;
            let line = String::from_utf8_lossy(bytes.trim_ascii());
            let is_last = ["uciok", "readyok", "bestmove"]
                .iter()
                .any(|ending| line.starts_with(ending));
            if !line.contains(" currmove ") {
                lines.push(line.into_owned());
            }
            if is_last {
                break;
            }
        }
        Some(lines)
    })
}
