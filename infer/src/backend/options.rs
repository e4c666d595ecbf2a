//! How a network is asked to run, and how it then runs.

use std::fmt;
use std::str::FromStr;

use chessmarro_data::Dataset;
use chessmarro_kernels::Kernel;
use chessmarro_model::onnx::Conventions;
use chessmarro_network::Precision;
use chessmarro_torch_client::DeviceChoice;
use serde::Serialize;

use super::isolated::Isolation;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BackendChoice {
    /// Our own kernels, on a CPU, in fp32, int16 or int8.
    Native,
    /// libtorch, on any device, in fp32, fp16 or bf16.
    Libtorch,
    /// Slow and plain code, that the others are checked against.
    Reference,
    /// rten, on a CPU. An ONNX file that was built elsewhere gets it, and so does an export in int8.
    Rten,
}

/// How to run a model. Whatever is not given is the fastest that keeps its moves.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub device: DeviceChoice,
    /// By default the native one on a CPU, and libtorch on a GPU.
    pub backend: Option<BackendChoice>,
    /// By default fp32, or fp16 on a GPU that has tensor cores.
    pub precision: Option<Precision>,
    /// Whether its answers only steer games. A CPU then prefers int16, if that is faster.
    pub may_round: bool,
    /// The native back end's instruction set.
    pub kernel: Option<Kernel>,
    /// Positions to calibrate int8 on; by default those of some engine games.
    pub calibration: Option<Dataset>,
    /// Giving a small one saves time at load, and with 1 no GPU is looked for. Larger batches still work.
    pub largest_batch: Option<usize>,
    /// Makes the native back end's answer the same to the last digit, whatever else is in the batch.
    /// Batches of under four are then slower in fp32, and large ones in int8.
    pub is_repeatable: bool,
    /// Makes a file that rten runs run in a process of its own, under limits.
    pub isolation: Option<Isolation>,
}

/// How a model is being run.
#[derive(Clone, Debug, Serialize)]
pub struct Setup {
    /// Never `Auto`.
    #[serde(serialize_with = "as_text")]
    pub device: DeviceChoice,

    pub backend: BackendChoice,

    pub precision: Precision,
    /// The native back end's instruction set.
    pub kernel: Option<Kernel>,
    /// What int8 costs.
    pub rounding: Option<Rounding>,
    /// How an ONNX file that is run as it is was found to differ from our networks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conventions: Option<Conventions>,
    /// Why `Auto` passed over a GPU that is there.
    #[serde(skip)]
    pub passed_over: Option<String>,
}

/// How far int8 is from fp32, on positions that it was not calibrated on.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rounding {
    pub positions: usize,
    /// The share of them in which the best move is the same.
    pub same_best_move: f64,
    /// The largest difference in a legal move's logit or in a value.
    pub max_error: f32,
    /// Batches of so many positions or more run in fp32, which is faster for them.
    pub fp32_from_batch: Option<usize>,
}

fn as_text<S: serde::Serializer>(device: &DeviceChoice, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(device)
}

impl RunOptions {
    /// The back end that is named, or that another option implies. `None` leaves it to the device.
    pub(super) fn asked_backend(&self) -> Result<Option<BackendChoice>> {
        let is_int8 = self.precision == Some(Precision::Int8);
        let needs_native = self.kernel.is_some() || is_int8 || self.precision == Some(Precision::Int16);
        let needs_libtorch = matches!(self.precision, Some(Precision::Fp16 | Precision::Bf16));
        let asked = self
            .backend
            .or(needs_native.then_some(BackendChoice::Native))
            .or(needs_libtorch.then_some(BackendChoice::Libtorch));
        let needs_cpu = asked.is_some_and(|backend| backend != BackendChoice::Libtorch);
        let names_gpu = !matches!(self.device, DeviceChoice::Auto | DeviceChoice::Cpu);
        let conflicts = [
            (
                needs_native && asked != Some(BackendChoice::Native),
                Error::NeedsNative,
            ),
            (
                needs_libtorch && asked != Some(BackendChoice::Libtorch),
                Error::Conflict("fp16 and bf16 are for the libtorch back end"),
            ),
            (
                needs_cpu && names_gpu,
                Error::Conflict("a GPU takes the libtorch back end, with no int16 or int8"),
            ),
            (
                self.calibration.is_some() && !is_int8,
                Error::CalibrationNeedsInt8,
            ),
        ];
        match conflicts.into_iter().find(|&(holds, _)| holds) {
            Some((_, conflict)) => Err(conflict),
            None => Ok(asked),
        }
    }
}

impl FromStr for BackendChoice {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "native" => Ok(BackendChoice::Native),
            "libtorch" | "torch" => Ok(BackendChoice::Libtorch),
            "reference" => Ok(BackendChoice::Reference),
            _ => Err("use native, libtorch or reference"),
        }
    }
}

/// As `cpu, native (avx2), fp32`.
impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let backend = self.backend;
        let kernel = self.kernel.map(|kernel| format!(" ({kernel})"));
        write!(
            f,
            "{}, {backend}{}, {}",
            self.device,
            kernel.unwrap_or_default(),
            self.precision
        )
    }
}
