//! Engines that take positions from one queue, and are started again when they fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chessmarro_chess::value::Eval;
use chessmarro_chess::{FenText, parse_fen};
use chessmarro_data::Analysis;
use crossbeam_channel::{Receiver, Sender, unbounded};
use shakmaty::Position;
use shakmaty::uci::UciMove;

use super::engine::Engine;
use super::info::analysis_of;
use super::options::LabelOptions;
use super::problem::EngineProblem;
use crate::error::{Error, Result};

pub(super) const POLL_EVERY: Duration = Duration::from_millis(50);
/// An engine that fails on this many positions in a row is broken, not unlucky.
pub(super) const MAX_FAILURES_IN_A_ROW: u32 = 4;
const ATTEMPTS: u32 = 3;

pub(super) struct Answer {
    pub key: u128,
    /// A failure is told as the user will see it, with its position.
    pub analysis: Result<Analysis, String>,
    pub restarts: u64,
    pub searching: Duration,
}

pub(super) struct Pool {
    /// The caller bounds what is in flight.
    questions: Option<Sender<(u128, FenText)>>,
    answers: Receiver<Answer>,
    workers: Vec<JoinHandle<()>>,
    stop: Arc<AtomicBool>,
    engine_name: String,
}

impl Pool {
    pub fn start(options: &LabelOptions) -> Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let started = thread::scope(|scope| {
            let starting: Vec<_> = (0..options.engines.max(1))
                .map(|_| scope.spawn(|| Engine::start(options, &stop)))
                .collect();
            starting
                .into_iter()
                .map(|engine| engine.join().expect("starting does not panic"))
                .collect::<Result<Vec<_>, _>>()
        });
        let program = options.engine.clone();
        let engines = started.map_err(|problem| match problem {
            EngineProblem::NoMultiPv => Error::NoMultiPv { program },
            _ => Error::Engine {
                program,
                problem: problem.to_string(),
            },
        })?;
        let (questions, queue) = unbounded::<(u128, FenText)>();
        let (results, answers) = unbounded();
        let engine_name = engines[0].name.clone();
        let workers = engines.into_iter().map(|engine| {
            let mut worker = Worker {
                engine: Some(engine),
                options: options.clone(),
                stop: stop.clone(),
                restarts: 0,
                searching: Duration::ZERO,
            };
            let queue = queue.clone();
            let results = results.clone();
            thread::spawn(move || {
                while let (Ok((key, fen)), false) = (queue.recv(), worker.stop.load(Ordering::Relaxed)) {
                    let analysis = worker
                        .analyse(&fen)
                        .map_err(|problem| format!("{problem}, on {fen}"));
                    let restarts = std::mem::take(&mut worker.restarts);
                    let searching = std::mem::take(&mut worker.searching);
                    let _ = results.send(Answer {
                        key,
                        analysis,
                        restarts,
                        searching,
                    });
                }
            })
        });
        Ok(Pool {
            workers: workers.collect(),
            questions: Some(questions),
            answers,
            stop,
            engine_name,
        })
    }

    pub fn engine_name(&self) -> &str {
        &self.engine_name
    }

    pub fn submit(&self, key: u128, fen: FenText) {
        if let Some(questions) = &self.questions {
            questions
                .send((key, fen))
                .expect("workers last as long as the pool");
        }
    }

    /// An answer, if one is ready.
    pub fn answer(&self) -> Option<Answer> {
        self.answers.try_recv().ok()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.questions = None;
        for worker in self.workers.drain(..) {
            let _ = worker.join();
        }
    }
}

struct Worker {
    engine: Option<Engine>,
    options: LabelOptions,
    stop: Arc<AtomicBool>,
    restarts: u64,
    searching: Duration,
}

impl Worker {
    fn analyse(&mut self, stored: &FenText) -> Result<Analysis, EngineProblem> {
        // Engines crash on impossible positions, so even a dataset's FEN is checked and written anew.
        let position = parse_fen(stored.position_key())?;
        if position.legal_moves().is_empty() {
            let result = if position.is_check() {
                Eval::Mate(0)
            } else {
                Eval::Value(0.0)
            };
            return Ok(Analysis(vec![(UciMove::Null, Some(result))]));
        }
        let mut attempt = 0;
        loop {
            let searched = self.search(FenText::of(&position).as_str(), attempt);
            let analysis =
                searched.and_then(|lines| analysis_of(&lines, &position, self.options.multipv.get().into()));
            attempt += 1;
            if analysis.is_err() {
                self.engine = None;
            }
            if analysis.is_ok() || attempt == ATTEMPTS || self.stop.load(Ordering::Relaxed) {
                return analysis;
            }
        }
    }

    fn search(&mut self, fen: &str, attempt: u32) -> Result<Vec<String>, EngineProblem> {
        let engine = match &mut self.engine {
            Some(engine) => engine,
            none => {
                self.restarts += 1;
                none.insert(Engine::start(&self.options, &self.stop)?)
            }
        };
        let clock = Instant::now();
        engine
            .search(fen, &self.options, attempt, &self.stop)
            .inspect(|_| self.searching += clock.elapsed())
    }
}
