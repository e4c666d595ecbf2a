//! Threads for a process that may be a fork, as each worker of a PyTorch `DataLoader` is.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::failed;

static POOL: PerProcess<Arc<ThreadPool>> = PerProcess::new();

/// Something that owns threads, which a fork does not copy. It is only locked with the GIL held, and so
/// never during one.
pub struct PerProcess<T>(Mutex<Option<(u32, T)>>);

impl<T: Clone> PerProcess<T> {
    pub const fn new() -> Self {
        PerProcess(Mutex::new(None))
    }

    pub fn get(&self, _: Python<'_>, make: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        forget_if_inherited(&mut kept);
        if kept.is_none() {
            *kept = Some((std::process::id(), make()?));
        }
        Ok(kept.as_ref().expect("it was just set").1.clone())
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        forget_if_inherited(self.0.get_mut().unwrap_or_else(PoisonError::into_inner));
    }
}

/// Dropping the parent's would wait for threads that are not here.
fn forget_if_inherited<T>(kept: &mut Option<(u32, T)>) {
    std::mem::forget(kept.take_if(|(owner, _)| *owner != std::process::id()));
}

/// Makes the calling thread's loaders use this process's own pool.
pub fn use_own_pool(py: Python<'_>) -> PyResult<()> {
    POOL.get(py, || {
        ThreadPoolBuilder::new().build().map(Arc::new).map_err(failed)
    })
    .map(chessmarro_data::use_pool)
}
