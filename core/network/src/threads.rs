//! The threads that a caller lends. This crate starts none.

use parking_lot::Mutex;

/// A pool that can run two pieces of work side by side.
pub trait Threads: Send + Sync {
    /// How many pieces can run at once.
    fn count(&self) -> usize;

    /// Which of them is calling, from 0. It only chooses memory, so a wrong answer costs nothing but time.
    fn current(&self) -> usize {
        0
    }

    /// Runs each once, and returns when both are done.
    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send));
}

/// Only the calling thread, as in a browser.
#[derive(Clone, Copy, Debug)]
pub struct OneThread;

impl Threads for OneThread {
    fn count(&self) -> usize {
        1
    }

    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        first();
        second();
    }
}

/// Gives `work` each chunk of `size` items, with its number.
pub(crate) fn for_each_chunk<T: Send>(
    threads: &dyn Threads,
    items: &mut [T],
    size: usize,
    work: &(impl Fn(usize, &mut [T]) + Sync),
) {
    for_each_chunk_pair::<T, ()>(threads, items, &mut [], [size, 0], &|number, chunk, _| {
        work(number, chunk)
    });
}

/// Likewise for two slices in step, each with its own size of chunk.
pub(crate) fn for_each_chunk_pair<A: Send, B: Send>(
    threads: &dyn Threads,
    left: &mut [A],
    right: &mut [B],
    sizes: [usize; 2],
    work: &(impl Fn(usize, &mut [A], &mut [B]) + Sync),
) {
    halve(threads, 0, left, right, sizes, work);
}

/// Each thread takes jobs until none is left.
pub(crate) fn for_each_job<J>(
    threads: &dyn Threads,
    jobs: impl Iterator<Item = J> + Send,
    work: &(impl Fn(J) + Sync),
) {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().next();
    for_each_chunk(threads, &mut vec![(); threads.count()], 1, &|_, _| {
        while let Some(job) = next() {
            work(job);
        }
    });
}

fn halve<A: Send, B: Send>(
    threads: &dyn Threads,
    first: usize,
    left: &mut [A],
    right: &mut [B],
    sizes: [usize; 2],
    work: &(impl Fn(usize, &mut [A], &mut [B]) + Sync),
) {
    let half = left.len().div_ceil(sizes[0]) / 2;
    if half == 0 {
        return work(first, left, right);
    }
    let (left, later_left) = left.split_at_mut(half * sizes[0]);
    let (right, later_right) = right.split_at_mut(half * sizes[1]);
    threads.join(
        &mut || halve(threads, first, left, right, sizes, work),
        &mut || halve(threads, first + half, later_left, later_right, sizes, work),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_chunk_comes_once_with_its_number() {
        for (len, size) in [(1, 4), (7, 2), (16, 4), (37, 5)] {
            let mut items = vec![0; len];
            for_each_chunk(&OneThread, &mut items, size, &|number, chunk| {
                for item in chunk {
                    *item += number + 1;
                }
            });
            assert_eq!(items, (0..len).map(|place| place / size + 1).collect::<Vec<_>>());
        }
    }
}
