//! From the arguments to a job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_data::{Dataset, Input};
use chessmarro_infer::{BackendChoice, Kernel};
use chessmarro_model::Model;
use chessmarro_torch_client::{Device, DeviceChoice, ProcessGroup};
use chessmarro_train::{Backend, CONFIG_FILE, Config, Job, Start};

use crate::Host;
use crate::commands::built_in_suite;
use crate::commands::train::Train;
use crate::console::Console;
use crate::data::{Data, Reading};
use crate::kept_networks::{FOLDER, KeptNetworks};
use crate::models::Loading;
use crate::running::announce;

impl Train {
    pub(super) fn kept_networks(&self) -> KeptNetworks {
        KeptNetworks::new(self.output.join(FOLDER), self.resume, || {
            chessmarro_train::starter_of(&self.output)
        })
    }

    pub(super) fn start(&self) -> Start {
        match () {
            () if self.resume => Start::Resume,
            () if self.force.force => Start::Replace,
            () => Start::New,
        }
    }

    pub(in crate::commands) fn device_choice(&self) -> Result<DeviceChoice> {
        Ok(device_for(asked_backend(self.backend, None)?, self.on.device))
    }

    /// `--set`, `--seed` and `--val-every`.
    pub(in crate::commands) fn keys(&self) -> Vec<String> {
        let seed = self.seed.map(|seed| format!("train.seed={seed}"));
        let interval = self
            .val_every
            .map(|steps| format!("train.validation_steps={steps}"));
        self.settings
            .set
            .iter()
            .cloned()
            .chain(seed)
            .chain(interval)
            .collect()
    }

    /// `--steps`, `--epochs` and `--time`, likewise as settings.
    pub(in crate::commands) fn length(&self) -> Vec<String> {
        let flags = [
            self.steps.map(|steps| format!("train.steps={steps}")),
            self.epochs.map(|epochs| format!("train.epochs={epochs:?}")),
            self.time
                .map(|time| format!("train.seconds={:?}", time.as_secs_f64())),
        ];
        flags.into_iter().flatten().collect()
    }

    /// `--config`, or else the file of the run that it resumes.
    pub(super) fn config_source(&self) -> Option<PathBuf> {
        let stored = self.start().working_folder(&self.output).join(CONFIG_FILE);
        self.settings
            .config
            .clone()
            .or(Some(stored).filter(|stored| self.resume && stored.exists()))
    }
}

/// The back end that the flags ask for, if they do.
pub(super) fn asked_backend(
    choice: Option<BackendChoice>,
    kernel: Option<Kernel>,
) -> Result<Option<Backend>> {
    Ok(match (choice, kernel) {
        (None, None) => None,
        (None | Some(BackendChoice::Native), _) => Some(Backend::Native(kernel.unwrap_or_else(Kernel::best))),
        (Some(BackendChoice::Libtorch), None) => Some(Backend::Libtorch),
        (_, Some(_)) => anyhow::bail!("--kernel is for the native back end"),
        (Some(other), None) => anyhow::bail!("the {other} back end does not train; use native or libtorch"),
    })
}

/// With the native back end, `auto` is the CPU.
pub(super) fn device_for(backend: Option<Backend>, choice: DeviceChoice) -> DeviceChoice {
    match (backend, choice) {
        (Some(Backend::Native(_)), DeviceChoice::Auto) => DeviceChoice::Cpu,
        _ => choice,
    }
}

/// Makes a command's jobs, and holds the data that must outlive them.
pub(super) struct Opener<'a> {
    command: &'a Train,
    kept: &'a KeptNetworks,
    console: &'a Console,
    group: Option<ProcessGroup>,
    pub device: Device,
    backend: Backend,
    /// By their arguments. A recipe's stages read each only once.
    opened: Vec<(Vec<OsString>, Data)>,
    /// Those of `--val` and `--watch`, which no selection applies to.
    suites: Vec<(OsString, Data)>,
}

impl<'a> Opener<'a> {
    pub fn new(
        command: &'a Train,
        kept: &'a KeptNetworks,
        console: &'a Console,
        host: &dyn Host,
    ) -> Result<Self> {
        let backend = asked_backend(command.backend, None)?;
        let (group, device) = join_ranks(command, command.device_choice()?, console, host)?;
        Ok(Opener {
            backend: Backend::choose(backend, &device)?,
            opened: Vec::new(),
            suites: Vec::new(),
            command,
            kept,
            console,
            group,
            device,
        })
    }

    pub fn leads(&self) -> bool {
        self.group.as_ref().is_none_or(ProcessGroup::leads)
    }

    pub fn announce(&self) {
        let Opener { device, backend, .. } = self;
        announce(
            format_args!("{}, {backend}", device.choice),
            device.passed_over.as_deref(),
            self.console,
        );
    }

    pub fn say_if_replacing(&self) {
        let working = self.command.start().working_folder(&self.command.output);
        if working != self.command.output {
            self.console.say(format_args!(
                "the old run stays until this one has finished; until then this one is in {}",
                working.display()
            ));
        }
    }

