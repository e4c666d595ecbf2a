//! From the workers' gradients to new weights. Every pass is shared among the threads.

use std::array::from_fn;

use chessmarro_kernels::{AdamW, Block, Kernel, MoveInto, ScaleAdd, SumOfSquares};

use super::muon::Muon;
use super::parameter::{Gradients, Parameter};
use super::worker::Worker;
use super::workspace::Pool;
use crate::array::{Array, Arrays};
use crate::threads::{Threads, for_each_job};
use crate::training::{TrainerError, TrainerSettings, UpdateRule, adamw, state_names};

/// The blocks of a long weight that a thread takes at a time.
const JOB: usize = 2_048;
/// The workers whose gradients are added while a job's sum stays in the cache.
const ADDED_AT_ONCE: usize = 8;

pub(super) struct Optimizer {
    kernel: Kernel,
    settings: TrainerSettings,
    /// The steps whose gradients were finite.
    steps: f32,
    /// One for each job, so that they are added in the same order on any thread.
    squares: Vec<f64>,
}

impl Optimizer {
    pub fn new(parameters: &[Parameter], kernel: Kernel, settings: &TrainerSettings) -> Self {
        let learning = parameters.iter().filter(|parameter| parameter.rule.is_some());
        let jobs = learning
            .map(|parameter| parameter.values.len().div_ceil(JOB))
            .sum();
        Optimizer {
            kernel,
            settings: settings.clone(),
            steps: 0.0,
            squares: vec![0.0; jobs],
        }
    }

    /// Leaves the gradients zero.
    pub fn update(&mut self, pool: &Pool, parameters: &mut [Parameter], total: &mut Gradients, rate: f64) {
        let threads = &*pool.threads;
        let norm = self.norm(threads, total);
        // After an overflow the gradient counts as zero: AdamW waits, and Muon moves by its momentum alone.
        let mut gradient_scale = 0.0;
        if norm.is_finite() {
            gradient_scale = (self.settings.clip_norm / norm).min(1.0) as f32;
            self.steps += 1.0;
            self.adamw(threads, parameters, total, rate, gradient_scale);
        } else {
            total
                .iter_mut()
                .for_each(|gradient| gradient.fill(Block::default()));
        }
        let muon = Muon {
            kernel: self.kernel,
            rate,
            decay: self.settings.weight_decay,
            gradient_scale,
        };
        let jobs = parameters
            .iter_mut()
            .zip(total)
            .filter(|(parameter, _)| parameter.rule == Some(UpdateRule::Muon));
        for_each_job(threads, jobs, &|(parameter, gradient)| {
            muon.update(parameter, gradient, &mut pool.workspace().scratch);
        });
    }

    /// Moves all the workers' gradients into the first one's: within groups of neighbours, then from each group's
    /// first, and so on.
    pub fn add_up(&self, threads: &dyn Threads, workers: &mut [Worker]) {
        let mut apart = 1;
        while apart < workers.len() {
            let groups = workers
                .chunks_mut(ADDED_AT_ONCE * apart)
                .filter(|group| group.len() > apart);
            let jobs = groups.flat_map(|group| {
                let mut members = group.iter_mut().step_by(apart);
                let mut lists: [_; ADDED_AT_ONCE] =
                    from_fn(|_| members.next().map(|worker| jobs_of(&mut worker.gradients)));
                std::iter::from_fn(move || {
                    let [sum, terms @ ..] = lists.each_mut().map(|list| list.as_mut()?.next());
                    Some((sum?, terms))
                })
            });
            for_each_job(threads, jobs, &|(sum, terms)| {
                for term in terms.into_iter().flatten() {
                    self.kernel.run(MoveInto { term, sum });
                }
            });
            apart *= ADDED_AT_ONCE;
        }
    }

    fn norm(&mut self, threads: &dyn Threads, gradients: &mut Gradients) -> f64 {
        let jobs = jobs_of(gradients).zip(&mut self.squares);
        for_each_job(threads, jobs, &|(input, out)| {
            self.kernel.run(SumOfSquares { input, out })
        });
        self.squares.iter().sum::<f64>().sqrt()
    }

    fn adamw(
        &self,
        threads: &dyn Threads,
        parameters: &mut [Parameter],
        gradients: &mut Gradients,
        rate: f64,
        gradient_scale: f32,
    ) {
        let jobs = parameters
            .iter_mut()
            .zip(gradients)
            .filter_map(|(parameter, gradient)| {
                let [first, second] = parameter.moments.as_mut_slice() else {
                    return None;
                };
                let decay = match parameter.rule {
                    Some(UpdateRule::AdamW) => self.settings.weight_decay as f32,
                    _ => 0.0,
                };
                let moments = first.chunks_mut(JOB).zip(second.chunks_mut(JOB));
                let parts = parameter
                    .values
                    .chunks_mut(JOB)
                    .zip(gradient.chunks_mut(JOB))
                    .zip(moments);
                Some(parts.map(move |part| (part, decay)))
            });
        let corrections = adamw::BETAS.map(|beta| (1.0 - beta.powf(self.steps.into())) as f32);
        for_each_job(threads, jobs.flatten(), &|(part, decay)| {
            let ((weights, gradient), moments) = part;
            self.kernel.run(AdamW {
                weights,
                gradient,
                gradient_scale,
                moments: moments.into(),
                betas: adamw::BETAS.map(|beta| beta as f32),
                corrections,
                epsilon: adamw::EPSILON as f32,
                rate: rate as f32,
                decay,
            });
            gradient.fill(Block::default());
        });
    }

    pub fn average(&self, threads: &dyn Threads, parameters: &mut [Parameter], steps_done: u64) {
        let Some(share) = self.settings.average_share(steps_done) else {
            return;
        };
        let changing = parameters.iter_mut().filter(|parameter| parameter.changes);
        let jobs = changing.flat_map(|parameter| {
            parameter
                .average
                .chunks_mut(JOB)
                .zip(parameter.values.chunks(JOB))
        });
        for_each_job(threads, jobs, &|(out, input)| {
            self.kernel.run(ScaleAdd {
                keep: (1.0 - share) as f32,
                factor: share as f32,
                input,
                out,
            });
        });
    }

    /// The loss is never scaled here, but libtorch looks for those numbers too.
    pub fn state(&self) -> Arrays {
        let scalars = [
            (state_names::STEPS, self.steps),
            (state_names::LOSS_SCALE, 1.0),
            (state_names::CLEAN_STEPS, 0.0),
        ];
        scalars
            .map(|(name, value)| (name.to_owned(), Array::new([], vec![value])))
            .into()
    }

    pub fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError> {
        let steps = state
            .get(state_names::STEPS)
            .and_then(|array| array.values().first());
        self.steps = *steps.ok_or_else(|| TrainerError::MissingState(state_names::STEPS.to_owned()))?;
        Ok(())
    }
}

fn jobs_of(gradients: &mut Gradients) -> impl Iterator<Item = &mut [Block]> {
    gradients.iter_mut().flat_map(|gradient| gradient.chunks_mut(JOB))
}
