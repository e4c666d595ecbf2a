//! From the workers' gradients to new weights. Every pass is shared among the threads.

use chessmarro_kernels::{AdamW, Block, Kernel, ScaleAdd, SumOfSquares};

use super::muon::Muon;
use super::parameter::{Gradients, Parameter};
use super::worker::Worker;
use crate::array::{Array, Arrays};
use crate::threads::{Threads, for_each_job};
use crate::training::{TrainerError, TrainerSettings, UpdateRule, adamw, state_names};

/// The blocks of a long weight that a thread takes at a time.
const JOB: usize = 2_048;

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
    pub fn update(
        &mut self,
        threads: &dyn Threads,
        workers: &mut [Worker],
        parameters: &mut [Parameter],
        total: &mut Gradients,
        rate: f64,
    ) {
        let norm = self.norm(threads, workers, total);
        // After an overflow the gradient counts as zero: AdamW waits, and Muon moves by its momentum alone.
        let mut gradient_scale = 0.0;
        if norm.is_finite() {
            gradient_scale = (self.settings.clip_norm / norm).min(1.0) as f32;
            self.steps += 1.0;
            self.adamw(threads, workers, parameters, total, rate, gradient_scale);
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
        for_each_job(threads, workers, jobs, &|worker, (parameter, gradient)| {
            muon.update(parameter, gradient, &mut worker.scratch);
        });
    }

    /// Moves all the workers' gradients into the first one's: from neighbours, then from every second
    /// worker, and so on.
    pub fn add_up(&self, threads: &dyn Threads, workers: &mut [Worker], gradients: &mut [Gradients]) {
        let mut apart = 1;
        while apart < gradients.len() {
            let groups = gradients
                .chunks_mut(2 * apart)
                .filter(|group| group.len() > apart);
            let jobs = groups.flat_map(|group| {
                let (first, second) = group.split_at_mut(apart);
                jobs_of(&mut first[0]).zip(jobs_of(&mut second[0]))
            });
            for_each_job(threads, workers, jobs, &|_, (out, input)| {
                self.kernel.run(ScaleAdd {
                    keep: 1.0,
                    factor: 1.0,
                    input,
                    out,
                });
                input.fill(Block::default());
            });
            apart *= 2;
        }
    }

    fn norm(&mut self, threads: &dyn Threads, workers: &mut [Worker], gradients: &mut Gradients) -> f64 {
        let jobs = jobs_of(gradients).zip(&mut self.squares);
        for_each_job(threads, workers, jobs, &|_, (input, out)| {
            self.kernel.run(SumOfSquares { input, out })
        });
        self.squares.iter().sum::<f64>().sqrt()
    }

    fn adamw(
        &self,
        threads: &dyn Threads,
        workers: &mut [Worker],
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
        for_each_job(threads, workers, jobs.flatten(), &|_, (part, decay)| {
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

    pub fn average(
        &self,
        threads: &dyn Threads,
        workers: &mut [Worker],
        parameters: &mut [Parameter],
        steps_done: u64,
    ) {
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
        for_each_job(threads, workers, jobs, &|_, (out, input)| {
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
