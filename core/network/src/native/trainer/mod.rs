//! Training on a CPU, with no libtorch.
//!
//! [`compile`] turns a graph into [`layers`]. [`schedule`] lists their forward and backward passes, and cuts
//! that list into phases wherever a batch norm must see the whole batch. Each [`worker`] takes its own
//! share of the batch through a phase a slice at a time, so that values stay in the cache from one layer to
//! the next. [`memory`] decides where they wait for a later phase.
//!
//! The shares are fixed, and so is the order in which their sums are added. The same number of threads
//! therefore gives the same weights.

mod buffer;
mod compile;
mod frozen;
mod layers;
mod loss;
mod memory;
mod muon;
mod norm;
mod optimizer;
mod parameter;
mod products;
mod ranks;
mod schedule;
mod slice;
mod storage;
mod worker;
mod workspace;

use std::sync::{Arc, OnceLock};

use chessmarro_chess::Observation;
use chessmarro_kernels::Kernel;
use compile::compile;
use frozen::FrozenOutputs;
use layers::{MAX_MOVES, Step};
use memory::Plan;
use norm::Norm;
use optimizer::Optimizer;
use parameter::Parameter;
use ranks::Ranks;
use schedule::Action;
use slice::Shared;
use worker::Worker;
use workspace::Pool;

use super::{GroupLimits, Native, Unsupported};
use crate::array::Arrays;
use crate::evaluate::{Evaluate, Evaluation};
use crate::graph::Graph;
use crate::precision::Precision;
use crate::threads::{Threads, for_each_chunk, for_each_job};
use crate::training::{
    Collective, MIN_MICRO_BATCH, Stager, Trainer, TrainerError, TrainerSettings, TrainingBatch,
};

/// A network in training, compiled for one instruction set.
pub struct NativeTrainer {
    graph: Graph,
    settings: TrainerSettings,
    kernel: Kernel,
    pool: Pool,
    parameters: Vec<Parameter>,
    steps: Vec<Step>,
    norms: Vec<Norm>,
    plan: Plan,
    frozen: Option<FrozenOutputs>,
    workers: Vec<Worker>,
    /// Found before the loader starts, whose threads would abort if they met the memory all taken.
    affordable_micro_batch: usize,
    optimizer: Optimizer,
    ranks: Option<Ranks>,
    /// Of the steps since it was last read.
    loss_sum: f64,
    losses_summed: u32,
    /// Made when the trainer is asked to evaluate, and dropped when the weights change.
    evaluator: OnceLock<Native>,
}

impl NativeTrainer {
    /// # Panics
    /// If `weights` lacks one of the graph's.
    pub fn new(
        graph: &Graph,
        weights: &Arrays,
        settings: TrainerSettings,
        kernel: Kernel,
        threads: Arc<dyn Threads>,
    ) -> Result<Self, Unsupported> {
        let parameters = Parameter::all_of(graph, weights, &settings);
        let frozen = FrozenOutputs::new(graph, weights, &settings, kernel, &threads)?;
        let network = compile(graph, &parameters, frozen.as_ref(), &settings, kernel)?;
        let plan = Plan::new(schedule::phases(&network, &settings), &network.steps, &settings);
        let mut trainer = NativeTrainer {
            graph: graph.clone(),
            workers: (0..threads.count())
                .map(|_| Worker::new(&plan, &network.norms, &parameters))
                .collect(),
            pool: Pool::new(threads, &plan),
            optimizer: Optimizer::new(&parameters, kernel, &settings),
            steps: network.steps,
            norms: network.norms,
            affordable_micro_batch: plan.affordable_micro_batch(settings.micro_batch),
            ranks: None,
            loss_sum: 0.0,
            losses_summed: 0,
            evaluator: OnceLock::new(),
            parameters,
            plan,
            frozen,
            settings,
            kernel,
        };
        trainer.load_weights(|_| true);
        Ok(trainer)
    }

    /// From now on each step adds up the gradients of all the group's ranks.
    pub fn join(&mut self, group: Arc<dyn Collective + Send + Sync>) {
        self.ranks = Some(Ranks::new(group));
    }

    /// Lets the chosen steps lay out their weights anew.
    fn load_weights(&mut self, is_chosen: fn(&Step) -> bool) {
        let steps = self.steps.iter_mut().filter(|step| is_chosen(step));
        for_each_job(&*self.pool.threads, steps, &|step| {
            step.layer
                .load_weights(self.kernel, &self.parameters, &mut self.pool.workspace().scratch);
        });
        for norm in &mut self.norms {
            norm.use_running_statistics(&self.parameters);
        }
        self.evaluator.take();
    }

    /// Halves the micro-batch until the values that it saves fit in memory.
    fn reserve_memory(&mut self) -> Result<(), TrainerError> {
        loop {
            let micro_batch = self.settings.micro_batch;
            let bytes = micro_batch * self.plan.saved_bytes();
            let share = micro_batch.div_ceil(self.workers.len());
            if micro_batch <= self.affordable_micro_batch
                && self
                    .workers
                    .iter_mut()
                    .all(|worker| worker.reserve(&self.plan, share))
            {
                return Ok(());
            }
            if micro_batch.div_ceil(2) < MIN_MICRO_BATCH {
                return Err(TrainerError::OutOfMemory(format!("they need {} MB", bytes >> 20)));
            }
            self.workers.iter_mut().for_each(Worker::release);
            self.settings.micro_batch = micro_batch.div_ceil(2);
        }
    }

