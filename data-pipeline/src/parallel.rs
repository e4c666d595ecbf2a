//! Jobs that run on rayon's pool and finish in the order they were given.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::Receiver;
use rayon::ThreadPool;

/// More jobs in flight than this only cost memory: the thread that feeds them is the limit.
const MAX_IN_FLIGHT: usize = 24;

thread_local! {
    static POOL: RefCell<Option<Arc<ThreadPool>>> = const { RefCell::new(None) };
}

/// Makes the reading and loading that this thread starts use `pool`. A forked process needs that, since
/// the threads of rayon's global pool stayed with its parent.
pub fn use_pool(pool: Arc<ThreadPool>) {
    // After a fork, dropping the parent's pool would take locks that nobody is left to release.
    std::mem::forget(POOL.replace(Some(pool)));
}

fn threads() -> usize {
    POOL.with_borrow(|pool| {
        pool.as_ref()
            .map_or_else(rayon::current_num_threads, |pool| pool.current_num_threads())
    })
}

/// A thread whose jobs go where this one's do.
pub(crate) fn spawn_with_pool<T>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<()> {
    let pool = POOL.with_borrow(Clone::clone);
    std::thread::spawn(move || {
        POOL.set(pool);
        work();
    })
}

/// A bounded queue of running jobs. Order is what makes output independent of the thread count.
pub(crate) struct OrderedJobs<T> {
    running: VecDeque<Receiver<T>>,
    capacity: usize,
}

impl<T: Send + 'static> OrderedJobs<T> {
    pub fn new() -> Self {
        Self::with_capacity(4 * threads())
    }

    pub fn with_capacity(capacity: usize) -> Self {
        OrderedJobs {
            running: VecDeque::new(),
            capacity: capacity.min(MAX_IN_FLIGHT),
        }
    }

    /// Starts `job`. When the queue is full, waits for the oldest job and returns its result.
    #[must_use]
    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let job = move || drop(sender.send(job()));
        POOL.with_borrow(|pool| match pool {
            Some(pool) => pool.spawn(job),
            None => rayon::spawn(job),
        });
        self.running.push_back(receiver);
        if self.running.len() > self.capacity {
            self.pop()
        } else {
            None
        }
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.running
            .pop_front()
            .map(|job| job.recv().expect("rayon aborts if a job panics"))
    }
}

/// `items.map(work)`, worked on ahead of the reader.
pub(crate) fn map_ordered<I: Send + 'static, T: Send + 'static>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Clone + Send + 'static,
) -> impl Iterator<Item = T> {
    let mut items = items.into_iter();
    let mut jobs = OrderedJobs::with_capacity(threads());
    std::iter::from_fn(move || {
        for item in items.by_ref() {
            let work = work.clone();
            if let Some(done) = jobs.push(move || work(item)) {
                return Some(done);
            }
        }
        jobs.pop()
    })
}
