//! A model on a device, and the choice of its back end.

use chessmarro_chess::Observation;
use chessmarro_engine::lookahead::{Lookahead, Scout};
use chessmarro_engine::search::value_check;
use chessmarro_model::onnx::{OnnxInputs, OnnxNetwork};
use chessmarro_model::{Heads, Model};
use chessmarro_network::Precision;
use chessmarro_network::{Array, Evaluate, Evaluation, Takes};
use chessmarro_torch_client::{Device, DeviceChoice, Inference};
use rayon::prelude::*;

use super::isolated::Isolated;
use super::native::NativeBackend;
use super::options::{BackendChoice, RunOptions, Setup};
use super::reference::{Outputs, Reference};
use crate::error::{Error, Result};
use crate::setting::Setting;

/// Enough to pay for clearing its tables' memory.
const POSITIONS_FOR_A_SCOUT: usize = 16;

enum Backend {
    Native(Box<NativeBackend>),
    Libtorch(Inference),
    Reference(Reference),
    Onnx(Box<OnnxNetwork>),
    Isolated(Box<Isolated>),
}

/// A model, loaded on a device.
pub struct Runner {
    backend: Backend,
    setup: Setup,
    setting: Setting,
    takes: Takes,
    heads: Heads,
    lookahead: Lookahead,
}

impl Runner {
    /// Loads a model with the device's usual back end.
    ///
    /// # Errors
    /// When a GPU is asked for and cannot be used.
    pub fn open(model: &Model, device: DeviceChoice) -> Result<Self> {
        Runner::with(
            model,
            &RunOptions {
                device,
                ..RunOptions::default()
            },
        )
    }

    /// # Errors
    /// As [`open`](Self::open), and when the options do not go together.
    pub fn with(model: &Model, options: &RunOptions) -> Result<Self> {
        let asked = options.asked_backend()?;
        if let Some((file, precision)) = model.file_to_run() {
            return Runner::of_onnx(model, file, precision, options);
        }
        // A CPU answers for one position long before CUDA has started.
        let is_brief = options.largest_batch == Some(1) && options.device == DeviceChoice::Auto;
        let needs_cpu = asked.map_or(is_brief, |backend| backend != BackendChoice::Libtorch);
        let device = Device::open(if needs_cpu {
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
            precision: options.precision.unwrap_or(usual_precision(&device)),
            kernel: None,
            rounding: None,
            conventions: None,
            passed_over: device.passed_over.clone(),
        };
        let backend = match setup.backend {
            BackendChoice::Native => {
                Backend::Native(Box::new(NativeBackend::open(model, options, &mut setup)?))
            }
            BackendChoice::Libtorch => {
                Backend::Libtorch(Inference::new(model.folded_graph(), &device, setup.precision)?)
            }
            BackendChoice::Reference => Backend::Reference(Reference(model.plain_graph().folded())),
            BackendChoice::Rten => return Err(Error::Unsupported("our own networks".to_owned())),
        };
        Ok(Runner::of(model, backend, setup))
    }

    /// The options for a device and a back end are not for it, so that it can play beside our own networks.
    fn of_onnx(model: &Model, file: &[u8], precision: Precision, options: &RunOptions) -> Result<Self> {
        if options.precision.is_some_and(|asked| asked != precision) {
            return Err(chessmarro_model::Error::OnnxIsClosed("in another precision").into());
        }
        let inputs = OnnxInputs::of(model);
        let (conventions, backend) = match &options.isolation {
            Some(isolation) => {
                let network = Isolated::open(file, inputs, isolation)?;
                (network.conventions, Backend::Isolated(Box::new(network)))
            }
            None => {
                let network = OnnxNetwork::open(file, inputs, rayon::current_num_threads())?;
                (network.conventions(), Backend::Onnx(Box::new(network)))
            }
        };
        let setup = Setup {
            device: DeviceChoice::Cpu,
            backend: BackendChoice::Rten,
            precision,
            kernel: None,
            rounding: None,
            conventions: Some(conventions),
            passed_over: None,
        };
        Ok(Runner::of(model, backend, setup))
    }

    fn of(model: &Model, backend: Backend, setup: Setup) -> Self {
        let mut heads = model.heads();
        heads.value &= setup
            .conventions
            .is_none_or(|conventions| conventions.value.is_some());
        let setting = Setting {
            precision: Some(setup.precision).filter(|&precision| precision != Precision::Fp32),
            ..Setting::of(model)
        };
        Runner {
            backend,
            setup,
            setting,
            takes: model.takes(),
            heads,
            lookahead: model.lookahead(),
        }
    }

    /// Turns the re-ranking of its likeliest moves on or off.
    #[must_use]
    pub fn looking_ahead(mut self, is_on: bool) -> Self {
        self.setting.lookahead = is_on;
        self
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// The outputs that it has, and that were trained.
    pub fn heads(&self) -> Heads {
        self.heads
    }

    /// Whether its value knows that a queen is worth having.
    pub fn knows_material(&self) -> Result<bool> {
        Ok(self.heads.value && value_check::passes(&self.evaluations(&value_check::observations())?))
    }

    /// Runs the whole network on float planes, as an export does. Only libtorch and the reference can.
    pub(crate) fn run_planes(&self, planes: &Array) -> Result<Option<Outputs>> {
        match &self.backend {
            Backend::Native(_) | Backend::Onnx(_) | Backend::Isolated(_) => Ok(None),
            Backend::Libtorch(network) => Ok(Some(network.run_planes(planes)?)),
            Backend::Reference(reference) => reference.run_planes(planes).map(Some),
        }
    }
}

/// With no gradients to hold, fp16's finer steps count for more than bf16's range.
fn usual_precision(device: &Device) -> Precision {
    if device.is_cuda() && device.precision != Precision::Fp32 {
        Precision::Fp16
    } else {
        Precision::Fp32
    }
}

impl Evaluate for Runner {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        let observations = &*self.takes.of(observations);
        match &self.backend {
            Backend::Native(native) => native
                .network_for(observations.len())
                .evaluate(observations, out)?,
            Backend::Libtorch(network) => network.evaluate(observations, out)?,
            Backend::Reference(reference) => reference.evaluate(observations, out)?,
            Backend::Onnx(network) => network.evaluate(observations, out)?,
            Backend::Isolated(network) => network.evaluate(observations, out)?,
        }
        if !out.iter().all(Evaluation::is_finite) {
            return Err(Error::Overflow(self.setup.precision));
        }
        if self.setting.lookahead {
            let lookahead = &self.lookahead;
            let positions = observations
                .par_iter()
                .zip(out)
                .with_min_len(POSITIONS_FOR_A_SCOUT);
            positions.for_each_init(Scout::default, |scout, (observation, evaluation)| {
                lookahead.rerank(scout, observation, evaluation)
            });
        }
        Ok(())
    }
}
