//! Cuts the datasets' shuffled rows into jobs that make batches.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::mix::{self, Mix};
use super::part::Part;
use super::sample::{Batch, Sample, Wanted};
use super::shard::Shard;
use super::shuffle::{self, Window};
use super::split::Split;
use super::variation::Variations;
use crate::error::Result;
use crate::parallel::{OrderedJobs, spawn_with_pool};

/// Small batches are made several to a job: waking a thread costs as much as encoding dozens of
/// positions, and on a CPU every wake-up also interrupts the training step.
const POSITIONS_PER_JOB: usize = 4_096;

/// An endless series of full batches, epoch after epoch. The series depends only on the data, the
/// seed and the shards, never on the number of threads.
pub struct Loader<T> {
    jobs: Receiver<Result<Vec<T>>>,
    ready: std::vec::IntoIter<T>,
    is_dropped: Arc<AtomicBool>,
    /// With the process that it runs in: a forked one has the loader, but not its threads.
    scheduler: Option<(JoinHandle<()>, u32)>,
}

/// Waits until no batch is being made or held. A process that ended while one was being pinned for a GPU would crash.
impl<T> Drop for Loader<T> {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
        self.jobs = crossbeam_channel::never();
        match self.scheduler.take() {
            Some((thread, process)) if process == std::process::id() => drop(thread.join()),
            parents => std::mem::forget(parents),
        }
    }
}