    /// Adds the gradients of `count` positions, from `first` on.
    fn accumulate(&mut self, batch: &TrainingBatch, first: usize, count: usize) {
        let shares = self.workers.len();
        for phase in &self.plan.phases {
            let shared = Shared {
                kernel: self.kernel,
                settings: &self.settings,
                batch,
                frozen: self.frozen.as_ref(),
                parameters: &self.parameters,
                norms: &self.norms,
            };
            let work = |number: usize, worker: &mut [Worker]| {
                let share = first + count * number / shares..first + count * (number + 1) / shares;
                worker[0].run(
                    phase,
                    &self.plan,
                    &self.steps,
                    shared,
                    share,
                    &mut self.pool.workspace(),
                );
            };
            for_each_chunk(&*self.pool.threads, &mut self.workers, 1, &work);

            for instruction in &phase.instructions {
                let number = match instruction.action {
                    Action::Measure(norm) => Some(norm),
                    Action::Backward(step) => self.steps[step].traits.norm,
                    _ => None,
                };
                let Some(number) = number else { continue };
                let norm = &mut self.norms[number];
                norm.collect_sums(
                    self.workers
                        .iter_mut()
                        .map(|worker| &mut worker.norm_sums[number]),
                );
                if instruction.action == Action::Measure(number) {
                    norm.use_batch_statistics(64 * count, &mut self.parameters);
                } else {
                    norm.finish_backward(&mut self.workers[0].gradients);
                }
            }
        }
    }

    fn take_step(
        &mut self,
        batch: &TrainingBatch,
        learning_rate: f64,
        steps_done: u64,
    ) -> Result<(), TrainerError> {
        let count = batch.observations.len();
        if let Some(frozen) = &mut self.frozen {
            frozen.prepare(batch);
        }
        let micro_batch = self.settings.micro_batch;
        for first in (0..count).step_by(micro_batch) {
            self.accumulate(batch, first, micro_batch.min(count - first));
        }
        let threads = &*self.pool.threads;
        self.optimizer.add_up(threads, &mut self.workers);
        let losses = self
            .workers
            .iter_mut()
            .map(|worker| std::mem::take(&mut worker.loss));
        let mut loss = losses.sum();
        if let Some(ranks) = &mut self.ranks {
            ranks.sum(&mut self.workers[0].gradients, &mut loss)?;
        }
        self.optimizer.update(
            &self.pool,
            &mut self.parameters,
            &mut self.workers[0].gradients,
            learning_rate,
        );
        self.optimizer.average(threads, &mut self.parameters, steps_done);
        self.load_weights(|step| step.learns);
        self.loss_sum += loss;
        self.losses_summed += 1;
        Ok(())
    }
}

impl Evaluate for NativeTrainer {
    type Error = TrainerError;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), TrainerError> {
        let network = match self.evaluator.get() {
            Some(network) => network,
            None => {
                let graph = self.graph.clone().bound(&self.weights()?).folded();
                let limits = GroupLimits::new(None, true);
                let threads = self.pool.threads.clone();
                let network = Native::new(&graph, self.kernel, Precision::Fp32, limits, threads)?;
                self.evaluator.get_or_init(|| network)
            }
        };
        let Ok(()) = network.evaluate(observations, out);
        Ok(())
    }
}

impl Trainer for NativeTrainer {
    type Batch = TrainingBatch;

    fn stager(&self) -> Stager<TrainingBatch> {
        Arc::new(|batch| {
            if batch.positions.width > MAX_MOVES {
                return Err(Unsupported(format!("a position with over {MAX_MOVES} legal moves")).into());
            }
            Ok(batch)
        })
    }

    fn step(
        &mut self,
        batch: &TrainingBatch,
        learning_rate: f64,
        steps_done: u64,
    ) -> Result<(), TrainerError> {
        self.reserve_memory()?;
        // The whole step runs among the threads, so that they are not woken again for each phase.
        let threads = self.pool.threads.clone();
        let mut outcome = Ok(());
        threads.join(
            &mut || outcome = self.take_step(batch, learning_rate, steps_done),
            &mut || {},
        );
        outcome
    }

    fn take_loss(&mut self) -> Result<f64, TrainerError> {
        let sum = std::mem::take(&mut self.loss_sum);
        Ok(sum / f64::from(std::mem::take(&mut self.losses_summed).max(1)))
    }

    fn micro_batch(&self) -> usize {
        self.settings.micro_batch
    }

    fn weights(&self) -> Result<Arrays, TrainerError> {
        Ok(self.parameters.iter().map(Parameter::saved).collect())
    }

    fn state(&self) -> Result<Arrays, TrainerError> {
        let mut state = self.optimizer.state();
        state.extend(self.parameters.iter().flat_map(Parameter::state));
        Ok(state)
    }

    fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError> {
        self.optimizer.restore(state)?;
        for parameter in &mut self.parameters {
            parameter.restore(state)?;
        }
        self.frozen = FrozenOutputs::new(
            &self.graph,
            state,
            &self.settings,
            self.kernel,
            &self.pool.threads,
        )?;
        self.load_weights(|_| true);
        Ok(())
    }

    fn synchronize(&mut self) -> Result<f64, TrainerError> {
        let Some(ranks) = &self.ranks else {
            return Ok(0.0);
        };
        let local = self.state()?;
        let leaders = ranks.leaders(&local)?;
        if leaders == local {
            return Ok(0.0);
        }
        self.restore(&leaders)?;
        let learning = self
            .parameters
            .iter()
            .filter(|parameter| parameter.rule.is_some());
        let pairs = learning.flat_map(|parameter| {
            let name = &parameter.weight.name;
            local[name].values().iter().zip(leaders[name].values())
        });
        Ok(pairs
            .map(|(local, leaders)| (local - leaders).abs())
            .fold(0.0, f32::max)
            .into())
    }
}
