//! What `doctor` reports about libtorch and the GPUs.

use chessmarro_network::Arrays;
use chessmarro_network::graph::Graph;
use serde::Serialize;

use crate::abi::{Hardware, Reply};
use crate::error::Error;
use crate::library::{TORCH_VERSION, functions};
use crate::trial;

#[derive(Clone, Debug, Serialize)]
pub struct Survey {
    /// Its version, if it loads.
    pub libtorch: Option<&'static str>,
    /// Whether it has CUDA in it.
    pub cuda_build: bool,
    /// The CUDA version that it was built with.
    pub cuda_runtime: Option<String>,
    /// The newest CUDA version that the driver runs.
    pub cuda_driver: Option<String>,
    /// Whether NVRTC compiles our kernels, which takes no GPU.
    pub compiles_kernels: bool,
    /// The number of GPUs that took some training steps.
    pub cuda_devices: usize,
    /// Those GPUs, each with its precision.
    pub gpus: Vec<String>,
    /// Why there are no more, and what slows them.
    pub problems: Vec<String>,
}

impl Survey {
    /// Trains a small network for some steps on every GPU.
    pub fn take(graph: &Graph, weights: &Arrays) -> Self {
        let found = functions().and_then(|functions| Reply::receive(|reply| (functions.hardware)(reply)));
        let libtorch = found.is_ok().then_some(TORCH_VERSION);
        let hardware = found.unwrap_or_else(|error| {
            let problem = match error {
                Error::Missing(advice) => format!("using a GPU needs libtorch, and {advice}"),
                other => other.to_string(),
            };
            Hardware {
                problems: vec![problem],
                ..Hardware::default()
            }
        });
        let mut problems = hardware.problems;
        let mut gpus = Vec::new();
        for (device, name) in hardware.gpus {
            let gpu = format!("{} {name} ({})", device.choice, device.precision);
            match trial::train_briefly(graph, weights, &device) {
                Ok(slowdown) => {
                    problems.extend(slowdown.map(|cause| format!("{gpu} trains slowly: {cause}")));
                    gpus.push(gpu);
                }
                Err(cause) => problems.push(format!("{gpu} does not train: {cause}")),
            }
        }
        Survey {
            libtorch,
            cuda_build: hardware.cuda_runtime.is_some(),
            cuda_runtime: hardware.cuda_runtime,
            cuda_driver: hardware.cuda_driver,
            compiles_kernels: hardware.compiles_kernels,
            cuda_devices: gpus.len(),
            gpus,
            problems,
        }
    }
}
