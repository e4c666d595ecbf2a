//! Runs `chessmarro train`, and what the other commands that train share with it.

mod finetune;
mod speed;

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use chessmarro_data::Input;
use chessmarro_html::{count, decimal};
use chessmarro_infer::{BackendChoice, Kernel};
use chessmarro_torch_client::ProcessGroup;
use chessmarro_torch_client::{Device, DeviceChoice};
use chessmarro_train::{Backend, CONFIG_FILE, Config, Event, Job, Scores, Start, Summary};
pub use finetune::finetune;
use serde::Serialize;
pub(super) use speed::step_speed;

use super::train::Train;
use crate::Host;
use crate::console::{Bar, Console, percent, time_left};
use crate::data::{Data, NO_OPENINGS_WARNING};
use crate::kept_networks::{FOLDER, KeptNetworks};
use crate::models::Loading;
use crate::running::announce;

impl Train {
    fn kept_networks(&self) -> KeptNetworks {
        KeptNetworks::new(self.output.join(FOLDER), self.resume, || {
            chessmarro_train::starter_of(&self.output)
        })
    }
}

/// The back end that the flags ask for, if they do.
fn asked_backend(choice: Option<BackendChoice>, kernel: Option<Kernel>) -> Result<Option<Backend>> {
    Ok(match (choice, kernel) {
        (None, None) => None,
        (None | Some(BackendChoice::Native), _) => Some(Backend::Native(kernel.unwrap_or_else(Kernel::best))),
        (Some(BackendChoice::Libtorch), None) => Some(Backend::Libtorch),
        (_, Some(_)) => anyhow::bail!("--kernel is for the native back end"),
        (Some(other), None) => anyhow::bail!("the {other} back end does not train; use native or libtorch"),
    })
}

/// With the native back end, `auto` is the CPU.
fn device_for(backend: Option<Backend>, choice: DeviceChoice) -> DeviceChoice {
    match (backend, choice) {
        (Some(Backend::Native(_)), DeviceChoice::Auto) => DeviceChoice::Cpu,
        _ => choice,
    }
}

pub fn train(command: &Train, console: &Console, host: &dyn Host) -> Result<()> {
    let kept = command.kept_networks();
    let (job, _data) = open_job(command, &kept, console, host, |source, settings, device| {
        let seconds = command.time.map(|time| time.as_secs_f64());
        match source {
            Some(source) => Config::resolve(source, settings),
            None => Config::usual(device.choice != DeviceChoice::Cpu, seconds, settings),
        }
    })?;
    let summary = follow(&job, &kept, console, |on_event| {
        chessmarro_train::train(&job, on_event)
    })?;
    print_result(&job, &summary, &summary, "", console)
}

