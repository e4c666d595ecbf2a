//! The training loop.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Loader, Mix, Split};
use chessmarro_model::Model;

use crate::batch::{Needs, Tensors};
use crate::error::{Error, Result};
use crate::job::{Event, Job, Summary};
use crate::ledger::Ledger;
use crate::metrics::Validation;
use crate::schedule::{Budget, learning_rate};
use crate::step::Learner;
use crate::team::{Order, Team};

/// The device is read this often, between steps, for the progress bar.
const REPORT_EVERY: Duration = Duration::from_millis(400);

/// Trains a new network. If `on_event` breaks, the run saves itself and returns.
///
/// # Errors
/// When the folder is in use, there is nothing to learn from, a file cannot be written, or the
/// loss stops being finite. The folder keeps its last good files.
pub fn train(job: &Job, on_event: &mut dyn FnMut(Event) -> ControlFlow<()>) -> Result<Summary> {
    let job = &job.agreed()?;
    let model = Model::random(job.config.architecture()?, job.config.train.seed)?;
    let split = Split::of(&job.dataset)?.checked()?;
    let datasets = [&job.dataset]
        .into_iter()
        .chain(job.mixed_in.iter().map(|(dataset, _)| dataset));
    if datasets
        .map(Dataset::has_openings)
        .find(|found| !matches!(found, Ok(false)))
        .transpose()?
        .is_none()
    {
        let _ = on_event(Event::NoOpenings);
    }
    run(job, &model, split, on_event)
}

/// Trains `model` further. `split` is that of the job's own dataset.
pub(crate) fn run(
    job: &Job,
    model: &Model,
    split: Split,
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    let config = &job.config.train;
    let device = job.device.handle;
    let mix = mix_of(job, split)?;
    let mut learner = Learner::new(model, job.teacher.as_ref(), &job.config, &job.device)?;
    if let Some(team) = job.team.as_ref().filter(|team| !team.leads()) {
        return follow(job, team, model, mix, learner);
    }
    let split = &mix.sources[0].0;
    let needs = Needs::of(model.graph());
    let validation = Validation::new(
        split.validation_rows(config.validation_positions.get())?,
        &needs,
        device,
    )?;
    let budget = Budget::of(config, job.epoch_positions(split));
    let mut ledger = Ledger::open(job, model, &mix, budget, validation, &mut learner)?;
    job.team
        .iter()
        .try_for_each(|team| learner.join(team, ledger.state.steps).map(drop))?;
    let mut loader = batches(job, model, mix.clone(), ledger.state.steps)?.peekable();
    let mut flow = on_event(Event::Started {
        architecture: model.architecture(),
        parameters: model.parameters(),
        precision: learner.precision,
        training_positions: split.training_positions(),
        validation_positions: ledger.validation.positions(),
        first_step: ledger.state.steps,
    });

    loader.peek();
    let clock = Instant::now();
    let earlier_seconds = ledger.state.seconds;
    let now = || earlier_seconds + clock.elapsed().as_secs_f64();
    let first_spent = budget.spent(ledger.state.steps as f64, earlier_seconds);
    let mut spent = first_spent;
    let mut last_saved = now();
    while !ledger.is_over(spent) && flow.is_continue() {
        let stretch = Instant::now();
        let micro_batch = learner.micro_batch;
        loop {
            let asked = Instant::now();
            let batch = loader.next().expect("the loader ends only after an error")??;
            ledger.state.wait_seconds += asked.elapsed().as_secs_f64();
            let steps = ledger.state.steps;
            let rate = learning_rate(&job.config.optimizer, budget.spent(steps as f64 + 0.5, now()));
            learner.lead(Order::Step(rate))?;
            learner.step(&batch, rate, steps)?;
            ledger.state.steps += 1;
            let spent_before = std::mem::replace(&mut spent, budget.spent(ledger.state.steps as f64, now()));
            ledger.snapshot(&learner, spent_before, spent)?;
            if stretch.elapsed() >= REPORT_EVERY || ledger.is_validation_due(spent) {
                break;
            }
        }
        let loss = learner.take_loss()?;
        if !loss.is_finite() {
            return Err(Error::Diverged(ledger.state.steps));
        }
        ledger.state.step_seconds += stretch.elapsed().as_secs_f64();
        ledger.state.seconds = now();
        if learner.micro_batch < micro_batch {
            let _ = on_event(Event::MicroBatch(learner.micro_batch));
        }
        if ledger.is_validation_due(spent) {
            flow = on_event(Event::Scored(&ledger.validate(&learner, loss, spent)?));
        }
        let time_left = clock.elapsed().as_secs_f64() * (1.0 - spent) / (spent - first_spent);
        let progress = Event::Progress {
            step: ledger.state.steps,
            spent,
            loss,
            positions_per_second: ledger.positions_per_second(),
            time_left: Duration::try_from_secs_f64(time_left).unwrap_or_default(),
        };
        flow = if flow.is_break() { flow } else { on_event(progress) };
        if ledger.is_over(spent) || flow.is_break() || now() - last_saved >= config.checkpoint_seconds {
            ledger.checkpoint(&learner)?;
            learner.lead(Order::Align)?;
            learner.align()?;
            last_saved = now();
        }
    }
    learner.lead(Order::Stop)?;
    ledger.close(&learner, spent)
}

