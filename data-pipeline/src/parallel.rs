//! Jobs that run on rayon's pool and finish in the order they were given.

use std::collections::VecDeque;

use crossbeam_channel::Receiver;

/// More jobs in flight than this only cost memory: the thread that feeds them is the limit.
const MOST_IN_FLIGHT: usize = 24;

/// A bounded queue of running jobs. Order is what makes output independent of the thread count.
pub(crate) struct Ordered<T> {
    running: VecDeque<Receiver<T>>,
    capacity: usize,
}

impl<T: Send + 'static> Ordered<T> {
    pub fn new() -> Self {
        Self::with_capacity(4 * rayon::current_num_threads())
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Ordered { running: VecDeque::new(), capacity: capacity.min(MOST_IN_FLIGHT) }
    }

    /// Starts `job`. When the queue is full, waits for the oldest job and returns its result.
    #[must_use]
    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        rayon::spawn(move || drop(sender.send(job())));
        self.running.push_back(receiver);
        if self.running.len() > self.capacity { self.pop() } else { None }
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.running.pop_front().map(|job| job.recv().expect("rayon aborts if a job panics"))
    }
}

/// `items.map(work)`, worked on ahead of the reader.
pub(crate) fn map_ordered<I: Send + 'static, T: Send + 'static>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Clone + Send + 'static,
) -> impl Iterator<Item = T> {
    let mut items = items.into_iter();
    let mut jobs = Ordered::with_capacity(rayon::current_num_threads());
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
