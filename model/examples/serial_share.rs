//! How much of a native training step only one thread can do. It takes the shares of many threads one after
//! another, so any machine can measure it.

#[path = "../tests/batches/mod.rs"]
mod batches;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

use chessmarro_kernels::Kernel;
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::Precision;
use chessmarro_network::Threads;
use chessmarro_network::native::NativeTrainer;
use chessmarro_network::training::{OptimizerKind, Trainer, TrainerSettings};

const BATCH: usize = 256;
const STEPS: u64 = 20;

#[derive(Default)]
struct OneAfterAnother {
    count: usize,
    depth: AtomicUsize,
    shared_nanoseconds: AtomicU64,
}

impl Threads for OneAfterAnother {
    fn count(&self) -> usize {
        self.count
    }

    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        // The outermost call holds the whole step.
        let is_shared_part = self.depth.fetch_add(1, Relaxed) == 1;
        let clock = Instant::now();
        first();
        second();
        if is_shared_part {
            self.shared_nanoseconds
                .fetch_add(clock.elapsed().as_nanos() as u64, Relaxed);
        }
        self.depth.fetch_sub(1, Relaxed);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut small = Tower::new(3, 32);
    small.stem_channels = 96;
    small.board_channels = 128;
    let model = Model::random(Architecture::Tower(small), 0)?;
    let batch = batches::batch(&model, BATCH, 0);
    let settings = TrainerSettings {
        precision: Precision::Bf16,
        micro_batch: BATCH,
        first_stage: 0,
        frozen_norms: false,
        value_weight: 0.25,
        averaging: 0,
        optimizer: OptimizerKind::Muon,
        dense_muon: true,
        weight_decay: 0.05,
        clip_norm: 4.0,
    };
    for count in [2, 8, 16] {
        let threads = Arc::new(OneAfterAnother {
            count,
            ..Default::default()
        });
        let mut trainer = NativeTrainer::new(
            model.graph(),
            model.weights(),
            settings.clone(),
            Kernel::best(),
            threads.clone(),
        )?;
        trainer.step(&batch, 1e-3, 0)?;
        threads.shared_nanoseconds.store(0, Relaxed);
        let clock = Instant::now();
        for done in 1..=STEPS {
            trainer.step(&batch, 1e-3, done)?;
        }
        let seconds = clock.elapsed().as_secs_f64();
        let serial = 1.0 - threads.shared_nanoseconds.load(Relaxed) as f64 / 1e9 / seconds;
        let milliseconds = 1e3 * seconds / STEPS as f64;
        println!(
            "small, for {count} threads: {milliseconds:.1} ms of work in a step, {:.2}% of it serial",
            100.0 * serial
        );
    }
    Ok(())
}
