//! A model on a device, and the choice of its back end.

use std::fmt;
use std::str::FromStr;

use chessmarro_data::Dataset;
use chessmarro_data::encoding::Planes;
use chessmarro_model::{DeviceChoice, Model};
use serde::Serialize;

use super::native::{Batches, Kernel, Native};
use super::reference::Reference;
use super::{Backend, Evaluation, Ratings, libtorch};
use crate::error::{Error, Result};
use crate::precision::Precision;
use crate::probe::{Difference, Samples};

/// What runs a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BackendChoice {
    /// Our own kernels, on a CPU, in fp32 or int8.
    Native,
    /// libtorch, on any device, in fp32, fp16 or bf16.
    Libtorch,
    /// Slow and plain code, that the others are checked against.
    Reference,
}

/// How to run a model. Whatever is not given is the fastest that keeps its moves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where.
    pub device: DeviceChoice,
    /// By default the native one on a CPU, and libtorch on a GPU.
    pub backend: Option<BackendChoice>,
    /// By default fp32, or fp16 on a GPU that has tensor cores.
    pub precision: Option<Precision>,
    /// The native back end's instruction set.
    pub kernel: Option<Kernel>,
    /// Positions to calibrate int8 on; by default those of some engine games.
    pub calibration: Option<Dataset>,
    /// Giving a small one saves time at load. Larger batches still work.
    pub largest_batch: Option<usize>,
    /// Makes the native back end's answer the same to the last digit, whatever else is in the batch.
    /// Batches of under four are then slower.
    pub is_repeatable: bool,
}

/// How a model is being run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Setup {
    /// Never `Auto`.
    #[serde(serialize_with = "as_text")]
    pub device: DeviceChoice,
    /// What runs it.
    pub backend: BackendChoice,
    /// In what numbers.
    pub precision: Precision,
    /// The native back end's instruction set.
    pub kernel: Option<Kernel>,
    /// What int8 costs.
    pub rounding: Option<Rounding>,
    /// Why `Auto` passed over a GPU that is there.
    #[serde(skip)]
    pub passed_over: Option<String>,
}

/// How far int8 is from fp32, on positions that it was not calibrated on.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Rounding {
    /// How many.
    pub positions: usize,
    /// The share of them in which the best move is the same.
    pub same_best_move: f64,
    /// The largest difference in a legal move's logit or in a value.
    pub max_error: f32,
}

fn as_text<S: serde::Serializer>(device: &DeviceChoice, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(device)
}

/// A model, loaded on a device.
pub struct Runner {
    pub(crate) backend: Box<dyn Backend>,
    setup: Setup,
}

impl Runner {
    /// Loads a model with the device's usual back end.
    ///
    /// # Errors
    /// When a GPU is asked for and cannot be used.
    pub fn open(model: &Model, device: DeviceChoice) -> Result<Self> {
        Runner::with(
            model,
            &Options {
                device,
                ..Options::default()
            },
        )
    }

