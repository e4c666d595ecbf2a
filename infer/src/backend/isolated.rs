//! Runs someone's own ONNX file in a process of its own, so that a file which takes too long, takes too much
//! memory or crashes fails alone.
//!
//! The two processes exchange messages, each a length and then so many bytes. The first holds a [`Request`] and the
//! file, and each later one some positions. A reply is [`FAILED`] and a cause, or [`DONE`] and an answer: the file's
//! conventions, and after that each position's value and its legal moves' logits.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_model::onnx::{Conventions, OnnxInputs, OnnxNetwork};
use chessmarro_model::{Error, Result};
use chessmarro_network::{Evaluate, Evaluation};
use serde::{Deserialize, Serialize};

/// For loading the file, and for each message of positions.
const MAX_SECONDS: u64 = 10;
const MAX_GIGABYTES: u64 = 2;
const POSITIONS_PER_MESSAGE: usize = 64;
const DONE: u8 = 0;
const FAILED: u8 = 1;

/// How to start a program that calls [`answer_isolated`].
#[derive(Clone, Debug)]
pub struct Isolation {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub threads: usize,
}

/// A line of JSON.
#[derive(Serialize, Deserialize)]
struct Request {
    inputs: OnnxInputs,
    threads: usize,
}

impl Isolation {
    /// The `chessmarro` program's command for it.
    pub const COMMAND: &str = "run-onnx";

    /// By that program. `first` goes before the command, as in `python -m chessmarro`.
    pub fn by_command(program: &Path, first: &[OsString], threads: usize) -> Self {
        Isolation {
            program: program.to_owned(),
            arguments: [first, &[Self::COMMAND.into()]].concat(),
            threads,
        }
    }
}

pub(super) struct Isolated {
    isolation: Isolation,
    inputs: OnnxInputs,
    first_message: Arc<[u8]>,
    pub conventions: Conventions,
    /// A failure ends it, and the next request starts another.
    process: RefCell<Option<Process>>,
}

struct Process {
    child: Child,
    requests: mpsc::Sender<Arc<[u8]>>,
    replies: mpsc::Receiver<Vec<u8>>,
}

impl Isolated {
    pub fn open(file: &[u8], inputs: OnnxInputs, isolation: &Isolation) -> Result<Self> {
        let request = Request {
            inputs,
            threads: isolation.threads,
        };
        let line = serde_json::to_vec(&request).expect("plain data");
        let first_message = [&line, &b"\n"[..], file].concat().into();
        let (process, reply) = Process::start(isolation, &first_message)?;
        Ok(Isolated {
            conventions: serde_json::from_slice(&reply)
                .map_err(|error| Error::OnnxIsolated(error.to_string()))?,
            process: Some(process).into(),
            isolation: isolation.clone(),
            inputs: request.inputs,
            first_message,
        })
    }
}

impl Evaluate for Isolated {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        let process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.isolation, &self.first_message)?.0,
        };
        let parts = observations.chunks(POSITIONS_PER_MESSAGE);
        for (observations, out) in parts.zip(out.chunks_mut(POSITIONS_PER_MESSAGE)) {
            let words = self.inputs.encode(observations).into_iter();
            let reply = process.ask(words.flat_map(u64::to_le_bytes).collect())?;
            let mut numbers = reply.as_chunks().0.iter().copied().map(f32::from_le_bytes);
            let mut next = || numbers.next().unwrap_or(f32::NAN);
            for (observation, evaluation) in observations.iter().zip(out) {
                let value = next();
                evaluation.set(observation.planes.legal_indices().map(|_| next()), value);
            }
        }
        self.process.replace(Some(process));
        Ok(())
    }
}

