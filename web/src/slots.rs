//! Limits on how many requests of a kind run at a time.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::problem::{Code, Problem, Result};

pub struct Slots {
    free: Arc<Semaphore>,
    total: usize,
}

impl Slots {
    pub fn new(total: usize) -> Self {
        Slots {
            free: Arc::new(Semaphore::new(total)),
            total,
        }
    }

    /// The slot is taken until the permit is dropped. With none free, the request is refused at once.
    pub fn acquire(&self) -> Result<OwnedSemaphorePermit> {
        self.free
            .clone()
            .try_acquire_owned()
            .map_err(|_| Problem::new(Code::Busy, "the server is busy; try again in a moment"))
    }

    pub fn in_use(&self) -> usize {
        self.total - self.free.available_permits()
    }
}
