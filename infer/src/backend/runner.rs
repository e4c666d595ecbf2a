//! A model on a device, and the choice of its back end.

use std::cell::RefCell;

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::Planes;
use chessmarro_model::{DeviceChoice, Model, OnnxFile, OnnxNetwork};
use chessmarro_network::{Array, Evaluate, Evaluation};

use super::isolated::Isolated;
use super::libtorch;
use super::native::NativeBackend;
use super::options::{BackendChoice, RunOptions, Setup};
use super::reference::{Outputs, Reference};
use crate::error::{Error, Result};
use crate::precision::Precision;

enum Backend {
    Native(Box<NativeBackend>),
    Libtorch(libtorch::Network),
    Reference(Reference),
    Onnx(Box<OnnxNetwork>),
    Isolated(Isolated),
}

/// A model, loaded on a device.
pub struct Runner {
    backend: Backend,
    setup: Setup,
    /// Kept between calls that give bare planes, so that they allocate nothing.
    observations: RefCell<Vec<Observation>>,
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
        if let Some(file) = model.onnx_file() {
            return Runner::of_onnx(file, options);
        }
        let needs_cpu = asked.is_some_and(|backend| backend != BackendChoice::Libtorch);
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
            BackendChoice::Native => {
                Backend::Native(Box::new(NativeBackend::open(model, options, &mut setup)?))
            }
            BackendChoice::Libtorch => Backend::Libtorch(libtorch::open(model, &device, setup.precision)?),
            BackendChoice::Reference => Backend::Reference(Reference(model.folded_graph())),
            BackendChoice::Rten => return Err(Error::Unsupported("our own networks".to_owned())),
        };
        Ok(Runner {
            backend,
            setup,
            observations: RefCell::default(),
        })
    }

    /// The options for a device and a back end are not for it, so that it can play beside our own networks.
    fn of_onnx(file: &OnnxFile, options: &RunOptions) -> Result<Self> {
        if options
            .precision
            .is_some_and(|precision| precision != Precision::Fp32)
        {
            return Err(chessmarro_model::Error::OnnxIsClosed("in another precision").into());
        }
        let backend = match &options.isolation {
            Some(isolation) => Backend::Isolated(Isolated::open(file.bytes.clone(), isolation)?),
            None => Backend::Onnx(Box::new(OnnxNetwork::open(
                &file.bytes,
                rayon::current_num_threads(),
            )?)),
        };
        let setup = Setup {
            device: DeviceChoice::Cpu,
            backend: BackendChoice::Rten,
            precision: Precision::Fp32,
            kernel: None,
            rounding: None,
            passed_over: None,
        };
        Ok(Runner {
            backend,
            setup,
            observations: RefCell::default(),
        })
    }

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
        let mut observations = self.observations.borrow_mut();
        observations.clear();
        for (number, &planes) in positions.iter().enumerate() {
            observations.push(Observation::from(planes).with_rating(ratings.get(number).copied().flatten()));
        }
        self.evaluate_observed(&observations, out)
    }

    /// Likewise, from all that a network may be told.
    pub fn evaluate_observed(&self, observations: &[Observation], out: &mut Vec<Evaluation>) -> Result<()> {
        out.resize_with(observations.len(), Evaluation::default);
        Evaluate::evaluate(self, observations, out)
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

impl Evaluate for Runner {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        match &self.backend {
            Backend::Native(native) => native
                .network_for(observations.len())
                .evaluate(observations, out)?,
            Backend::Libtorch(network) => network.evaluate(observations, out)?,
            Backend::Reference(reference) => reference.evaluate(observations, out)?,
            Backend::Onnx(network) => network.evaluate(observations, out)?,
            Backend::Isolated(network) => network.evaluate(observations, out)?,
        }
        let is_finite = |own: &Evaluation| (own.value + own.logits.iter().sum::<f32>()).is_finite();
        if !out.iter().all(is_finite) {
            return Err(Error::Overflow(self.setup.precision));
        }
        Ok(())
    }
}
