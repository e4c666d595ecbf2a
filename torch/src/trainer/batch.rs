//! A batch as tensors. The loader's threads do all that needs no weights, so that the step only copies them.

use chessmarro_torch_client::abi::{Batch, BatchShape, MOVES_STEP};
use tch::kind::Element;
use tch::{Device, Kind, Tensor};

use crate::bridge;
use crate::error::Result;
use crate::network::{Mode, Network, Outputs};

type Change<'a> = &'a mut dyn FnMut(&Tensor) -> Result<Tensor>;

/// The positions of a batch, with a row for each position.
#[derive(Debug)]
pub(super) struct Positions {
    bytes: Tensor,
    /// Where each legal move's logit is.
    places: Tensor,
    is_padding: Tensor,
    ratings: Option<Tensor>,
}

impl Positions {
    fn of(batch: &Batch) -> Result<Self> {
        let count = batch.shape.positions;
        let legal = widened(batch.legal.get().chunks(batch.shape.width), -1);
        let places: Vec<_> = legal.iter().map(|&place| i32::from(place.max(0))).collect();
        let is_padding: Vec<_> = legal.iter().map(|&place| place < 0).collect();
        let ratings = batch.ratings.unless_empty().map(|ratings| rows(ratings, count));
        Ok(Positions {
            bytes: rows(batch.bytes.get(), count)?,
            places: rows(&places, count)?,
            is_padding: rows(&is_padding, count)?,
            ratings: ratings.transpose()?,
        })
    }

    fn map(&self, change: Change) -> Result<Self> {
        Ok(Positions {
            bytes: change(&self.bytes)?,
            places: change(&self.places)?,
            is_padding: change(&self.is_padding)?,
            ratings: self.ratings.as_ref().map(change).transpose()?,
        })
    }

    pub fn forward(&self, network: &Network, mode: Mode) -> Result<Outputs> {
        network.forward_packed(&self.bytes, self.ratings.as_ref(), mode)
    }

    /// The legal moves' entries among a head's 4096.
    pub fn pick(&self, logits: &Tensor) -> Result<Tensor> {
        Ok(logits.f_gather(1, &self.places, false)?)
    }

    /// The log-probability of each legal move.
    pub fn log_policy(&self, logits: &Tensor) -> Result<Tensor> {
        /// Finite even in fp16, so that a padded slot's share of 0 times it is 0.
        const NEVER: f64 = -60_000.0;
        let legal = self.pick(logits)?.f_masked_fill_(&self.is_padding, NEVER)?;
        Ok(legal.f_log_softmax(1, Kind::Float)?)
    }
}

/// Values to learn, and what each one's squared error counts for.
#[derive(Debug)]
pub(super) struct Known {
    pub values: Tensor,
    pub weights: Tensor,
}

impl Known {
    fn map(&self, change: Change) -> Result<Self> {
        Ok(Known {
            values: change(&self.values)?,
            weights: change(&self.weights)?,
        })
    }
}

/// A batch, with a row for each position. Its shares and weights are already divided by the whole
/// batch's, so a loss is a plain sum.
#[derive(Debug)]
pub struct Tensors {
    pub(super) positions: Positions,
    pub(super) policy: Tensor,
    pub(super) value: Known,
    pub(super) move_values: Option<Known>,
    pub(super) outcomes: Option<Tensor>,
    pub(super) reply: Option<Tensor>,
}

impl Tensors {
    /// In memory from which `device` can copy without waiting.
    pub fn of(batch: &Batch, device: Device) -> Result<Self> {
        let BatchShape {
            positions: count,
            width,
        } = batch.shape;
        let [per_policy, per_value, per_helper] = batch.loss_weights;
        let scaled = |mut cells: Vec<f32>, factor: f64| {
            cells.iter_mut().for_each(|cell| *cell *= factor as f32);
            rows(&cells, count)
        };
        let known = |[values, weights]: [Vec<f32>; 2], factor| -> Result<Known> {
            Ok(Known {
                values: rows(&values, count)?,
                weights: scaled(weights, factor)?,
            })
        };
        let value = [0, 1].map(|half| batch.value.get().iter().skip(half).step_by(2).copied().collect());
        let halves =
            |cells: &[f32]| [0, 1].map(|half| widened(cells.chunks(width).skip(half).step_by(2), 0.0));
        let optional =
            |cells: Option<&[f32]>, factor| cells.map(|cells| scaled(cells.to_vec(), factor)).transpose();
        let tensors = Tensors {
            positions: Positions::of(batch)?,
            policy: scaled(widened(batch.policy.get().chunks(width), 0.0), per_policy)?,
            value: known(value, per_value)?,
            move_values: batch
                .move_values
                .unless_empty()
                .map(|cells| known(halves(cells), per_helper))
                .transpose()?,
            outcomes: optional(batch.outcomes.unless_empty(), per_helper)?,
            reply: optional(batch.reply.unless_empty(), per_policy)?,
        };
        if device.is_cuda() {
            tensors.map(&mut bridge::pinned)
        } else {
            Ok(tensors)
        }
    }

    /// Room for it on a device.
    pub(super) fn empty_on(&self, device: Device) -> Result<Self> {
        self.map(&mut |tensor| Ok(Tensor::f_empty(tensor.size(), (tensor.kind(), device))?))
    }

    /// Starts the copy to a batch of the same shape, and returns at once.
    pub(super) fn send_to(&self, other: &Self) -> Result<()> {
        bridge::start_copy(&other.all()?, &self.all()?)
    }

    /// Its positions, and the moves that each has room for.
    pub(super) fn shape(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.policy.size()[axis] as usize)
    }

    /// The batch in parts of at most `size` positions, with nothing copied.
    pub(super) fn parts(&self, size: usize) -> Result<Vec<Self>> {
        let count = self.policy.size()[0];
        let length = size as i64;
        if count <= length {
            return Ok(vec![self.map(&mut |tensor| Ok(tensor.shallow_clone()))?]);
        }
        (0..count)
            .step_by(size)
            .map(|start| self.map(&mut |tensor| Ok(tensor.f_slice(0, start, start + length, 1)?)))
            .collect()
    }

    fn all(&self) -> Result<Vec<Tensor>> {
        let mut all = Vec::new();
        self.map(&mut |tensor| {
            all.push(tensor.shallow_clone());
            Ok(tensor.shallow_clone())
        })?;
        Ok(all)
    }

    fn map(&self, change: Change) -> Result<Self> {
        Ok(Tensors {
            positions: self.positions.map(change)?,
            policy: change(&self.policy)?,
            value: self.value.map(change)?,
            move_values: self
                .move_values
                .as_ref()
                .map(|known| known.map(change))
                .transpose()?,
            outcomes: self.outcomes.as_ref().map(&mut *change).transpose()?,
            reply: self.reply.as_ref().map(change).transpose()?,
        })
    }
}

fn widened<'a, T: Copy + 'a>(lists: impl Iterator<Item = &'a [T]>, padding: T) -> Vec<T> {
    let mut cells = Vec::new();
    for list in lists {
        cells.extend_from_slice(list);
        cells.resize(cells.len().next_multiple_of(MOVES_STEP), padding);
    }
    cells
}

fn rows<T: Element>(cells: &[T], count: usize) -> Result<Tensor> {
    Ok(Tensor::f_from_slice(cells)?.f_view([count as i64, -1])?)
}
