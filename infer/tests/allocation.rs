//! A forward pass of the native back end allocates nothing. It has a file of its own, since it
//! counts for the whole process.

use std::alloc::System;

use chessmarro_infer::{RunOptions, Runner, probe};
use chessmarro_model::Model;
use chessmarro_network::Precision;
use chessmarro_network::{Evaluate, Evaluation};
use chessmarro_torch_client::DeviceChoice;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn a_forward_pass_allocates_nothing() {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()
        .unwrap();
    for (precision, size) in [(Precision::Fp32, 1), (Precision::Fp32, 50), (Precision::Int8, 3)] {
        let mut options = RunOptions::default();
        let positions = probe::observations(size);
        let mut out = vec![Evaluation::default(); size];
        options.device = DeviceChoice::Cpu;
        options.precision = Some(precision);
        let runner = Runner::with(&Model::starter(), &options).unwrap();
        let mut region = Region::new(ALLOCATOR);
        runner.evaluate(&positions, &mut out).unwrap();
        assert!(
            region.change_and_reset().allocations > 0,
            "the evaluations themselves grow once"
        );
        runner.evaluate(&positions, &mut out).unwrap();
        assert_eq!(
            (region.change().allocations, region.change().reallocations),
            (0, 0)
        );
    }
}
