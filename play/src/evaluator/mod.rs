//! One network that many searches share, so that together they fill its batches.

mod cache;
mod queue;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use cache::Cache;
use chessmarro_data::encoding::Planes;
use chessmarro_infer::{Evaluation, Runner, Setup};
use chessmarro_model::{DeviceChoice, Model};
use queue::{Queue, Request};
use shakmaty::Chess;

use crate::error::{Error, Result};

/// How to run a shared network.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EvaluatorOptions {
    /// Its device and back end.
    pub running: chessmarro_infer::Options,
    /// Threads of its own; by default it uses rayon's global pool.
    pub threads: Option<usize>,
    /// The longest that a part-filled batch waits for the other searches.
    pub patience: Duration,
    /// The memory for evaluations that may be asked for again.
    pub cache_megabytes: usize,
}

impl Default for EvaluatorOptions {
    fn default() -> Self {
        EvaluatorOptions {
            running: Default::default(),
            threads: None,
            patience: Duration::from_millis(2),
            cache_megabytes: 32,
        }
    }
}

impl From<chessmarro_infer::Options> for EvaluatorOptions {
    fn from(running: chessmarro_infer::Options) -> Self {
        EvaluatorOptions {
            running,
            ..Default::default()
        }
    }
}

/// A network on a thread of its own. Clones share it, and it ends with the last of them.
///
/// Never wait for it on a thread of rayon's global pool, which it needs for its own work.
#[derive(Clone)]
pub struct Evaluator(Arc<Shared>);

struct Shared {
    queue: Arc<Queue>,
    thread: Option<JoinHandle<()>>,
    cache: Mutex<Cache>,
    evaluated: AtomicU64,
    facts: Facts,
}

struct Facts {
    setup: Setup,
    threads: usize,
    has_value: bool,
    is_rating_aware: bool,
    fingerprint: u64,
}

impl Evaluator {
    /// Loads a model.
    ///
    /// # Errors
    /// As [`Runner::with`].
    pub fn start(model: Model, options: &EvaluatorOptions) -> Result<Self> {
        let queue = Arc::new(Queue::new(options.patience));
        let (tell, told) = mpsc::channel();
        let pool = options
            .threads
            .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let pool = pool
            .transpose()
            .map_err(|error| Error::Setting(error.to_string()))?;
        let served = queue.clone();
        let running = options.running.clone();
        // libtorch keeps memory and settings for each thread, so the runner stays on the one that made it.
        let work = move || match open(model, &running) {
            Ok((runner, facts)) => {
                let largest_batch = facts.largest_batch();
                let _ = tell.send(Ok(facts));
                served.serve(&runner, largest_batch);
            }
            Err(error) => drop(tell.send(Err(error))),
        };
        let thread = std::thread::spawn(move || match pool {
            Some(pool) => pool.install(work),
            None => work(),
        });
        let facts = told.recv().map_err(|_| Error::ShutDown)??;
        let cache = Mutex::new(Cache::new(options.cache_megabytes));
        Ok(Evaluator(Arc::new(Shared {
            queue,
            thread: Some(thread),
            cache,
            evaluated: AtomicU64::new(0),
            facts,
        })))
    }

    /// Joins the searches that a batch waits for, until the seat is dropped.
    pub fn seat(&self) -> Seat<'_> {
        self.0.queue.change_seats(1);
        Seat(&self.0)
    }

    /// Answers everyone who waits, now or later, with [`Error::ShutDown`].
    pub fn shut_down(&self) {
        self.0.queue.close();
    }

    /// How it is being run.
    pub fn setup(&self) -> &Setup {
        &self.0.facts.setup
    }

    /// Whether its value knows that a queen is worth having. If not, search counts material instead.
    pub fn has_value(&self) -> bool {
        self.0.facts.has_value
    }

    /// What to tell a user who searches with it.
    pub fn warning(&self) -> Option<&'static str> {
        (!self.has_value())
            .then_some("its value head knows nothing of material, so search takes its values from classic")
    }

    /// Whether it can play like a given rating.
    pub fn is_rating_aware(&self) -> bool {
        self.0.facts.is_rating_aware
    }

    /// The positions that have gone through the network, without those that the cache answered.
    pub fn evaluated(&self) -> u64 {
        self.0.evaluated.load(Ordering::Relaxed)
    }

    /// Empties the cache.
    pub fn forget(&self) {
        lock(&self.0.cache).clear();
    }

    /// Tells its model from any other.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{:016x}", self.0.facts.fingerprint)
    }

    /// The fewest positions that keep the device busy.
    pub(crate) fn search_batch(&self) -> usize {
        self.0.facts.search_batch()
    }

    /// The positions at which a batch waits for no more.
    pub(crate) fn largest_batch(&self) -> usize {
        self.0.facts.largest_batch()
    }
}

