//! Training with our own kernels, on rayon's threads.

use std::sync::Arc;

use chessmarro_kernels::Kernel;
use chessmarro_model::Model;
use chessmarro_network::native::{GroupLimits, Native, NativeTrainer};
use chessmarro_network::training::TrainerSettings;
use chessmarro_network::{Precision, Threads};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// The loader works in rayon's own pool. A thread that took one of its long jobs in the middle of a step
/// would hold all the others up.
struct OwnPool(ThreadPool);

impl Threads for OwnPool {
    fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    fn current(&self) -> usize {
        self.0.current_thread_index().unwrap_or(0)
    }

    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        self.0.join(first, second);
    }
}

fn threads() -> Result<Arc<dyn Threads>> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(rayon::current_num_threads())
        .build();
    Ok(Arc::new(OwnPool(
        pool.map_err(|cause| Error::Threads(cause.to_string()))?,
    )))
}

pub(crate) fn trainer(model: &Model, settings: &TrainerSettings, kernel: Kernel) -> Result<NativeTrainer> {
    let trainer = NativeTrainer::new(
        model.graph(),
        model.weights(),
        settings.clone(),
        kernel,
        threads()?,
    );
    Ok(trainer.map_err(chessmarro_model::Error::from)?)
}

pub(crate) fn network(model: &Model, kernel: Kernel, precision: Precision) -> Result<Native> {
    let network = Native::new(
        &model.folded_graph(),
        kernel,
        precision,
        GroupLimits::new(None, true),
        threads()?,
    );
    Ok(network.map_err(chessmarro_model::Error::from)?)
}
