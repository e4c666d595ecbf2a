//! A step of the native trainer allocates nothing. It has a file of its own, since it counts for the
//! whole process.

mod batches;
#[allow(dead_code, reason = "other tests use the rest")]
mod networks;

use std::alloc::System;
use std::sync::Arc;

use chessmarro_kernels::Kernel;
use chessmarro_network::OneThread;
use chessmarro_network::Precision;
use chessmarro_network::native::NativeTrainer;
use chessmarro_network::training::{OptimizerKind, Trainer, TrainerSettings};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn a_step_allocates_nothing() {
    let choices = [
        (OptimizerKind::AdamW, Precision::Fp32),
        (OptimizerKind::Muon, Precision::Bf16),
    ];
    for seed in 0..6 {
        let (optimizer, precision) = choices[seed as usize % choices.len()];
        let settings = TrainerSettings {
            precision,
            micro_batch: 16,
            first_stage: 0,
            frozen_norms: false,
            value_weight: 0.5,
            averaging: 10,
            optimizer,
            dense_muon: true,
            weight_decay: 0.05,
            clip_norm: 1.0,
        };
        let model = networks::random_tower(seed);
        let mut trainer = NativeTrainer::new(
            model.graph(),
            model.weights(),
            settings,
            Kernel::best(),
            Arc::new(OneThread),
        )
        .unwrap();
        let first = trainer.stager()(batches::batch(&model, 32, 1)).unwrap();
        let second = trainer.stager()(batches::batch(&model, 32, 2)).unwrap();
        trainer.step(&first, 0.001, 0).unwrap();

        let region = Region::new(ALLOCATOR);
        trainer.step(&second, 0.001, 1).unwrap();
        let change = region.change();
        assert_eq!((change.allocations, change.reallocations), (0, 0), "seed {seed}");
    }
}