impl Process {
    /// With its first reply.
    fn start(isolation: &Isolation, first_message: &Arc<[u8]>) -> Result<(Self, Vec<u8>)> {
        let mut child = Command::new(&isolation.program)
            .args(&isolation.arguments)
            // Its input is requests, and no sign to stop.
            .env_remove(chessmarro_io::events::STOP_WITH_INPUT_VARIABLE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(Error::Io)?;
        let mut input = child.stdin.take().expect("it is piped");
        let mut output = child.stdout.take().expect("it is piped");
        let (requests, asked) = mpsc::channel::<Arc<[u8]>>();
        let (answered, replies) = mpsc::channel();
        // A pipe has no time limit, so a thread waits on it. That ends with the process.
        std::thread::spawn(move || {
            asked.iter().try_for_each(|request| {
                let reply = send(&mut input, &request).and_then(|()| receive(&mut output));
                answered.send(reply.ok()?).ok()
            })
        });
        let process = Process {
            child,
            requests,
            replies,
        };
        let reply = process.ask(first_message.clone())?;
        Ok((process, reply))
    }

    fn ask(&self, request: Arc<[u8]>) -> Result<Vec<u8>> {
        let _ = self.requests.send(request);
        let cause = match self.replies.recv_timeout(Duration::from_secs(MAX_SECONDS)) {
            Ok(reply) => match reply.split_first() {
                Some((&DONE, numbers)) => return Ok(numbers.to_vec()),
                _ => String::from_utf8_lossy(reply.get(1..).unwrap_or_default()).into_owned(),
            },
            Err(mpsc::RecvTimeoutError::Timeout) => {
                format!("it takes over {MAX_SECONDS} seconds to answer; make it smaller")
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                format!("it crashed, or needs over {MAX_GIGABYTES} GB of memory; make it smaller")
            }
        };
        Err(Error::OnnxIsolated(cause))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn send(pipe: &mut impl Write, message: &[u8]) -> io::Result<()> {
    pipe.write_all(&(message.len() as u64).to_le_bytes())?;
    pipe.write_all(message)?;
    pipe.flush()
}

fn receive(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut len = [0; 8];
    pipe.read_exact(&mut len)?;
    let mut message = Vec::new();
    pipe.take(u64::from_le_bytes(len)).read_to_end(&mut message)?;
    Ok(message)
}

/// Ends this process if the work takes far too long. Its parent does so sooner, unless it was killed.
fn in_time<T>(work: impl FnOnce() -> T) -> T {
    let (_working, ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if ended.recv_timeout(Duration::from_secs(2 * MAX_SECONDS)) == Err(mpsc::RecvTimeoutError::Timeout) {
            std::process::exit(1);
        }
    });
    work()
}

/// The other process's side. On Unix it first limits its own memory, and gives up opening files.
///
/// # Errors
/// When the limits cannot be set, or a reply cannot be written.
pub fn answer_isolated(mut input: impl Read, mut output: impl Write) -> io::Result<()> {
    #[cfg(unix)]
    for (resource, limit) in [
        (rlimit::Resource::DATA, MAX_GIGABYTES << 30),
        (rlimit::Resource::NOFILE, 0),
        (rlimit::Resource::CORE, 0),
    ] {
        let limit = limit.min(resource.get()?.1);
        resource.set(limit, limit)?;
    }
    let mut reply = |answer: Result<Vec<u8>>| match answer {
        Ok(numbers) => send(&mut output, &[&[DONE], numbers.as_slice()].concat()),
        Err(error) => send(&mut output, &[&[FAILED], error.to_string().as_bytes()].concat()),
    };
    let message = receive(&mut input)?;
    let mut parts = message.splitn(2, |&byte| byte == b'\n');
    let Request { inputs, threads } = serde_json::from_slice(parts.next().unwrap_or_default())?;
    let width = inputs.width();
    let network = match in_time(|| OnnxNetwork::open(parts.next().unwrap_or_default(), inputs, threads)) {
        Ok(network) => network,
        Err(error) => return reply(Err(error)),
    };
    reply(Ok(serde_json::to_vec(&network.conventions())?))?;
    while let Ok(request) = receive(&mut input) {
        let words: Vec<_> = request
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_le_bytes)
            .collect();
        let mut evaluations = vec![Evaluation::default(); words.len() / width];
        reply(
            in_time(|| network.evaluate_encoded(&words, &mut evaluations)).map(|()| {
                let numbers = evaluations
                    .into_iter()
                    .flat_map(|evaluation| [evaluation.value].into_iter().chain(evaluation.logits));
                numbers.flat_map(f32::to_le_bytes).collect()
            }),
        )?;
    }
    Ok(())
}
