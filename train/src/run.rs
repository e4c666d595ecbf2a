//! The training loop.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use chessmarro_data::loader::{Loader, Mix, Part, Split};
use chessmarro_engine::search::value_check;
use chessmarro_model::Model;
use chessmarro_network::training::{BatchSpec, Trainer, TrainerSettings};

use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::job::{Event, Job, Summary};
use crate::metrics::Validation;
use crate::onnx_teacher::OnnxTeacher;
use crate::ranks::{self, Place, RankCommand};
use crate::recorder::{RunRecorder, skipped_steps};
use crate::schedule::{Budget, learning_rate};
use crate::{backend, batch};

/// The device is read this often, between steps, for the progress bar.
const REPORT_EVERY: Duration = Duration::from_millis(400);

/// Trains a new network. If `on_event` breaks, the run saves itself and returns.
///
/// # Errors
/// When the folder is in use, there is nothing to learn from, a file cannot be written, or the
/// loss stops being finite. The folder keeps its last good files.
pub fn train(job: &Job, on_event: &mut dyn FnMut(Event) -> ControlFlow<()>) -> Result<Summary> {
    let job = &ranks::with_leaders_settings(job)?;
    let model = Model::random(job.config.architecture()?, job.config.train.seed)?;
    let split = Split::of(&job.dataset)?.checked()?;
    if !has_openings(job)? {
        let _ = on_event(Event::NoOpenings);
    }
    run(job, &model, split, on_event)
}

