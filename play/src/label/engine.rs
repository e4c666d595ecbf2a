//! One running UCI engine.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chessmarro_chess::excerpt;
use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::options::{Budget, LabelOptions};
use super::problem::EngineProblem;

pub(super) const GREETING_TIMEOUT: Duration = Duration::from_secs(20);
/// Lc0 loads its network, and may tune its kernels, before it is ready.
const READY_TIMEOUT: Duration = Duration::from_secs(300);
/// After this long a search is asked `isready`, which a live engine answers at once.
const PING_AFTER: Duration = Duration::from_secs(4);
const MAX_LINE_BYTES: u64 = 64 << 10;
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
    pub fn start(options: &LabelOptions, stop: &AtomicBool) -> Result<Self, EngineProblem> {
        let mut command = Command::new(&options.engine);
        // Out of our group, so that Ctrl-C is not taken for a crash. It ends when its input does.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NEW_PROCESS_GROUP);
        }
        let spawned = command
            .args(&options.arguments)
            // If the engine is this program, its input is commands and no sign to stop.
            .env_remove(chessmarro_io::events::STOP_WITH_INPUT_VARIABLE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut process = spawned.map_err(EngineProblem::CannotStart)?;
        let input = process.stdin.take().expect("piped");
        let output = process.stdout.take().expect("piped");
        let (sender, answers) = crossbeam_channel::bounded(16);
        std::thread::spawn(move || answers_in(output).try_for_each(|answer| sender.send(answer)));
        let mut engine = Engine {
            process,
            input,
            answers,
            name: String::new(),
        };

        let greeting = engine
            .ask("uci\n", "uciok", GREETING_TIMEOUT, None, stop)
            .map_err(|problem| EngineProblem::NoGreeting(Box::new(problem)))?;
        engine.name = greeting
            .iter()
            .find_map(|line| line.strip_prefix("id name "))
            .map_or("unnamed".to_owned(), excerpt);
        let commands = option_commands(&engine.name, &greeting, options)?;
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
        options: &LabelOptions,
        attempt: u32,
        stop: &AtomicBool,
    ) -> Result<Vec<String>, EngineProblem> {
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
        let ping_after = options.timeout.is_none().then_some(PING_AFTER * (1 << attempt));
        self.ask(
            &format!("ucinewgame\nposition fen {fen}\ngo {limit}\n"),
            "bestmove",
            timeout,
            ping_after,
            stop,
        )
    }

    fn send(&mut self, commands: &str) -> Result<(), EngineProblem> {
        self.input
            .write_all(commands.as_bytes())
            .map_err(|_| EngineProblem::Ended)
    }

    /// The lines up to the one that starts with `ending`.
    pub fn ask(
        &mut self,
        commands: &str,
        ending: &'static str,
        timeout: Duration,
        ping_after: Option<Duration>,
        stop: &AtomicBool,
    ) -> Result<Vec<String>, EngineProblem> {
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
                    return Err(EngineProblem::EndedBefore { expected: ending });
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if asked.elapsed() > timeout
                || ping_after.is_some_and(|ping_after| heard.elapsed() > 2 * ping_after)
            {
                return Err(EngineProblem::Silent {
                    expected: ending,
                    seconds: asked.elapsed().as_secs(),
                });
            }
            if ping_after.is_some_and(|ping_after| heard.elapsed() > ping_after)
                && !std::mem::replace(&mut pinged, true)
            {
                self.send("isready\n")?;
            }
        }
        Err(EngineProblem::Stopped)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The `setoption` lines for an engine, whose `greeting` lists the options that it offers.
fn option_commands(
    engine_name: &str,
    greeting: &[String],
    options: &LabelOptions,
) -> Result<String, EngineProblem> {
    let offered = |name: &str| {
        greeting
            .iter()
            .filter_map(|line| line.strip_prefix("option name ")?.split(" type").next())
            .find(|offered| offered.eq_ignore_ascii_case(name))
    };
    let mut commands = String::new();
    let mut set = |name: &str, value: &str| commands += &format!("setoption name {name} value {value}\n");
    // The pool is the parallelism. Lc0 is left its own threads, which feed its GPU.
    let is_lc0 = engine_name.to_lowercase().contains("lc0");
    let (name, value) = if is_lc0 {
        ("UCI_ShowWDL", "true")
    } else {
        ("Threads", "1")
    };
    if let Some(name) = offered(name) {
        set(name, value);
    }
    if options.multipv.get() > 1 {
        if let Some(name) = offered("MultiPV") {
            set(name, &options.multipv.to_string());
        } else if options.needs_multipv {
            return Err(EngineProblem::NoMultiPv);
        }
    }
    for (name, value) in &options.settings {
        if value.contains(char::is_control) {
            return Err(EngineProblem::ValueOfSeveralLines(excerpt(name)));
        }
        set(
            offered(name).ok_or_else(|| EngineProblem::NoOption(excerpt(name)))?,
            value,
        );
    }
    Ok(commands)
}

/// An engine's output, cut after each line that ends an answer.
fn answers_in(output: impl Read) -> impl Iterator<Item = Vec<String>> {
    let mut output = BufReader::new(output);
    std::iter::from_fn(move || {
        let mut lines = Vec::new();
        let mut bytes = Vec::new();
        while lines.len() < LINES_KEPT {
            bytes.clear();
            output
                .by_ref()
                .take(MAX_LINE_BYTES)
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
