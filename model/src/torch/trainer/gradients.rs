//! A batch's gradients and its loss, in one buffer that is laid out as the weights are.

use chessmarro_network::training::TrainerError;
use tch::{Kind, Tensor};

use super::layout::span;
use super::weights::Weights;
use crate::error::Result;
use crate::torch::bridge::{self, Backward, Bucket, Sharing};
use crate::torch::c10d::C10dGroup;

/// Each is on its way to the other ranks while the backward pass finds the next.
const BUCKETS: i64 = 4;

pub(super) struct Gradients {
    /// Those of the weights that learn.
    pub all: Tensor,
    /// A scalar, in the cell after them.
    pub loss: Tensor,
    weights: Vec<Tensor>,
    /// For each of those, a view of `all`.
    places: Vec<Tensor>,
    buckets: Vec<Bucket>,
}

impl Gradients {
    /// A lone process gains nothing from buckets, so it has one.
    pub fn new(weights: &Weights, is_shared: bool) -> Result<Self> {
        let slots = weights.layout.learning();
        let end = span(slots).end;
        let buffer = Tensor::f_zeros([end + 1], (Kind::Float, weights.training.device()))?;
        let count = if is_shared { BUCKETS } else { 1 };
        let runs = slots
            .chunk_by(|first, second| first.cells.start * count / end == second.cells.start * count / end);
        let bucket = |run| -> Result<Bucket> {
            let cells = span(run);
            let with_loss = cells.end + i64::from(cells.end == end);
            Ok(Bucket {
                weights: run.len(),
                cells: buffer.f_slice(0, cells.start, with_loss, 1)?,
            })
        };
        let leaf = |name: &str| {
            let found = weights.training.weights().find(|(weight, _)| weight.name == name);
            found.expect("every slot is a weight's").1.shallow_clone()
        };
        Ok(Gradients {
            all: buffer.f_slice(0, 0, end, 1)?,
            loss: buffer.f_select(0, end)?,
            weights: slots.iter().map(|slot| leaf(&slot.name)).collect(),
            places: slots
                .iter()
                .map(|slot| slot.view(&buffer))
                .collect::<Result<_>>()?,
            buckets: runs.map(bucket).collect::<Result<_>>()?,
        })
    }

    /// Stores the loss of a batch's first part and its gradients times `scale`, or adds a later part's. With a
    /// `group`, the result is then summed over its ranks.
    pub fn take(
        &mut self,
        loss: &Tensor,
        scale: &Tensor,
        adds: bool,
        group: Option<&C10dGroup>,
    ) -> Result<(), TrainerError> {
        self.keep_loss(loss, adds)?;
        let pass = Backward {
            weights: &self.weights,
            places: &self.places,
            buckets: &self.buckets,
            adds,
            group: group.map(C10dGroup::name),
        };
        bridge::backward(loss, scale, &pass).map_err(|(cause, is_lost)| match group {
            Some(group) if is_lost => group.lost(&cause).into(),
            _ => cause.into(),
        })
    }

    fn keep_loss(&mut self, loss: &Tensor, adds: bool) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        if adds {
            let _ = self.loss.f_add_(loss)?;
        } else {
            self.loss.f_copy_(loss)?;
        }
        Ok(())
    }

    /// Sums what is stored over the ranks.
    pub fn share(&self, group: &C10dGroup) -> Result<(), TrainerError> {
        let both = [&self.all, &self.loss].map(Tensor::shallow_clone);
        Ok(group.share(&both, Sharing::Sum)?)
    }
}
