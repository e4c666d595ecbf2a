//! The arguments that say how to run a network, which several commands share.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use chessmarro_chess::plural;
use chessmarro_data::Input;
use chessmarro_html::count;
use chessmarro_infer::{BackendChoice, Isolation, Kernel, RunOptions, Runner, Setup};
use chessmarro_model::Model;
use chessmarro_model::onnx::{Conventions, ValueRange};
use chessmarro_network::Precision;
use chessmarro_torch_client::DeviceChoice;
use clap::Args;
use serde_json::Value;

use crate::Host;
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
    /// What runs the network: native (built in) or libtorch (PyTorch's library) [default: native on a CPU, libtorch
    /// on a GPU]
    #[arg(long)]
    pub backend: Option<BackendChoice>,
    /// The precision of the arithmetic: fp32, int16 or int8 (native), or fp16 or bf16 (libtorch) [default: fp16 on a
    /// GPU; on a CPU fp32, but int16 in tournaments and self-play where that is faster]
    #[arg(long)]
    precision: Option<Precision>,
    /// Positions to calibrate int8 on [default: built-in engine games]
    #[arg(long, value_name = "DATA")]
    calibrate: Option<OsString>,
    /// The CPU instruction set for the native back end; `doctor` lists the choices [default: the fastest]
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
        let options = RunOptions {
            device: self.on.device,
            backend: self.backend,
            precision: self.precision,
            kernel: self.kernel,
            calibration: data.as_ref().map(|data| data.dataset.clone()),
            ..RunOptions::default()
        };
        Ok(Loader {
            options,
            allows_classic_value: true,
            first: OnceCell::new(),
            _calibration: data,
        })
    }

    /// For a command that only plays, and reports none of a network's own numbers.
    pub fn loader_for_play(&self, console: &Console) -> Result<Loader> {
        let mut loader = self.loader(console)?;
        loader.options.may_round = true;
        Ok(loader)
    }
}

impl Loader {
    /// Among several models, a file that loops or crashes must fail alone.
    pub fn isolate(&mut self, host: &dyn Host) -> Result<()> {
        let (program, first) = host.program()?;
        self.options.isolation = Some(Isolation::by_command(
            &program,
            &first,
            rayon::current_num_threads(),
        ));
        Ok(())
    }

    /// Says how it will be run.
    pub fn load(&self, model: &Model, path: &Path, console: &Console) -> Result<Runner> {
        let name = Input::public_name(path.as_os_str());
        let runner = Runner::with(model, &self.options).with_context(|| name.clone())?;
        self.tell(runner.setup(), &name, console);
        Ok(runner)
    }

    /// The device is named once, and each model's rounding and conventions.
    pub fn tell(&self, setup: &Setup, name: &str, console: &Console) {
        if self.first.set(setup.clone()).is_ok() {
            announce(setup, setup.passed_over.as_deref(), console);
        }
        tell_rounding(setup, console);
        for finding in setup.conventions.into_iter().flat_map(differences) {
            console.say(format_args!("{name}: {finding}"));
        }
    }

    /// How the first model is run, once one is.
    pub fn setup(&self) -> Option<&Setup> {
        self.first.get()
    }
}

fn differences(conventions: Conventions) -> impl Iterator<Item = &'static str> {
    let all = [
        (
            conventions.policy_is_probabilities,
            "its policy is read as probabilities",
        ),
        (
            conventions.value == Some(ValueRange::ZeroToOne),
            "its value is read as 0…1",
        ),
        (conventions.value_is_whites, "its value is read as White's"),
        (
            conventions.is_mirrored,
            "it is shown Black's positions mirrored as White's, since it finds only White's moves",
        ),
    ];
    all.into_iter()
        .filter_map(|(holds, finding)| holds.then_some(finding))
}

/// A folder's file that cannot be run. It returns the warning that it has given.
pub fn leave_out(path: &Path, error: &anyhow::Error, console: &Console) -> String {
    let warning = format!(
        "{} is left out: {}",
        path.display(),
        crate::wording::message(error)
    );
    console.say(format_args!("warning: {warning}"));
    warning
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
                "batches of {} or more are faster in fp32, so they run in fp32",
                plural(batch, "position")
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
