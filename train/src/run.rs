//! The training loop.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Batch, Loader, Mix, Part, Split};
use chessmarro_engine::search::value_check;
use chessmarro_model::{Heads, Model, Provenance, Relation};
use chessmarro_network::Evaluate;
use chessmarro_network::graph::Head;
use chessmarro_network::training::{BatchSpec, Trainer, TrainerSettings, TrainingBatch};
use chessmarro_torch_client::LibtorchTrainer;

use crate::backend::Backend;
use crate::division::{divide, usual_held_out};
use crate::error::{Error, Result};
use crate::frozen::Frozen;
use crate::job::{Event, Job, Summary};
use crate::ranks::{self, Place, RankCommand};
use crate::recorder::{RunRecorder, skipped_steps};
use crate::schedule::learning_rate;
use crate::teacher::Teacher;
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
    let splits = divide(job, usual_held_out(job)?, None)?;
    if !has_openings(job)? {
        let _ = on_event(Event::NoOpenings);
    }
    run(job, model, splits, on_event)
}

pub(crate) fn has_openings(job: &Job) -> Result<bool> {
    for dataset in job.datasets() {
        if dataset.has_openings()? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What every rank has ready before its first step.
struct Setup<'a> {
    job: &'a Job,
    model: Model,
    settings: TrainerSettings,
    mix: Mix,
    teacher: Option<Teacher>,
}

/// Trains `model` further. `splits` are those of the job's datasets.
pub(crate) fn run(
    job: &Job,
    mut model: Model,
    splits: Vec<Split>,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    let backend = job.chosen_backend()?;
    let settings = backend::settings(
        &model,
        &job.config,
        backend,
        &job.device,
        job.collective().ranks(),
    );
    let teacher = job
        .teacher
        .as_ref()
        .map(|(teacher, _)| Teacher::open(teacher, job));
    let teacher = teacher.transpose()?;
    let taught = teacher.as_ref().map(|teacher| teacher.heads);
    note_sources(&mut model.provenance, job, &splits[0], taught.unwrap_or_default())?;
    let lacks = taught.and_then(|heads| {
        (!heads.value)
            .then_some("value")
            .or((!heads.policy).then_some("policy"))
    });
    for event in lacks
        .map(Event::TeacherLacks)
        .into_iter()
        .chain((!model.heads().policy).then_some(Event::NoMoves))
    {
        let _ = on_event(event);
    }
    let setup = Setup {
        mix: mix_of(job, &model, splits),
        job,
        model,
        settings,
        teacher,
    };
    let Setup { model, settings, .. } = &setup;
    match backend {
        Backend::Native(kernel) => {
            let mut trainer = backend::native::trainer(model, settings, kernel)?;
            if let Some(ranks) = &job.ranks {
                trainer.join(std::sync::Arc::new(ranks.clone()));
            }
            run_with(&setup, trainer, on_event)
        }
        Backend::Libtorch => {
            let trainer = LibtorchTrainer::new(
                model.graph(),
                model.weights(),
                settings,
                &job.device,
                job.ranks.as_ref(),
            )?;
            run_with(&setup, trainer, on_event)
        }
    }
}

/// Records what the network is about to learn from.
pub(crate) fn note_sources(
    provenance: &mut Provenance,
    job: &Job,
    split: &Split,
    taught: Heads,
) -> Result<()> {
    provenance.data.clone_from(&job.data_names);
    let filters: BTreeSet<_> = job.datasets().flat_map(Dataset::filters).collect();
    provenance.filters = filters.into_iter().cloned().collect();
    if !job.has_earlier_split {
        provenance.held_out_folds = Some(split.held_out().folds.clone());
        provenance.held_out_from = split.held_out().from_date;
    }
    if let Some((teacher, name)) = &job.teacher {
        provenance.add_ancestor(Relation::Teacher, &teacher.full_provenance(), name);
    }
    provenance.add_ancestor_lines(job.datasets().flat_map(|dataset| &dataset.notes().teachers));
    let mut learns = taught.or(job.stored_teaching()?);
    // A fine-tune's replay comes last, and teaches only what its parent knew.
    let has_replay = job.config.train.replay > 0.0;
    for dataset in job
        .datasets()
        .take(1 + job.mixed_in.len() - usize::from(has_replay))
    {
        let [policy, value] = dataset.labels()?;
        learns = learns.or(Heads { policy, value });
    }
    learns.value &= job.config.train.value_weight > 0.0;
    provenance.trained_heads = Some(provenance.trained_heads.unwrap_or_default().or(learns));
    Ok(())
}

fn run_with(
    setup: &Setup,
    trainer: impl Trainer,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    if setup.job.leads() {
        lead(setup, trainer, on_event)
    } else {
        follow(setup, trainer)
    }
}

/// The loop of a job's only process, or of its rank 0.
fn lead(
    setup: &Setup,
    mut trainer: impl Trainer,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    let Setup {
        job,
        model,
        settings,
        mix,
        ..
    } = setup;
    let config = &job.config.train;
    let ranks = job.collective();
    let mut recorder = RunRecorder::open(job, model, settings, mix, &mut trainer)?;
    let budget = recorder.budget;
    let place = Place {
        steps: recorder.state.steps,
        shards: recorder.state.shards,
        window_batches: recorder.state.window_batches,
    };
    ranks::start_together(ranks, &mut trainer, Some(place))?;
    let mut loader = batches(setup, &trainer, place)?.peekable();
    let mut flow = on_event(Event::Started {
        architecture: model.architecture(),
        parameters: model.parameters(),
        precision: settings.precision,
        training_positions: mix.sources[0].0.training_positions(),
        repeats: mix.sources.iter().map(|(split, _)| split.repeats()).sum(),
        validation_positions: recorder.validations.main.positions(),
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
            let batch = batch.staged(setup, &trainer)?;
            let steps = recorder.state.steps;
            let rate = learning_rate(&job.config.optimizer, budget.spent(steps as f64 + 0.5, now()));
            RankCommand::Step(rate).send(ranks)?;
            trainer.step(&batch, rate, steps)?;
            recorder.state.steps += 1;
            let spent_before = spent;
            spent = budget.spent(recorder.state.steps as f64, now());
            recorder.snapshot(&trainer, spent_before, spent)?;
            if last_report.elapsed() >= REPORT_EVERY || recorder.validation_due(spent).is_some() {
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
        if let Some(extent) = recorder.validation_due(spent) {
            flow = on_event(Event::Scored(&recorder.validate(&trainer, extent, loss, spent)?));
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
            recorder.checkpoint(&trainer, spent)?;
            RankCommand::Synchronize.send(ranks)?;
            rank_drift = rank_drift.max(ranks::synchronize(ranks, &mut trainer)?);
            last_saved = now();
        }
    }
    RankCommand::Stop.send(ranks)?;
    if recorder.is_over(spent) {
        let events = match recorder.earlier_best_model() {
            Some(model) => dead_heads(&Frozen::new(&model, job)?)?,
            None => dead_heads(&trainer)?,
        };
        for event in events {
            let _ = on_event(event);
        }
    }
    recorder.close(&trainer, spent, rank_drift)
}

fn dead_heads(network: &impl Evaluate<Error: Into<Error>>) -> Result<Vec<Event<'static>>> {
    const MIN_LOGIT_GAP: f32 = 1e-3;
    let answers = network
        .evaluations(&value_check::observations())
        .map_err(Into::into)?;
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
    Ok(policy.into_iter().chain(value).collect())
}

/// The loop of every other rank.
fn follow(setup: &Setup, mut trainer: impl Trainer) -> Result<Summary> {
    let Setup { job, settings, .. } = setup;
    let ranks = job.collective();
    let place = ranks::start_together(ranks, &mut trainer, None)?;
    let mut steps = place.steps;
    let mut loader = batches(setup, &trainer, place)?;
    let mut rank_drift = 0f64;
    loop {
        match RankCommand::receive(ranks)? {
            RankCommand::Step(rate) => {
                let batch = loader.next().expect("the loader ends only after an error")??;
                trainer.step(&batch.staged(setup, &trainer)?, rate, steps)?;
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
        sources: Vec::new(),
        watched: Vec::new(),
        val_positions: 0,
        guessing_log_loss: None,
        is_chosen_by_held_out: false,
        kept_step: None,
        kept_epochs: None,
        worse_last_loss: None,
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

/// A batch as the loader's threads leave it.
enum Loaded<B> {
    Staged(B),
    /// A teacher runs on the thread that takes the steps, since libtorch's networks stay on one thread.
    ForTeacher(Box<(Batch, TrainingBatch)>),
}

impl<B> Loaded<B> {
    fn staged(self, setup: &Setup, trainer: &impl Trainer<Batch = B>) -> Result<B> {
        let (batch, mut targets) = match self {
            Loaded::Staged(batch) => return Ok(batch),
            Loaded::ForTeacher(batch) => *batch,
        };
        if let Some(teacher) = &setup.teacher {
            teacher.teach(&batch, &mut targets)?;
        }
        Ok(trainer.stager()(targets)?)
    }
}

fn batches<T: Trainer>(setup: &Setup, trainer: &T, place: Place) -> Result<Loader<Result<Loaded<T::Batch>>>> {
    let config = &setup.job.config.train;
    let spec = BatchSpec::of(setup.model.graph());
    let stage = trainer.stager();
    let has_teacher = setup.teacher.is_some();
    let makes_best_play_usual = setup.job.makes_best_play_usual;
    let pack = move |mut batch: Batch| {
        if makes_best_play_usual {
            batch.unmark_half_of_best_play();
        }
        let targets = batch::pack(&batch, &spec);
        Ok(if has_teacher {
            Loaded::ForTeacher(Box::new((batch, targets)))
        } else {
            Loaded::Staged(stage(targets)?)
        })
    };
    let mut mix = setup.mix.clone();
    mix.shards = place.shards;
    mix.window_batches = place.window_batches;
    let positions_done = place.steps * config.batch_size.get() as u64;
    Ok(Loader::start(
        mix,
        config.batch_size,
        config.seed,
        positions_done,
        pack,
    )?)
}

fn mix_of(job: &Job, model: &Model, splits: Vec<Split>) -> Mix {
    let weights = [1.0]
        .into_iter()
        .chain(job.mixed_in.iter().map(|&(_, weight)| weight));
    let mut mix = Mix::new(splits.into_iter().zip(weights).collect());
    let ranks = job.collective();
    mix.mirror = job.config.train.mirror;
    mix.reads_context = job
        .teacher
        .iter()
        .map(|(teacher, _)| teacher)
        .chain([model])
        .any(Model::reads_context);
    mix.reads_replies = BatchSpec::of(model.graph()).has_head(Head::Reply);
    mix.teacher_share = job.stored_teachers_share();
    mix.decodes_ahead = job.device.is_cuda();
    mix.context_dropout = job.config.train.context_dropout;
    mix.part = Part::new(ranks.rank(), ranks.ranks()).expect("a rank is below the number of ranks");
    mix
}