fn has_openings(job: &Job) -> Result<bool> {
    for dataset in job.datasets() {
        if dataset.has_openings()? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Trains `model` further. `split` is that of the job's own dataset.
pub(crate) fn run(
    job: &Job,
    model: &Model,
    split: Split,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    let mix = mix_of(job, model, split)?;
    let backend = job.chosen_backend()?;
    let settings = backend::settings(model, &job.config, backend, &job.device, job.collective().ranks());
    let teacher = job
        .teacher
        .as_ref()
        .filter(|teacher| teacher.onnx_file().is_none());
    match backend {
        Backend::Native(kernel) => {
            let mut trainer = backend::native::trainer(model, teacher, &settings, kernel)?;
            if let Some(team) = &job.team {
                trainer.join(team.shared());
            }
            run_with(job, model, &settings, mix, trainer, on_event)
        }
        Backend::Libtorch => {
            let trainer =
                backend::libtorch::trainer(model, teacher, &settings, &job.device, job.team.as_ref())?;
            run_with(job, model, &settings, mix, trainer, on_event)
        }
    }
}

fn run_with(
    job: &Job,
    model: &Model,
    settings: &TrainerSettings,
    mix: Mix,
    trainer: impl Trainer,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    if job.leads() {
        lead(job, model, settings, mix, trainer, on_event)
    } else {
        follow(job, model, settings, mix, trainer)
    }
}

/// The loop of a job's only process, or of its rank 0.
fn lead(
    job: &Job,
    model: &Model,
    settings: &TrainerSettings,
    mix: Mix,
    mut trainer: impl Trainer,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    let config = &job.config.train;
    let ranks = job.collective();
    let split = &mix.sources[0].0;
    let validation = Validation::new(split.validation_rows(config.validation_positions.get())?)?;
    // An epoch is one pass over the first dataset, with all that is mixed in meanwhile.
    let mixed_weight: f64 = job.mixed_in.iter().map(|(_, weight)| weight).sum();
    let budget = Budget::of(config, split.training_positions() as f64 * (1.0 + mixed_weight));
    let mut recorder = RunRecorder::open(job, model, settings, &mix, budget, validation, &mut trainer)?;
    let place = Place {
        steps: recorder.state.steps,
        shards: recorder.state.shards,
    };
    ranks::start_together(ranks, &mut trainer, Some(place))?;
    let mut loader = batches(job, model, &trainer, mix.clone(), place)?.peekable();
    let mut flow = on_event(Event::Started {
        architecture: model.architecture(),
        parameters: model.parameters(),
        precision: settings.precision,
        training_positions: split.training_positions(),
        validation_positions: recorder.validation.positions(),
        first_step: recorder.state.steps,
    });

    // The clock starts once the loader has its first batch.
    loader.peek();
    let clock = Instant::now();
    let earlier_seconds = recorder.state.seconds;
    let now = || earlier_seconds + clock.elapsed().as_secs_f64();
    let first_spent = budget.spent(recorder.state.steps as f64, earlier_seconds);
    let mut spent = first_spent;
    let mut last_saved = now();
    let mut rank_drift = 0f64;
    let mut is_known_slow = false;
    while !recorder.is_over(spent) && flow.is_continue() {
        let last_report = Instant::now();
        let micro_batch = trainer.micro_batch();
        loop {
            let asked = Instant::now();
            let batch = loader.next().expect("the loader ends only after an error")??;
            recorder.state.wait_seconds += asked.elapsed().as_secs_f64();
            let steps = recorder.state.steps;
            let rate = learning_rate(&job.config.optimizer, budget.spent(steps as f64 + 0.5, now()));
            RankCommand::Step(rate).send(ranks)?;
            trainer.step(&batch, rate, steps)?;
            recorder.state.steps += 1;
            let spent_before = spent;
            spent = budget.spent(recorder.state.steps as f64, now());
            recorder.snapshot(&trainer, spent_before, spent)?;
            if last_report.elapsed() >= REPORT_EVERY || recorder.is_validation_due(spent) {
                break;
            }
        }
        let loss = trainer.take_loss()?;
        if !loss.is_finite() {
            return Err(Error::Diverged(recorder.state.steps));
        }
        recorder.state.step_seconds += last_report.elapsed().as_secs_f64();
        recorder.state.seconds = now();
        if trainer.micro_batch() < micro_batch {
            let _ = on_event(Event::MicroBatch(trainer.micro_batch()));
        }
        if !is_known_slow && let Some(cause) = trainer.slowdown() {
            is_known_slow = true;
            let _ = on_event(Event::Slowdown(cause));
        }
        if recorder.is_validation_due(spent) {
            flow = on_event(Event::Scored(&recorder.validate(&trainer, loss, spent)?));
        }
        if flow.is_continue() {
            let time_left = clock.elapsed().as_secs_f64() * (1.0 - spent) / (spent - first_spent);
            flow = on_event(Event::Progress {
                step: recorder.state.steps,
                spent,
                loss,
                positions_per_second: recorder.state.positions_per_second(),
                time_left: Duration::try_from_secs_f64(time_left).unwrap_or_default(),
            });
        }
        if recorder.is_over(spent) || flow.is_break() || now() - last_saved >= config.checkpoint_seconds {
            recorder.checkpoint(&trainer)?;
            RankCommand::Synchronize.send(ranks)?;
            rank_drift = rank_drift.max(ranks::synchronize(ranks, &mut trainer)?);
            last_saved = now();
        }
    }
    RankCommand::Stop.send(ranks)?;
    if recorder.is_over(spent) {
        for event in dead_heads(&trainer)? {
            let _ = on_event(event);
        }
    }
    recorder.close(&trainer, spent, rank_drift)
}

fn dead_heads(trainer: &impl Trainer) -> Result<impl Iterator<Item = Event<'static>>> {
    const MIN_LOGIT_GAP: f32 = 1e-3;
    let answers = trainer.evaluations(&value_check::observations())?;
    let is_flat = |logits: &[f32]| {
        logits
            .iter()
            .all(|logit| (logit - logits[0]).abs() < MIN_LOGIT_GAP)
    };
    let policy = answers
        .iter()
        .all(|answer| is_flat(&answer.logits))
        .then_some(Event::DeadPolicy);
    let value = (!value_check::passes(&answers)).then_some(Event::DeadValue);
    Ok(policy.into_iter().chain(value))
}

/// The loop of every other rank.
fn follow(
    job: &Job,
    model: &Model,
    settings: &TrainerSettings,
    mix: Mix,
    mut trainer: impl Trainer,
) -> Result<Summary> {
    let ranks = job.collective();
    let place = ranks::start_together(ranks, &mut trainer, None)?;
    let mut steps = place.steps;
    let mut loader = batches(job, model, &trainer, mix, place)?;
    let mut rank_drift = 0f64;
    loop {
        match RankCommand::receive(ranks)? {
            RankCommand::Step(rate) => {
                let batch = loader.next().expect("the loader ends only after an error")??;
                trainer.step(&batch, rate, steps)?;
                steps += 1;
            }
            RankCommand::Synchronize => rank_drift = rank_drift.max(ranks::synchronize(ranks, &mut trainer)?),
            RankCommand::Wait => {}
            RankCommand::Stop => break,
        }
    }
    Ok(Summary {
        steps,
        skipped_steps: skipped_steps(&trainer, steps)?,
        positions: steps * job.config.train.batch_size.get() as u64,
        seconds: 0.0,
        positions_per_second: 0.0,
        loader_wait: 0.0,
        scores: Default::default(),
        val_positions: 0,
        device: job.device.choice.to_string(),
        backend: job.chosen_backend()?,
        precision: settings.precision,
        micro_batch: trainer.micro_batch(),
        stopped_improving: false,
        finished: true,
        ranks: ranks.ranks(),
        rank_drift,
    })
}

fn batches<T: Trainer>(
    job: &Job,
    model: &Model,
    trainer: &T,
    mut mix: Mix,
    place: Place,
) -> Result<Loader<Result<T::Batch>>> {
    let config = &job.config.train;
    let spec = BatchSpec::of(model.graph());
    let stage = trainer.stager();
    let teacher = job.teacher.as_ref().and_then(Model::onnx_file);
    let teacher = teacher
        .map(|file| OnnxTeacher::open(file, config.teacher_weight))
        .transpose()?;
    let pack = move |batch| {
        let mut packed = batch::pack(&batch, &spec);
        if let Some(teacher) = &teacher {
            teacher.teach(&mut packed)?;
        }
        Ok(stage(packed)?)
    };
    mix.shards = place.shards;
    let positions_done = place.steps * config.batch_size.get() as u64;
    Ok(Loader::start(
        mix,
        config.batch_size,
        config.seed,
        positions_done,
        pack,
    )?)
}

fn mix_of(job: &Job, model: &Model, split: Split) -> Result<Mix> {
    let mut mix = Mix::new(vec![(split, 1.0)]);
    for (dataset, weight) in &job.mixed_in {
        mix.sources.push((Split::of(dataset)?.checked()?, *weight));
    }
    let ranks = job.collective();
    mix.mirror = job.config.train.mirror;
    mix.reads_context = job.teacher.iter().chain([model]).any(Model::reads_context);
    mix.decodes_ahead = job.device.is_cuda();
    mix.context_dropout = job.config.train.context_dropout;
    mix.part = Part::new(ranks.rank(), ranks.ranks()).expect("a rank is below the number of ranks");
    Ok(mix)
}