/// The loop of a rank that does not lead.
fn follow(job: &Job, team: &Team, model: &Model, mix: Mix, mut learner: Learner) -> Result<Summary> {
    let mut steps = learner.join(team, 0)?;
    let mut loader = batches(job, model, mix, steps)?;
    loop {
        match team.order(Order::Stop)? {
            Order::Step(rate) => {
                learner.step(
                    &loader.next().expect("the loader ends only after an error")??,
                    rate,
                    steps,
                )?;
                steps += 1;
            }
            Order::Align => learner.align()?,
            Order::Wait => {}
            Order::Stop => break,
        }
    }
    Ok(Summary {
        steps,
        positions: steps * job.config.train.batch_size.get() as u64,
        seconds: 0.0,
        positions_per_second: 0.0,
        loader_wait: 0.0,
        scores: Default::default(),
        val_positions: 0,
        device: job.device.choice.to_string(),
        precision: learner.precision,
        micro_batch: learner.micro_batch,
        stopped_improving: false,
        finished: true,
        ranks: team.ranks(),
        rank_drift: learner.drift,
    })
}

fn batches(job: &Job, model: &Model, mix: Mix, steps_done: u64) -> Result<Loader<Result<Tensors>>> {
    let config = &job.config.train;
    let device = job.device.handle;
    let needs = Needs::of(model.graph());
    let for_teacher = job.teacher.as_ref().map(|teacher| Needs::of(teacher.graph()));
    let pack = move |batch| Tensors::pack(&batch, &needs, for_teacher.as_ref(), device);
    Ok(Loader::start(
        mix,
        config.batch_size,
        config.seed,
        steps_done * config.batch_size.get() as u64,
        pack,
    )?)
}

fn mix_of(job: &Job, split: Split) -> Result<Mix> {
    let mut mix = Mix::new(vec![(split, 1.0)]);
    for (dataset, weight) in &job.mixed_in {
        mix.sources.push((Split::of(dataset)?.checked()?, *weight));
    }
    mix.mirror = job.config.train.mirror;
    mix.part = job.team.as_ref().map_or(mix.part, Team::part);
    Ok(mix)
}

impl Job {
    /// The positions, of all the datasets, that go by during one pass over the first.
    pub(crate) fn epoch_positions(&self, split: &Split) -> f64 {
        split.training_positions() as f64
            * (1.0 + self.mixed_in.iter().map(|(_, weight)| weight).sum::<f64>())
    }
}