    /// # Errors
    /// As [`open`](Self::open), and when the options do not go together.
    pub fn with(model: &Model, options: &Options) -> Result<Self> {
        let needs_native = options.kernel.is_some() || options.precision == Some(Precision::Int8);
        let needs_libtorch = matches!(options.precision, Some(Precision::Fp16 | Precision::Bf16));
        let asked = options
            .backend
            .or(needs_native.then_some(BackendChoice::Native))
            .or(needs_libtorch.then_some(BackendChoice::Libtorch));
        let needs_cpu = asked.is_some_and(|backend| backend != BackendChoice::Libtorch);
        let conflicts = [
            (
                needs_native && asked != Some(BackendChoice::Native),
                "int8 and --kernel are for the native back end",
            ),
            (
                needs_libtorch && asked != Some(BackendChoice::Libtorch),
                "fp16 and bf16 are for the libtorch back end",
            ),
            (
                needs_cpu && !matches!(options.device, DeviceChoice::Auto | DeviceChoice::Cpu),
                "a GPU takes the libtorch back end, with no int8",
            ),
            (
                options.calibration.is_some() && options.precision != Some(Precision::Int8),
                "--calibrate goes with --precision int8",
            ),
        ];
        if let Some((_, conflict)) = conflicts.into_iter().find(|&(holds, _)| holds) {
            return Err(Error::Conflict(conflict));
        }
        let device = libtorch::device(if needs_cpu {
            DeviceChoice::Cpu
        } else {
            options.device
        })?;
        let usual = if device.choice == DeviceChoice::Cpu {
            BackendChoice::Native
        } else {
            BackendChoice::Libtorch
        };
        let mut setup = Setup {
            device: device.choice,
            backend: asked.unwrap_or(usual),
            precision: options.precision.unwrap_or(libtorch::usual_precision(&device)),
            kernel: None,
            rounding: None,
            passed_over: device.passed_over.clone(),
        };
        let backend = match setup.backend {
            BackendChoice::Native => Box::new(native(model, options, &mut setup)?),
            BackendChoice::Libtorch => libtorch::open(model, &device, setup.precision)?,
            BackendChoice::Reference => Box::new(Reference(model.folded_graph())),
        };
        Ok(Runner { backend, setup })
    }

    /// How it is being run.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Evaluates positions as one batch.
    pub fn evaluate(&self, positions: &[Planes]) -> Result<Vec<Evaluation>> {
        self.evaluate_rated(positions, &[])
    }

    /// Likewise, telling a rating-aware network each mover's rating, as far as they are given.
    pub fn evaluate_rated(&self, positions: &[Planes], ratings: &[Option<u16>]) -> Result<Vec<Evaluation>> {
        let mut evaluations = Vec::new();
        self.evaluate_into(positions, ratings, &mut evaluations)
            .map(|()| evaluations)
    }

    /// Likewise, into evaluations that are used again. Once they have grown to size, the native back
    /// end allocates nothing.
    ///
    /// # Errors
    /// When the device fails, or when an output is not finite.
    pub fn evaluate_into(
        &self,
        positions: &[Planes],
        ratings: &[Option<u16>],
        out: &mut Vec<Evaluation>,
    ) -> Result<()> {
        out.resize_with(positions.len(), Evaluation::default);
        if !positions.is_empty() {
            self.backend.evaluate(positions, Ratings(ratings), out)?;
        }
        let is_finite =
            |evaluation: &Evaluation| (evaluation.value + evaluation.logits.iter().sum::<f32>()).is_finite();
        if out.iter().all(is_finite) {
            Ok(())
        } else {
            Err(Error::Overflow(self.setup.precision))
        }
    }
}

fn native(model: &Model, options: &Options, setup: &mut Setup) -> Result<Native> {
    let graph = model.folded_graph();
    let batches = Batches::new(options.largest_batch, options.is_repeatable);
    let kernel = *setup.kernel.insert(options.kernel.unwrap_or_else(Kernel::best));
    if setup.precision != Precision::Int8 {
        return Native::new(&graph, kernel, batches);
    }
    let exact = Native::new(&graph, kernel, Batches::new(None, false))?;
    let samples = Samples::of(options.calibration.as_ref(), model)?;
    let rounded = exact.in_bytes(&graph, &samples.calibration, batches)?;
    let mut answers = [(); 2].map(|()| vec![Evaluation::default(); samples.check.len()]);
    for (backend, out) in [&exact, &rounded].into_iter().zip(&mut answers) {
        backend.evaluate(&samples.check, Ratings(&[]), out)?;
    }
    let Difference {
        largest,
        same_best_move,
        ..
    } = Difference::between(&answers[0], &answers[1]);
    setup.rounding = Some(Rounding {
        positions: samples.check.len(),
        same_best_move,
        max_error: largest,
    });
    Ok(rounded)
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
        let backend = format!("{:?}", self.backend).to_lowercase();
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
