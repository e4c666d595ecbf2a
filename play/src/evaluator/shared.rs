//! The network's thread, and the handles by which searches reach it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_engine::lookahead::Lookahead;
use chessmarro_infer::{Runner, Setting, Setup};
use chessmarro_model::{Heads, Model};
use chessmarro_network::features::InputSets;
use chessmarro_network::{Evaluation, InputSpec};
use chessmarro_torch_client::DeviceChoice;
use parking_lot::Mutex;

use super::cache::Cache;
use super::queue::{Queue, Request};
use crate::error::{Error, Result};
use crate::journal::fingerprint_of;

/// How to run a shared network.
#[derive(Clone, Debug)]
pub struct EvaluatorOptions {
    /// Its device and back end.
    pub running: chessmarro_infer::RunOptions,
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

impl From<chessmarro_infer::RunOptions> for EvaluatorOptions {
    fn from(running: chessmarro_infer::RunOptions) -> Self {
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
pub struct Evaluator {
    shared: Arc<Shared>,
    may_borrow_value: bool,
}

struct Shared {
    queue: Arc<Queue>,
    thread: Option<JoinHandle<()>>,
    cache: Mutex<Cache>,
    evaluated: AtomicU64,
    info: NetworkInfo,
    /// Hashing a model takes time, and only jobs that can be resumed ask for it.
    fingerprint: LazyLock<String, Box<dyn FnOnce() -> String + Send>>,
}

struct NetworkInfo {
    setup: Setup,
    setting: Setting,
    heads: Heads,
    threads: usize,
    has_value: bool,
    input: InputSpec,
    input_sets: InputSets,
    assumed_rating: Option<u16>,
    is_rating_aware: bool,
    has_chosen_rating: bool,
    knows_every_strength: bool,
    lookahead: Lookahead,
}

impl Evaluator {
    /// Loads a model.
    ///
    /// # Errors
    /// As [`Runner::with`].
    pub fn start(model: Model, options: &EvaluatorOptions) -> Result<Self> {
        let queue = Arc::new(Queue::new(options.patience));
        let (sender, receiver) = mpsc::channel();
        let pool_of = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|cause| Error::Threads { threads, cause })
        };
        let pool = options.threads.map(pool_of).transpose()?;
        let served = queue.clone();
        let running = options.running.clone();
        // libtorch keeps memory and settings for each thread, so the runner stays on the one that made it.
        let work = move || match open(&model, &running) {
            Ok((runner, info)) => {
                let max_batch = info.max_batch();
                let _ = sender.send(Ok((info, model)));
                served.serve(&runner, max_batch);
            }
            Err(error) => drop(sender.send(Err(error))),
        };
        let thread = std::thread::spawn(move || match pool {
            Some(pool) => pool.install(work),
            None => work(),
        });
        let (info, model) = receiver.recv().map_err(|_| Error::ShutDown)??;
        let hash_model = move || fingerprint_of(&model);
        let cache = Mutex::new(Cache::new(options.cache_megabytes));
        let shared = Arc::new(Shared {
            queue,
            thread: Some(thread),
            cache,
            evaluated: AtomicU64::new(0),
            info,
            fingerprint: LazyLock::new(Box::new(hash_model)),
        });
        Ok(Evaluator {
            shared,
            may_borrow_value: true,
        })
    }

    /// Whether search may take its values from `classic` if the network's are no use, as it does at first.
    /// That makes a better opponent, and an unfair contestant.
    pub fn allowing_classic_value(mut self, is_allowed: bool) -> Self {
        self.may_borrow_value = is_allowed;
        self
    }

    /// Joins the searches that a batch waits for, until the client is dropped.
    pub fn client(&self) -> BatchClient<'_> {
        self.shared.queue.change_clients(1);
        BatchClient(&self.shared)
    }

    /// How it is being run.
    pub fn setup(&self) -> &Setup {
        &self.shared.info.setup
    }

    /// Whether its value knows that a queen is worth having.
    pub fn has_value(&self) -> bool {
        self.shared.info.has_value
    }

    /// Whether search takes its values from `classic`.
    pub fn borrows_value(&self) -> bool {
        self.may_borrow_value && !self.has_value()
    }

