//! Where each weight lies in one flat buffer, so that a single operation can cast, add up or update them all.

use std::ops::Range;

use chessmarro_network::training::{TrainerSettings, UpdateRule};
use tch::Tensor;

use crate::error::Result;
use crate::network::Network;

/// The weights of a rule lie together, in this order. Those that do not learn come last.
const RULES: [Option<UpdateRule>; 4] = [
    Some(UpdateRule::AdamW),
    Some(UpdateRule::AdamWWithoutDecay),
    Some(UpdateRule::Muon),
    None,
];
/// In cells. A GPU's fastest kernels need 16-byte addresses.
const ALIGNMENT: usize = 8;

#[derive(Clone)]
pub(super) struct Slot {
    pub name: String,
    pub rule: Option<UpdateRule>,
    pub size: Vec<i64>,
    strides: Vec<i64>,
    /// Its cells, and after them any padding, which stays zero.
    pub cells: Range<i64>,
}

impl Slot {
    /// Its place in a buffer that leaves out the cells before `first`.
    pub fn counted_from(&self, first: i64) -> Self {
        Slot {
            cells: self.cells.start - first..self.cells.end - first,
            ..self.clone()
        }
    }

    /// Its part of a buffer that is laid out in the same way.
    pub fn view(&self, buffer: &Tensor) -> Result<Tensor> {
        Ok(buffer.f_as_strided(&self.size, &self.strides, self.cells.start)?)
    }
}

pub(super) struct Layout(Vec<Slot>);

impl Layout {
    pub fn of(network: &Network, settings: &TrainerSettings) -> Self {
        let mut slots = Vec::new();
        let mut end = 0;
        for rule in RULES {
            let matching = network
                .weights()
                .filter(|(weight, _)| settings.update_rule(weight) == rule);
            for (weight, tensor) in matching {
                // Muon takes its weights as stacks of matrices.
                let alignment = if rule == Some(UpdateRule::Muon) {
                    1
                } else {
                    ALIGNMENT
                };
                let start = end;
                end += tensor.numel().next_multiple_of(alignment) as i64;
                slots.push(Slot {
                    name: weight.name.clone(),
                    rule,
                    size: tensor.size(),
                    strides: tensor.stride(),
                    cells: start..end,
                });
            }
        }
        Layout(slots)
    }

    pub fn all(&self) -> &[Slot] {
        &self.0
    }

    pub fn learning(&self) -> &[Slot] {
        &self.0[..self.0.partition_point(|slot| slot.rule.is_some())]
    }

    pub fn named(&self, name: &str) -> &Slot {
        let found = self.0.iter().find(|slot| slot.name == name);
        found.expect("every weight has a slot")
    }
}

/// The cells that neighbouring slots cover.
pub(super) fn span(slots: &[Slot]) -> Range<i64> {
    let ends = slots.first().zip(slots.last());
    ends.map_or(0..0, |(first, last)| first.cells.start..last.cells.end)
}