/// The job, and the data that must outlive it. `resolve` gets the config's source and the settings.
fn open_job(
    command: &Train,
    kept: &KeptNetworks,
    console: &Console,
    host: &dyn Host,
    resolve: impl FnOnce(Option<&Path>, &[String], &Device) -> chessmarro_train::Result<Config>,
) -> Result<(Job, Vec<Data>)> {
    let backend = asked_backend(command.backend, None)?;
    let (group, device) = join_ranks(command, device_for(backend, command.on.device), console, host)?;
    let start = match () {
        () if command.resume => Start::Resume,
        () if command.force.force => Start::Replace,
        () => Start::New,
    };
    let working = start.working_folder(&command.output);
    let stored = Some(working.join(CONFIG_FILE)).filter(|stored| command.resume && stored.exists());
    let flags = [
        command.steps.map(|steps| format!("train.steps={steps}")),
        command.epochs.map(|epochs| format!("train.epochs={epochs:?}")),
        command
            .time
            .map(|time| format!("train.seconds={:?}", time.as_secs_f64())),
        command.seed.map(|seed| format!("train.seed={seed}")),
    ];
    let settings: Vec<_> = command
        .settings
        .set
        .iter()
        .cloned()
        .chain(flags.into_iter().flatten())
        .collect();
    let config = resolve(
        command.settings.config.as_deref().or(stored.as_deref()),
        &settings,
        &device,
    )?;
    if group.as_ref().is_none_or(ProcessGroup::leads) {
        start.check(&command.output)?;
        if settings
            .iter()
            .any(|setting| setting.replace(' ', "").ends_with("tuned_stages=0"))
        {
            console.say("warning: tuned_stages=0 tunes all the blocks, as tuned_stages=all does; tuned_stages=heads tunes none");
        }
        if working != command.output {
            console.say(format_args!(
                "the old run stays until this one has finished; until then this one is in {}",
                working.display()
            ));
        }
    }
    let sources = command.data.len();
    let weights = &command.mix;
    anyhow::ensure!(
        weights.is_empty() || weights.len() == sources,
        "--mix needs {sources} weights, one for each DATA"
    );
    let teacher = command
        .teacher
        .as_ref()
        .map(|path| Loading::default().load(&kept.resolve(path, console)?, console))
        .transpose()?;
    let backend = Backend::choose(backend, &device)?;
    announce(
        format_args!("{}, {backend}", device.choice),
        device.passed_over.as_deref(),
        console,
    );

    let parts = command.data.chunks(if weights.is_empty() { sources } else { 1 });
    let data = parts
        .map(|part| command.reading.open(part, console))
        .collect::<Result<Vec<_>>>()?;
    let mut job = Job::new(data[0].dataset.clone(), config, device, command.output.clone());
    let others = data.iter().zip(weights).skip(1);
    job.mixed_in = others
        .map(|(data, weight)| (data.dataset.clone(), weight / weights[0]))
        .collect();
    job.data_names = command
        .data
        .iter()
        .map(|argument| Input::public_name(argument))
        .collect();
    job.data_paths = command.data.iter().map(Into::into).collect();
    job.backend = Some(backend);
    job.start = start;
    job.teacher = teacher.zip(
        command
            .teacher
            .as_ref()
            .map(|path| Input::public_name(path.as_os_str())),
    );
    job.ranks = group;
    Ok((job, data))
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

/// Runs `work` under a progress bar.
fn follow<T>(
    job: &Job,
    kept: &KeptNetworks,
    console: &Console,
    work: impl FnOnce(&mut dyn FnMut(Event) -> ControlFlow<()>) -> T,
) -> T {
    let bar = console.bar("training");
    work(&mut |event| {
        if matches!(event, Event::Started { .. }) && job.leads() {
            kept.save(console);
        }
        show(&event, job, &bar);
        console.flow()
    })
}

fn print_result(
    job: &Job,
    summary: &Summary,
    json: &impl Serialize,
    more: &str,
    console: &Console,
) -> Result<()> {
    for remark in remarks_on(summary, job.config.train.epochs) {
        console.say(remark);
    }
    if summary.skipped_steps > 0 {
        console.say(format_args!(
            "{} of {} steps were skipped, since their gradients overflowed; in fp16 a few in a thousand are",
            count(summary.skipped_steps),
            count(summary.steps)
        ));
    }
    let folder = job.folder.display();
    let speed = count(summary.positions_per_second as u64);
    let scores = if summary.val_positions > 0 {
        format!("; {}", scores_text(&summary.scores))
    } else {
        String::new()
    };
    console.result(
        json,
        format_args!(
            "{folder}: {} steps at {speed} positions/s{scores}{more}",
            count(summary.steps)
        ),
    )?;
    anyhow::ensure!(
        summary.finished,
        "stopped early and saved; run the same command with --resume to go on"
    );
    Ok(())
}

/// What became of a finished run that did not simply get better, and what would help.
fn remarks_on(summary: &Summary, planned_epochs: f64) -> Vec<String> {
    let mut remarks = Vec::new();
    if summary.stopped_improving {
        remarks.push("stopped before the end, since the held-out loss no longer fell".to_owned());
    }
    let Some((step, epochs)) = summary
        .kept_step
        .zip(summary.kept_epochs)
        .filter(|_| summary.finished)
    else {
        return remarks;
    };
    let Scores {
        val_log_loss,
        val_value_mse,
        ..
    } = summary.scores;
    if let Some(last) = summary.worse_last_loss {
        let advice = if epochs * summary.steps as f64 / step as f64 > 1.5 {
            let fitting = (1.5 * epochs).ceil();
            let shorter = if planned_epochs == 0.0 || fitting < planned_epochs {
                format!("try --epochs {fitting}, which fits the learning rate to that length, or ")
            } else {
                String::new()
            };
            format!(
                "After that it was learning its data by heart. More games would help most; else {shorter}start from \
                 a network that knows chess, with `finetune starter`"
            )
        } else {
            "A lower optimizer.learning_rate may help".to_owned()
        };
        remarks.push(format!(
            "kept the network of step {}, after {epochs:.1} passes over the data: its held-out loss was {}, and by \
             step {} that had risen to {last:.3}. {advice}",
            count(step),
            decimal(val_log_loss.or(val_value_mse)),
            count(summary.steps)
        ));
    }
    if let Some((loss, guessing)) = val_log_loss.zip(summary.guessing_log_loss)
        && loss >= guessing
    {
        remarks.push(format!(
            "warning: on held-out positions it is no better than guessing, whose log-loss is {guessing:.3}; it needs more {}",
            if epochs < 1.0 { "time" } else { "data" }
        ));
    }
    remarks
}

fn show(event: &Event, job: &Job, bar: &Bar) {
    match *event {
        Event::Preparing { task, done, .. } => bar.show(done, task.to_owned()),
        Event::NoOpenings => bar.say(NO_OPENINGS_WARNING),
        Event::NoMoves => bar.say("warning: no position has a move, so the network will learn only a value"),
        Event::TeacherLacks(output) => {
            bar.say(format_args!(
                "the teacher's {output} has learned nothing, so it is not taught"
            ));
        }
        Event::DeadValue => bar.say(
            "warning: the value head knows nothing of material, so the network gains little from search; \
             it needs results or evaluations, more time, or a lower optimizer.learning_rate",
        ),
        Event::DeadPolicy => bar.say(
            "warning: the policy gives every move the same share; it needs moves to learn from, or a lower \
             optimizer.learning_rate",
        ),
        Event::Slowdown(ref cause) => bar.say(format_args!(
            "warning: training is slower than it could be: {cause}"
        )),
        Event::MicroBatch(size) => bar.say(format_args!(
            "out of memory, so the micro-batch is lowered to {size}; the batch size stays"
        )),
        Event::Started {
            architecture,
            parameters,
            precision,
            training_positions,
            validation_positions,
            repeats,
            first_step,
            ..
        } => {
            bar.say(format_args!(
                "network: {architecture}, {} parameters, {precision}",
                count(parameters as u64)
            ));
            bar.say(format_args!(
                "data: {} positions to train on, {} held out to score",
                count(training_positions),
                count(validation_positions as u64)
            ));
            if repeats > 0 {
                bar.say(format_args!(
                    "{} more are left out, since they repeat held-out positions or games",
                    count(repeats)
                ));
            }
            if validation_positions == 0 {
                bar.say(
                    "warning: there is too little labelled data to hold any out, so nothing measures how well it generalises",
                );
            }
            if job.start == Start::Resume {
                bar.say(format_args!("resuming from step {}", count(first_step)));
            }
        }
        Event::Progress {
            spent,
            loss,
            positions_per_second,
            time_left: left,
            ..
        } => {
            bar.show(
                spent,
                format!(
                    "loss {loss:.3}, {} positions/s{}",
                    count(positions_per_second as u64),
                    time_left(left)
                ),
            );
        }
        Event::Scored(record) if record.scores != Scores::default() => bar.say(format_args!(
            "step {}: {}",
            count(record.step),
            scores_text(&record.scores)
        )),
        _ => {}
    }
}

fn scores_text(scores: &Scores) -> String {
    let top1 = percent(scores.val_top1);
    let top3 = percent(scores.val_top3);
    format!(
        "held-out top-1 {top1}, top-3 {top3}, log-loss {}, value error {}",
        decimal(scores.val_log_loss),
        decimal(scores.val_value_mse)
    )
}