    /// What to tell a user who searches with it.
    pub fn warning(&self) -> Option<&'static str> {
        if !self.heads().policy {
            return Some(
                "it was trained on no moves, so its policy means nothing and only a search plays sensibly",
            );
        }
        (!self.has_value()).then_some(if self.may_borrow_value {
            "its value head knows nothing of material, so search takes its values from classic"
        } else {
            "its value head knows nothing of material, so it gains little from search"
        })
    }

    /// Whether it can play like a given rating.
    pub fn is_rating_aware(&self) -> bool {
        self.shared.info.is_rating_aware
    }

    /// See [`Model::knows_every_strength`].
    pub(crate) fn knows_every_strength(&self) -> bool {
        self.shared.info.knows_every_strength
    }

    pub(crate) fn has_chosen_rating(&self) -> bool {
        self.shared.info.has_chosen_rating
    }

    pub(crate) fn lookahead(&self) -> &Lookahead {
        &self.shared.info.lookahead
    }

    /// What it can be told of the game around a position.
    pub fn input_sets(&self) -> InputSets {
        self.shared.info.input_sets
    }

    /// With no search.
    pub fn setting(&self) -> &Setting {
        &self.shared.info.setting
    }

    /// The outputs that it has, and that were trained.
    pub fn heads(&self) -> Heads {
        self.shared.info.heads
    }

    /// Whether it is Maia, or like it: made to be asked once, and no longer like a person when it searches.
    pub(crate) fn is_of_lc0(&self) -> bool {
        self.shared.info.input == InputSpec::Lc0
    }

    /// The positions that have gone through the network, without those that the cache answered.
    pub fn evaluated(&self) -> u64 {
        self.shared.evaluated.load(Ordering::Relaxed)
    }

    /// Empties the cache.
    pub fn forget(&self) {
        self.shared.cache.lock().clear();
    }

    /// Tells its model from any other.
    pub fn fingerprint(&self) -> String {
        self.shared.fingerprint.clone()
    }

    /// How many searches keep its batches full.
    pub(crate) fn workers(&self) -> usize {
        if self.setup().device == DeviceChoice::Cpu {
            self.search_batch() / 2
        } else {
            128
        }
    }

    /// The fewest positions that keep the device busy.
    pub(crate) fn search_batch(&self) -> usize {
        self.shared.info.search_batch()
    }

    /// The positions at which a batch waits for no more.
    pub(crate) fn max_batch(&self) -> usize {
        self.shared.info.max_batch()
    }
}

impl NetworkInfo {
    fn max_batch(&self) -> usize {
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

fn open(model: &Model, options: &chessmarro_infer::RunOptions) -> Result<(Runner, NetworkInfo)> {
    let runner = Runner::with(model, options)?;
    let info = NetworkInfo {
        setup: runner.setup().clone(),
        threads: rayon::current_num_threads(),
        has_value: runner.knows_material()?,
        setting: runner.setting().clone(),
        heads: runner.heads(),
        input_sets: model.input_sets(),
        is_rating_aware: model.is_rating_aware(),
        input: model.graph().input_spec,
        assumed_rating: model.graph().rating(),
        has_chosen_rating: model.has_chosen_rating(),
        knows_every_strength: model.knows_every_strength(),
        lookahead: model.lookahead(),
    };
    Ok((runner, info))
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.queue.close();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A search's connection to an [`Evaluator`].
pub struct BatchClient<'a>(&'a Shared);

impl BatchClient<'_> {
    /// Waits for the network's evaluation of each observation.
    ///
    /// # Errors
    /// When the network fails on these, or is shut down.
    pub fn evaluate_observed(&mut self, observations: &[Observation]) -> Result<Vec<Arc<Evaluation>>> {
        let keys: Vec<_> = observations
            .iter()
            .map(|observation| self.0.info.input.key(observation, self.0.info.assumed_rating))
            .collect();
        let mut answers: Vec<_> = {
            let mut cache = self.0.cache.lock();
            keys.iter().map(|&key| cache.get(key)).collect()
        };
        let missing: Vec<_> = (0..observations.len())
            .filter(|&place| answers[place].is_none())
            .collect();
        if !missing.is_empty() {
            let (reply, replied) = mpsc::channel();
            self.0.queue.push(Request {
                observations: missing.iter().map(|&place| observations[place].clone()).collect(),
                reply,
            });
            let fresh = replied.recv().map_err(|_| Error::ShutDown)??;
            self.0.evaluated.fetch_add(fresh.len() as u64, Ordering::Relaxed);
            let mut cache = self.0.cache.lock();
            for (place, evaluation) in missing.into_iter().zip(fresh) {
                let evaluation = Arc::new(evaluation);
                cache.put(keys[place], evaluation.clone());
                answers[place] = Some(evaluation);
            }
        }
        Ok(answers.into_iter().flatten().collect())
    }
}

impl Drop for BatchClient<'_> {
    fn drop(&mut self) {
        self.0.queue.change_clients(-1);
    }
}
