//! A batch's gradients and its loss, in one buffer that is laid out as the weights are.

use tch::{Kind, Tensor};

use super::layout::span;
use super::weights::Weights;
use crate::bridge;
use crate::error::Result;

pub(super) struct Gradients {
    /// The next two, end to end.
    pub buffer: Tensor,
    /// Those of the weights that learn.
    pub all: Tensor,
    /// A scalar.
    pub loss: Tensor,
    weights: Vec<Tensor>,
    /// For each of those, a view of `all`.
    places: Vec<Tensor>,
}

impl Gradients {
    pub fn new(weights: &Weights) -> Result<Self> {
        let slots = weights.layout.learning();
        let end = span(slots).end;
        let buffer = Tensor::f_zeros([end + 1], (Kind::Float, weights.training.device()))?;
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
            buffer,
        })
    }

    /// Stores the loss of a batch's first part and its gradients times `scale`, or adds a later part's.
    pub fn take(&mut self, loss: &Tensor, scale: &Tensor, adds: bool) -> Result<()> {
        bridge::backward(loss, scale, &self.weights, &self.places, adds)?;
        let _no_gradients = tch::no_grad_guard();
        if adds {
            let _ = self.loss.f_add_(loss)?;
        } else {
            self.loss.f_copy_(loss)?;
        }
        Ok(())
    }
}