impl<T: Send + 'static> Loader<T> {
    /// Starts loading, `skip` positions into the series. `finish` runs on the worker threads, to
    /// put each batch into the form that its consumer wants.
    ///
    /// # Errors
    /// When there is nothing to train on.
    pub fn start(
        mix: impl Into<Mix>,
        batch_size: NonZeroUsize,
        seed: u64,
        skip: u64,
        finish: impl Fn(Batch) -> T + Send + Sync + 'static,
    ) -> Result<Self> {
        let mix = mix.into();
        for (split, _) in &mix.sources {
            split.clone().checked()?;
        }
        let of = mix.shards.min(batch_size).get();
        let is_divided = of.is_multiple_of(mix.part.of);
        let shards = (0..of)
            .filter(|number| !is_divided || number % mix.part.of == mix.part.number)
            .map(|number| Shard {
                number,
                of,
                batch_size: batch_size.get(),
            });
        let variations = Variations {
            seed,
            mirror: mix.mirror,
            context_dropout: mix.context_dropout,
        };
        let scheduler = BatchScheduler {
            places: shards.clone().flat_map(Shard::places).collect(),
            readers: shards
                .map(|shard| ShardReader::start(&mix, shard, seed, skip))
                .collect(),
            batch_size: batch_size.get(),
            scheduled: skip,
            variations,
            part: mix.part,
            is_dropped: Arc::default(),
        };
        let (job_sender, jobs) = bounded(2);
        let is_dropped = scheduler.is_dropped.clone();
        let thread = spawn_with_pool(move || {
            let mut running = OrderedJobs::new();
            scheduler.run(Arc::new(finish), &mut running, &job_sender);
            while running.pop().is_some() {}
        });
        Ok(Loader {
            jobs,
            ready: Vec::new().into_iter(),
            is_dropped,
            scheduler: Some((thread, std::process::id())),
        })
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

/// Some of a window's order.
type WindowSlice = (Arc<Window>, Range<usize>);

/// One dataset's shuffled rows.
struct Stream {
    windows: Box<dyn Iterator<Item = Result<Window>> + Send>,
    /// What is left of the window in use.
    left: Option<WindowSlice>,
}

impl Stream {
    fn start(
        mut windows: impl Iterator<Item = Result<Window>> + Send + 'static,
        decodes_ahead: bool,
    ) -> Self {
        let windows: Box<dyn Iterator<Item = _> + Send> = if decodes_ahead {
            // With no slot in the channel, one window is in use while the next is decoded.
            let (sender, decoded) = bounded(0);
            spawn_with_pool(move || windows.try_for_each(|window| sender.send(window).ok()));
            Box::new(decoded.into_iter())
        } else {
            Box::new(windows)
        };
        Stream { windows, left: None }
    }

    fn take(&mut self, mut count: usize, slices: &mut Vec<WindowSlice>) -> Result<()> {
        while count > 0 {
            let (window, rows) = match self.left.take() {
                Some(left) => left,
                None => {
                    let window = self.windows.next().expect("windows never end")?;
                    let rows = 0..window.order.len();
                    (Arc::new(window), rows)
                }
            };
            let end = rows.end.min(rows.start + count);
            count -= end - rows.start;
            self.left = (end < rows.end).then(|| (window.clone(), end..rows.end));
            slices.push((window, rows.start..end));
        }
        Ok(())
    }
}

/// One shard of every dataset.
struct ShardReader {
    streams: Vec<Stream>,
    weights: Vec<f64>,
    /// Its positions in a batch.
    size: u64,
    taken: u64,
}

impl ShardReader {
    fn start(mix: &Mix, shard: Shard, seed: u64, skip: u64) -> Self {
        let weights = mix.weights();
        let taken = shard.count_in(skip);
        let wanted = Wanted {
            context: mix.reads_context,
            replies: mix.reads_replies,
            teacher_share: mix.teacher_share,
        };
        let stream = |((split, weight), skip): (&(Split, f64), u64)| {
            let window_rows = mix.window_rows(*weight, shard.batch_size);
            let windows = shuffle::windows(split, shard, seed, skip, window_rows, wanted);
            Stream::start(windows, mix.decodes_ahead)
        };
        ShardReader {
            streams: mix
                .sources
                .iter()
                .zip(mix::drawn(&weights, taken))
                .map(stream)
                .collect(),
            size: shard.places().len() as u64,
            weights,
            taken,
        }
    }

    /// Adds its share of the next batch.
    fn take(&mut self, slices: &mut Vec<WindowSlice>) -> Result<()> {
        let before = mix::drawn(&self.weights, self.taken);
        self.taken += self.size;
        let counts = mix::drawn(&self.weights, self.taken).into_iter().zip(before);
        for (stream, (after, before)) in self.streams.iter_mut().zip(counts) {
            stream.take((after - before) as usize, slices)?;
        }
        Ok(())
    }
}

/// Cuts the shards' rows into jobs.
struct BatchScheduler {
    readers: Vec<ShardReader>,
    /// Where in the whole batch each position that they read belongs.
    places: Arc<[usize]>,
    batch_size: usize,
    /// The place in the series.
    scheduled: u64,
    variations: Variations,
    part: Part,
    is_dropped: Arc<AtomicBool>,
}

impl BatchScheduler {
    /// Goes on until the loader is dropped or a window fails.
    fn run<T: Send + 'static>(
        mut self,
        finish: Arc<impl Fn(Batch) -> T + Send + Sync + 'static>,
        jobs: &mut OrderedJobs<Result<Vec<T>>>,
        done: &Sender<Result<Vec<T>>>,
    ) -> Option<()> {
        let batch_size = self.batch_size;
        let variations = self.variations;
        loop {
            let first = self.scheduled;
            let finish = finish.clone();
            let part = self.part;
            let places = self.places.clone();
            let is_dropped = self.is_dropped.clone();
            let slices = match self.next_slices() {
                Ok(slices) => slices,
                Err(error) => return done.send(Err(error)).ok(),
            };
            let job = move || {
                let samples = gather(slices);
                let starts = (first..).step_by(batch_size);
                let make_batch = |(samples, start): (&[Sample], u64)| {
                    let vary = |i: usize| variations.at(start + places[i] as u64);
                    let batch = if samples.len() < batch_size {
                        Batch::among(batch_size, samples, vary)
                    } else {
                        Batch::part_of(samples, part, vary)
                    };
                    batch.map(&*finish)
                };
                let batches = samples.chunks(places.len()).zip(starts);
                batches
                    .take_while(|_| !is_dropped.load(Ordering::Relaxed))
                    .map(make_batch)
                    .collect()
            };
            if let Some(batches) = jobs.push(job) {
                done.send(batches).ok()?;
            }
        }
    }

    fn next_slices(&mut self) -> Result<Vec<WindowSlice>> {
        let mut slices = Vec::new();
        for _ in 0..POSITIONS_PER_JOB.div_ceil(self.places.len()) {
            self.scheduled += self.batch_size as u64;
            for reader in &mut self.readers {
                reader.take(&mut slices)?;
            }
        }
        Ok(slices)
    }
}

/// Gathering first lets the cache misses overlap, which encoding would prevent.
fn gather(slices: Vec<WindowSlice>) -> Vec<Sample> {
    let mut samples = Vec::with_capacity(slices.iter().map(|(_, rows)| rows.len()).sum());
    for (window, rows) in slices {
        let pick = |&(group, row): &(u32, u32)| window.groups[group as usize][row as usize].clone();
        samples.extend(window.order[rows].iter().map(pick));
    }
    samples
}
