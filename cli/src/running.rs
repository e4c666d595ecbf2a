//! The arguments that say how to run a network, which several commands share.

use std::cell::OnceCell;
use std::ffi::OsString;

use anyhow::Result;
use chessmarro_html::count;
use chessmarro_infer::{BackendChoice, Kernel, Precision, RunOptions, Runner, Setup};
use chessmarro_model::{DeviceChoice, Model};
use clap::Args;
use serde_json::Value;

use crate::console::{Console, percent};
use crate::data::{Data, Reading};

/// The `--device` flag.
#[derive(Args, Clone, Copy)]
pub struct OnDevice {
    /// Where to run the network: auto, cpu, cuda, cuda:N or mps
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Running")]
pub struct Running {
    #[command(flatten)]
    pub on: OnDevice,
    /// native or libtorch [default: native on a CPU, libtorch on a GPU]
    #[arg(long)]
    pub backend: Option<BackendChoice>,
    /// fp32; int8 with the native back end; fp16 or bf16 with libtorch [default: fp32, or fp16 on a GPU]
    #[arg(long)]
    precision: Option<Precision>,
    /// Positions to calibrate int8 on [default: some engine games]
    #[arg(long, value_name = "DATA")]
    calibrate: Option<OsString>,
    /// The native back end's instruction set, of those that `doctor` lists [default: the fastest]
    #[arg(long)]
    pub kernel: Option<Kernel>,
}

/// Loads models as the arguments ask.
pub struct Loader {
    pub options: RunOptions,
    /// See [`chessmarro_play::Evaluator::allowing_classic_value`].
    pub allows_classic_value: bool,
    /// How the first model is run.
    first: OnceCell<Setup>,
    _calibration: Option<Data>,
}

impl Running {
    pub fn loader(&self, console: &Console) -> Result<Loader> {
        let data = self
            .calibrate
            .clone()
            .map(|data| Reading::default().open(&[data], console))
            .transpose()?;
        let mut options = RunOptions::default();
        options.device = self.on.device;
        options.backend = self.backend;
        options.precision = self.precision;
        options.kernel = self.kernel;
        options.calibration = data.as_ref().map(|data| data.dataset.clone());
        Ok(Loader {
            options,
            allows_classic_value: true,
            first: OnceCell::new(),
            _calibration: data,
        })
    }
}

impl Loader {
    /// Says how it will be run.
    pub fn load(&self, model: &Model, console: &Console) -> Result<Runner> {
        let runner = Runner::with(model, &self.options)?;
        self.tell(runner.setup(), console);
        Ok(runner)
    }

    /// The device is named once, and each model's rounding.
    pub fn tell(&self, setup: &Setup, console: &Console) {
        if self.first.set(setup.clone()).is_ok() {
            announce(setup, setup.passed_over.as_deref(), console);
        }
        tell_rounding(setup, console);
    }

    /// How the first model is run, once one is.
    pub fn setup(&self) -> Option<&Setup> {
        self.first.get()
    }
}

pub fn announce(device: impl std::fmt::Display, passed_over: Option<&str>, console: &Console) {
    if let Some(cause) = passed_over {
        console.say(format_args!("warning: there is a GPU, but {cause}"));
    }
    console.say(format_args!("device: {device}"));
}

pub fn tell_rounding(setup: &Setup, console: &Console) {
    if let Some(rounding) = setup.rounding {
        console.say(format_args!(
            "{}int8 keeps the best move in {} of {} positions; its largest error is {:.2}",
            if rounding.same_best_move < setup.precision.usual_agreement() {
                "warning: "
            } else {
                ""
            },
            percent(Some(rounding.same_best_move)),
            count(rounding.positions as u64),
            rounding.max_error
        ));
        if let Some(batch) = rounding.fp32_from_batch {
            console.say(format_args!(
                "batches of {batch} positions or more are faster in fp32, and run in that"
            ));
        }
    }
}

/// A command's JSON, with the keys that say how its network was run.
pub fn with_setup(mut json: Value, setup: &Setup) -> Value {
    if let (Some(keys), Ok(Value::Object(more))) = (json.as_object_mut(), serde_json::to_value(setup)) {
        keys.extend(more);
    }
    json
}