impl Facts {
    fn largest_batch(&self) -> usize {
        4 * self.search_batch()
    }

    fn search_batch(&self) -> usize {
        if self.setup.device == DeviceChoice::Cpu {
            (16 * self.threads).min(256)
        } else {
            256
        }
    }
}

fn open(model: Model, options: &chessmarro_infer::Options) -> Result<(Runner, Facts)> {
    let runner = Runner::with(&model, options)?;
    let facts = Facts {
        setup: runner.setup().clone(),
        threads: rayon::current_num_threads(),
        has_value: knows_a_queens_worth(&runner)?,
        is_rating_aware: model.graph().rating().is_some(),
        fingerprint: xxhash_rust::xxh3::xxh3_64(&model.to_bytes()),
    };
    Ok((runner, facts))
}

/// No file says whether a value head was trained: one that only ever saw moves is noise.
fn knows_a_queens_worth(runner: &Runner) -> Result<bool> {
    const LEAST_GAP: f32 = 0.1;
    let boards = [
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR",
        "3q1rk1/pp3ppp/2n5/8/8/2N5/PP3PPP/3Q1RK1",
    ];
    let without = |board: &str, queen| {
        let mut board: shakmaty::Board = board.parse().expect("a board");
        (board.queens() & board.by_color(queen)).for_each(|square| board.discard_piece_at(square));
        let position: Chess = chessmarro_data::parse_fen(&format!("{board} w - -")).expect("a position");
        Planes::of(&position)
    };
    let planes = boards
        .map(|board| [shakmaty::Color::Black, shakmaty::Color::White].map(|queen| without(board, queen)));
    let answers = runner.evaluate(planes.as_flattened())?;
    Ok(answers
        .chunks(2)
        .map(|pair| pair[0].value - pair[1].value)
        .sum::<f32>()
        > LEAST_GAP * boards.len() as f32)
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.queue.close();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A search's place at an [`Evaluator`].
pub struct Seat<'a>(&'a Shared);

impl Seat<'_> {
    /// Waits for the network's opinion of each position. `rating` is for a rating-aware network.
    ///
    /// # Errors
    /// When the network fails on these positions, or is shut down.
    pub fn evaluate(&mut self, positions: &[Planes], rating: Option<u16>) -> Result<Vec<Arc<Evaluation>>> {
        let rating = rating.filter(|_| self.0.facts.is_rating_aware);
        let keys: Vec<_> = positions
            .iter()
            .map(|planes| cache::key_of(planes, rating))
            .collect();
        let mut answers: Vec<_> = {
            let mut cache = lock(&self.0.cache);
            keys.iter().map(|&key| cache.get(key)).collect()
        };
        let missing: Vec<_> = (0..positions.len())
            .filter(|&place| answers[place].is_none())
            .collect();
        if !missing.is_empty() {
            let (reply, replied) = mpsc::channel();
            self.0.queue.push(Request {
                positions: missing.iter().map(|&place| positions[place]).collect(),
                rating,
                reply,
            });
            let fresh = replied.recv().map_err(|_| Error::ShutDown)??;
            self.0.evaluated.fetch_add(fresh.len() as u64, Ordering::Relaxed);
            let mut cache = lock(&self.0.cache);
            for (place, evaluation) in missing.into_iter().zip(fresh) {
                cache.put(keys[place], answers[place].insert(Arc::new(evaluation)).clone());
            }
        }
        Ok(answers.into_iter().flatten().collect())
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.queue.change_seats(-1);
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