    /// The command's own job.
    pub fn single_job(&mut self, config: Config) -> Result<Job> {
        let Opener { command, console, .. } = *self;
        if self.leads() {
            command.start().check(&command.output)?;
            if command
                .settings
                .set
                .iter()
                .any(|setting| setting.replace(' ', "").ends_with("tuned_stages=0"))
            {
                console.say("warning: tuned_stages=0 tunes all the blocks, as tuned_stages=all does; tuned_stages=heads tunes none");
            }
            self.say_if_replacing();
        }
        let sources = command.data.len();
        anyhow::ensure!(
            sources > 0,
            "there is no DATA to train on; only a recipe names its own"
        );
        anyhow::ensure!(
            command.mix.is_empty() || command.mix.len() == sources,
            "--mix needs {}, one for each DATA",
            plural(sources, "weight")
        );
        let teacher = self.network(command.teacher.as_deref())?;
        self.announce();
        let mut job = self.job(config, &command.data, &command.mix)?;
        job.teacher = teacher;
        Ok(job)
    }

    /// With what the user called it.
    pub fn network(&self, path: Option<&Path>) -> Result<Option<(Model, String)>> {
        let load = |path: &Path| {
            let model = Loading::default().load(&self.kept.resolve(path, self.console)?, self.console)?;
            Ok((model, Input::public_name(path.as_os_str())))
        };
        path.map(load).transpose()
    }

    pub fn dataset(&mut self, arguments: &[OsString]) -> Result<Dataset> {
        if let Some((_, data)) = self.opened.iter().find(|(known, _)| known == arguments) {
            return Ok(data.dataset.clone());
        }
        let data = self.command.reading.open(arguments, self.console)?;
        Ok(self.opened.push_mut((arguments.to_vec(), data)).1.dataset.clone())
    }

    fn suite(&mut self, argument: &OsString) -> Result<Dataset> {
        if let Some((_, data)) = self.suites.iter().find(|(known, _)| known == argument) {
            return Ok(data.dataset.clone());
        }
        let data = match built_in_suite(argument) {
            Some(suite) => Reading::default().open_built_in(suite, self.console)?,
            None => Reading::default().open(std::slice::from_ref(argument), self.console)?,
        };
        Ok(self.suites.push_mut((argument.clone(), data)).1.dataset.clone())
    }

    /// With no `weights`, the data is joined.
    pub fn job(&mut self, config: Config, data: &[OsString], weights: &[f64]) -> Result<Job> {
        let parts = data.chunks(if weights.is_empty() { data.len() } else { 1 });
        let datasets = parts.map(|part| self.dataset(part)).collect::<Result<Vec<_>>>()?;
        let mut job = Job::new(
            datasets[0].clone(),
            config,
            self.device.clone(),
            self.command.output.clone(),
        );
        let others = datasets.into_iter().zip(weights).skip(1);
        job.mixed_in = others
            .map(|(dataset, weight)| (dataset, weight / weights[0]))
            .collect();
        job.data_names = data.iter().map(|argument| Input::public_name(argument)).collect();
        job.data_paths = data.iter().map(Into::into).collect();
        let command = self.command;
        job.validation = command.val.as_ref().map(|data| self.suite(data)).transpose()?;
        for suite in &command.watch {
            job.watched.push((Input::public_name(suite), self.suite(suite)?));
        }
        job.backend = Some(self.backend);
        job.start = self.command.start();
        job.ranks = self.group.clone();
        Ok(job)
    }
}

/// This process's group, if it has one, and its device. Only rank 0 goes on printing.
fn join_ranks(
    command: &Train,
    choice: DeviceChoice,
    console: &Console,
    host: &dyn Host,
) -> Result<(Option<ProcessGroup>, Device)> {
    let wants_gpus = match choice {
        DeviceChoice::Auto => command.gpus.map(|_| true),
        device => Some(device != DeviceChoice::Cpu),
    };
    let Some(joined) = host.join(command.gpus, wants_gpus)? else {
        let is_gpu_asked_for = choice == DeviceChoice::Auto && command.gpus.is_some();
        return Ok((
            None,
            Device::open(if is_gpu_asked_for {
                DeviceChoice::Cuda(0)
            } else {
                choice
            })?,
        ));
    };
    anyhow::ensure!(
        matches!(
            choice,
            DeviceChoice::Auto | DeviceChoice::Cpu | DeviceChoice::Cuda(0)
        ),
        "each rank takes a GPU of its own; choose which with CUDA_VISIBLE_DEVICES, not --device"
    );
    if joined.rank > 0 {
        console.hush();
    }
    console.say(format_args!("ranks: {}", joined.ranks));
    let device = Device::open(joined.gpu.map_or(DeviceChoice::Cpu, DeviceChoice::Cuda))?;
    Ok((
        Some(ProcessGroup::new(joined.group, joined.rank, joined.ranks)?),
        device,
    ))
}
