//! How a long job says how far it has come, and how it is told to stop.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

/// The callback of a long job. It cancels the job by returning `Break`.
pub type OnProgress<'a> = dyn FnMut(Progress) -> ControlFlow<()> + 'a;

/// How far a long job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Positions handled so far.
    pub positions: u64,
    /// Work done, in bytes or rows.
    pub done: u64,
    /// All the work, in the same unit; 0 when it is not known.
    pub total: u64,
}

impl Progress {
    pub fn new(positions: u64, done: u64, total: u64) -> Self {
        Progress {
            positions,
            done,
            total,
        }
    }

    /// From 0 to 1; 0 when the total is not known.
    pub fn share(self) -> f64 {
        if self.total == 0 {
            return 0.0;
        }
        (self.done as f64 / self.total as f64).min(1.0)
    }

    /// Calls the callback, and fails with [`Error::Cancelled`] if it asks for that.
    pub fn report(self, callback: &mut OnProgress) -> Result<()> {
        match callback(self) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}

/// Lets another thread, or a signal handler, ask a job to stop. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// What a progress callback should return.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.is_cancelled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// For a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_stays_between_zero_and_one() {
        assert_eq!(Progress::new(0, 1, 4).share(), 0.25);
        assert_eq!(Progress::new(0, 5, 4).share(), 1.0);
        assert_eq!(Progress::new(0, 5, 0).share(), 0.0);
    }

    #[test]
    fn a_clone_of_the_token_cancels_the_job() {
        let token = CancelToken::default();
        let progress = Progress::new(0, 1, 2);
        assert!(progress.report(&mut |_| token.flow()).is_ok());
        token.clone().cancel();
        let reported = progress.report(&mut |_| token.flow());
        assert!(matches!(reported, Err(Error::Cancelled)));
    }
}
