//! What a batch norm does between phases: from the workers' sums to the terms that the kernels apply.

use chessmarro_kernels::{Block, Kernel, LANES, Moments, NormBackward, NormTerms, floats, floats_mut};

use super::parameter::{Gradients, Parameter, ParameterId};
use crate::graph::{NORM_EPSILON, NORM_MOMENTUM};

#[derive(Clone, Copy)]
pub(super) struct NormParameters {
    pub scale: ParameterId,
    pub shift: ParameterId,
    pub mean: ParameterId,
    pub variance: ParameterId,
}

pub(super) struct Norm {
    ids: NormParameters,
    /// The cells of a channel that the statistics are from, or 0 for the running ones.
    cells: usize,
    /// The two rows that the workers last added up.
    sums: Vec<f64>,
    /// One over each channel's standard deviation.
    per_deviation: Vec<f32>,
    /// These are the terms of [`NormTerms`] and [`NormBackward`].
    mean: Vec<Block>,
    factor: Vec<Block>,
    shift: Vec<Block>,
    slope: Vec<Block>,
    offset: Vec<Block>,
}

impl Norm {
    pub fn new(ids: NormParameters, width: usize) -> Self {
        let row = || vec![Block::default(); width];
        Norm {
            ids,
            cells: 0,
            sums: vec![0.0; 2 * width * LANES],
            per_deviation: vec![0.0; width * LANES],
            mean: row(),
            factor: row(),
            shift: row(),
            slope: row(),
            offset: row(),
        }
    }

    pub fn width(&self) -> usize {
        self.mean.len()
    }

    pub fn terms(&self) -> NormTerms<'_> {
        NormTerms {
            mean: &self.mean,
            factor: &self.factor,
            shift: &self.shift,
        }
    }

    /// Adds a slice's moments about the running mean to a worker's sums.
    pub fn measure(&self, kernel: Kernel, parameters: &[Parameter], input: &[Block], sums: &mut [Block]) {
        kernel.run(Moments {
            input,
            pivot: &parameters[self.ids.mean].values,
            sums,
        });
    }

    /// Takes the workers' sums, and leaves zeros.
    pub fn collect_sums<'a>(&mut self, workers: impl Iterator<Item = &'a mut Vec<Block>>) {
        self.sums.fill(0.0);
        for partial in workers {
            for (sum, term) in self.sums.iter_mut().zip(floats_mut(partial)) {
                *sum += f64::from(std::mem::take(term));
            }
        }
    }

    pub fn use_running_statistics(&mut self, parameters: &[Parameter]) {
        self.cells = 0;
        let means = floats(&parameters[self.ids.mean].values);
        let variances = floats(&parameters[self.ids.variance].values);
        for channel in 0..means.len() {
            self.set_channel(channel, means[channel], variances[channel], parameters);
        }
    }

    /// After [`measure`](Self::measure). The running statistics move towards the batch's.
    pub fn use_batch_statistics(&mut self, cells: usize, parameters: &mut [Parameter]) {
        self.cells = cells;
        let count = cells as f64;
        let channels = self.per_deviation.len();
        for channel in 0..channels {
            let from_pivot = self.sums[channel] / count;
            let variance = (self.sums[channels + channel] / count - from_pivot * from_pivot).abs();
            let running_mean = &mut floats_mut(&mut parameters[self.ids.mean].values)[channel];
            let mean = *running_mean + from_pivot as f32;
            *running_mean += (NORM_MOMENTUM * from_pivot) as f32;
            let running_variance = &mut floats_mut(&mut parameters[self.ids.variance].values)[channel];
            let unbiased = variance * count / (count - 1.0);
            *running_variance += (NORM_MOMENTUM * (unbiased - f64::from(*running_variance))) as f32;
            self.set_channel(channel, mean, variance as f32, parameters);
        }
    }

    fn set_channel(&mut self, channel: usize, mean: f32, variance: f32, parameters: &[Parameter]) {
        let per_deviation = (variance + NORM_EPSILON).sqrt().recip();
        let factor = floats(&parameters[self.ids.scale].values)[channel] * per_deviation;
        let shift = floats(&parameters[self.ids.shift].values)[channel];
        self.per_deviation[channel] = per_deviation;
        floats_mut(&mut self.mean)[channel] = mean;
        floats_mut(&mut self.factor)[channel] = factor;
        floats_mut(&mut self.shift)[channel] = shift - factor * mean;
    }

    /// From the sums of the backward pass to the gradients of the scale and the shift, and to the terms of
    /// [`backward`](Self::backward).
    pub fn finish_backward(&mut self, gradients: &mut Gradients) {
        let (d_sums, d_products) = self.sums.split_at(self.per_deviation.len());
        for (channel, &per_deviation) in self.per_deviation.iter().enumerate() {
            let d_shift = d_sums[channel] as f32;
            let d_scale = d_products[channel] as f32 * per_deviation;
            floats_mut(&mut gradients[self.ids.shift])[channel] += d_shift;
            floats_mut(&mut gradients[self.ids.scale])[channel] += d_scale;
            if self.cells > 0 {
                let per_cell = -floats(&self.factor)[channel] / self.cells as f32;
                let slope = per_cell * d_scale * per_deviation;
                floats_mut(&mut self.slope)[channel] = slope;
                floats_mut(&mut self.offset)[channel] =
                    per_cell * d_shift - slope * floats(&self.mean)[channel];
            }
        }
    }

    pub fn backward(&self, kernel: Kernel, input: &[Block], d_out: &[Block], d_input: &mut [Block]) {
        kernel.run(NormBackward {
            input,
            factor: &self.factor,
            slope: &self.slope,
            offset: &self.offset,
            d_out,
            d_input,
        });
    }
}
