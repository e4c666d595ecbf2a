//! Shuffled training batches, made ahead of the step on worker threads.

mod sample;
mod shuffle;
mod split;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded};
pub use sample::Batch;
use sample::Sample;
use shuffle::Window;
pub use split::Split;

use crate::error::Result;
use crate::parallel::Ordered;

/// Small batches are made several to a job: waking a thread costs as much as encoding dozens of
/// positions, and on a CPU every wake-up also interrupts the training step.
const POSITIONS_PER_JOB: usize = 4_096;

/// An endless series of full batches, epoch after epoch. The series depends only on the data and
/// the seed, never on the number of threads.
pub struct Loader<T> {
    jobs: Receiver<Result<Vec<T>>>,
    ready: std::vec::IntoIter<T>,
}

impl<T: Send + 'static> Loader<T> {
    /// Starts loading, `skip` positions into the series. `finish` runs on the worker threads, to
    /// put each batch into the form that its consumer wants.
    ///
    /// # Errors
    /// When there is nothing to train on.
    pub fn start(
        split: &Split,
        batch_size: NonZeroUsize,
        seed: u64,
        skip: u64,
        finish: impl Fn(Batch) -> T + Send + Sync + 'static,
    ) -> Result<Self> {
        let split = split.clone().checked()?;
        // With no slot in the channel, one window is in use while the next is decoded.
        let (window_sender, windows) = bounded(0);
        thread::spawn(move || {
            shuffle::windows(split, seed, skip).try_for_each(|window| window_sender.send(window).ok())
        });
        let (job_sender, jobs) = bounded(2);
        thread::spawn(move || deal(&windows, batch_size.get(), Arc::new(finish), &job_sender));
        Ok(Loader { jobs, ready: Vec::new().into_iter() })
    }
}

impl<T> Iterator for Loader<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        if self.ready.len() == 0 {
            match self.jobs.recv().ok()? {
                Ok(batches) => self.ready = batches.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        self.ready.next().map(Ok)
    }
}

/// Cuts windows into jobs until the loader is dropped or a window fails.
fn deal<T: Send + 'static>(
    windows: &Receiver<Result<Window>>,
    batch_size: usize,
    finish: Arc<impl Fn(Batch) -> T + Send + Sync + 'static>,
    done: &Sender<Result<Vec<T>>>,
) -> Option<()> {
    let job_size = POSITIONS_PER_JOB.next_multiple_of(batch_size);
    let mut jobs = Ordered::new();
    // The stretches of windows that the next job takes, and their total length.
    let (mut stretches, mut dealt) = (Vec::new(), 0);
    loop {
        let window = match windows.recv().ok()? {
            Ok(window) => Arc::new(window),
            Err(error) => return done.send(Err(error)).ok(),
        };
        let mut start = 0;
        while start < window.order.len() {
            let end = window.order.len().min(start + job_size - dealt);
            stretches.push((window.clone(), start..end));
            dealt = (dealt + end - start) % job_size;
            start = end;
            if dealt == 0 {
                let (stretches, finish) = (std::mem::take(&mut stretches), finish.clone());
                let job = move || {
                    // Gathering first lets the cache misses overlap, which encoding would prevent.
                    let mut samples: Vec<Sample> = Vec::with_capacity(job_size);
                    for (window, stretch) in stretches {
                        let pick =
                            |&(group, row): &(u32, u32)| window.groups[group as usize][row as usize].clone();
                        samples.extend(window.order[stretch].iter().map(pick));
                    }
                    samples.chunks(batch_size).map(|samples| Batch::of(samples).map(&*finish)).collect()
                };
                if let Some(batches) = jobs.push(job) {
                    done.send(batches).ok()?;
                }
            }
        }
    }
}
