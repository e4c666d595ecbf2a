//! Takes one thread's share of a batch through a phase.

use std::ops::Range;

use chessmarro_kernels::{Activation, Block, Pointwise, Upcoming};

use super::compile::MAX_OPERANDS;
use super::layers::{BackwardOperands, Step};
use super::loss;
use super::memory::{Phase, Plan};
use super::norm::Norm;
use super::parameter::{Gradients, Parameter};
use super::schedule::{Action, Instruction};
use super::slice::{Shared, Slice};
use super::workspace::Workspace;
use crate::native::step::Value;

pub(super) struct Worker {
    slots: Vec<Vec<Block>>,
    pub gradients: Gradients,
    pub norm_sums: Vec<Vec<Block>>,
    /// Its positions' part of the losses since they were last read.
    pub loss: f64,
}

impl Worker {
    pub fn new(plan: &Plan, norms: &[Norm], parameters: &[Parameter]) -> Self {
        Worker {
            slots: vec![Vec::new(); plan.slots.len()],
            gradients: Parameter::zero_gradients(parameters),
            norm_sums: norms
                .iter()
                .map(|norm| vec![Block::default(); 2 * norm.width()])
                .collect(),
            loss: 0.0,
        }
    }

    /// Whether it could make room to save the values of so many positions.
    pub fn reserve(&mut self, plan: &Plan, positions: usize) -> bool {
        for (slot, size) in self.slots.iter_mut().zip(&plan.slots) {
            if slot.try_reserve_exact(positions * size - slot.len()).is_err() {
                return false;
            }
            slot.resize(positions * size, Block::default());
        }
        true
    }

    pub fn release(&mut self) {
        self.slots.fill_with(Vec::new);
    }

    /// Lists the saved values that the phase will load and store for these of the share's positions.
    fn announce(&self, phase: &Phase, plan: &Plan, positions: Range<usize>, upcoming: &mut Upcoming) {
        upcoming.clear();
        for instruction in phase.instructions.iter().filter(|_| !positions.is_empty()) {
            if let Action::Load(slot) | Action::Save(slot) = instruction.action {
                let size = plan.slots[slot];
                upcoming.push(&self.slots[slot][positions.start * size..positions.end * size]);
            }
        }
    }

    pub fn run(
        &mut self,
        phase: &Phase,
        plan: &Plan,
        steps: &[Step],
        shared: Shared,
        share: Range<usize>,
        space: &mut Workspace,
    ) {
        for first in share.clone().step_by(phase.slice) {
            let positions = first..share.end.min(first + phase.slice);
            let next =
                positions.end - share.start..share.len().min(positions.end - share.start + phase.slice);
            self.announce(phase, plan, next, &mut space.scratch.for_products.upcoming);
            let len_of = |value: Value| positions.len() * plan.shapes[value].blocks();
            for (instruction, accumulator) in phase.instructions.iter().zip(&mut space.accumulators) {
                // The buffers that are written leave the list meanwhile, so that the others can be read.
                let mut written = instruction.writes.map(|value| {
                    value.map(|value| (value, std::mem::take(&mut space.buffers[phase.buffer_of[value]])))
                });
                let operation = Operation {
                    instruction,
                    reads: instruction.reads.map(|value| {
                        value.map_or(&[][..], |value| {
                            space.buffers[phase.buffer_of[value]].read(len_of(value))
                        })
                    }),
                    writes: written.each_mut().map(|slot| {
                        slot.as_mut()
                            .map_or(&mut [][..], |(value, buffer)| buffer.take(len_of(*value)))
                    }),
                    slots: &mut self.slots,
                    first_in_slot: first - share.start,
                    is_last_slice: positions.end == share.end,
                };
                let mut slice = Slice {
                    shared,
                    positions: positions.clone(),
                    gradients: &mut self.gradients,
                    norm_sums: &mut self.norm_sums,
                    accumulator,
                    scratch: &mut space.scratch,
                };
                self.loss += operation.run(plan, steps, &mut slice);
                for (value, buffer) in written.into_iter().flatten() {
                    space.buffers[phase.buffer_of[value]] = buffer;
                }
            }
        }
    }
}

/// An instruction with its operands' memory. One that it does not have is empty.
struct Operation<'a> {
    instruction: &'a Instruction,
    reads: [&'a [Block]; MAX_OPERANDS],
    writes: [&'a mut [Block]; MAX_OPERANDS],
    slots: &'a mut [Vec<Block>],
    first_in_slot: usize,
    is_last_slice: bool,
}

impl Operation<'_> {
    /// Returns what it adds to the loss.
    fn run(self, plan: &Plan, steps: &[Step], slice: &mut Slice) -> f64 {
        let Shared {
            kernel,
            norms,
            parameters,
            ..
        } = slice.shared;
        if self.instruction.action == Action::Loss {
            return loss::loss(slice, self.reads, self.writes);
        }
        let [first, second, third, out, d_out, _] = self.reads;
        let inputs = [first, second, third];
        let [result, second_result, third_result, ..] = self.writes;
        match self.instruction.action {
            Action::Forward(step) => steps[step].layer.forward(slice, inputs, result),
            Action::Backward(step) => {
                let layer = &steps[step].layer;
                let d_inputs = [result, second_result, third_result];
                layer.backward(
                    slice,
                    BackwardOperands {
                        inputs,
                        out,
                        d_out,
                        d_inputs,
                    },
                );
                if self.is_last_slice {
                    layer.finish_backward(slice);
                }
            }
            Action::Measure(norm) => {
                norms[norm].measure(kernel, parameters, first, &mut slice.norm_sums[norm])
            }
            Action::NormBackward(norm) => norms[norm].backward(kernel, first, second, result),
            Action::Add => kernel.run(Pointwise {
                input: first,
                width: 1,
                norm: None,
                addend: Some(second),
                activation: Activation::None,
                out: result,
            }),
            Action::Save(slot) => {
                let value = self.instruction.reads[0].expect("a value to save");
                let stored = &mut self.slots[slot][self.first_in_slot * plan.slots[slot]..];
                plan.formats[value].store(kernel, first, plan.shapes[value].blocks(), stored);
            }
            Action::Load(slot) => {
                let value = self.instruction.writes[0].expect("a value to load");
                let stored = &self.slots[slot][self.first_in_slot * plan.slots[slot]..];
                plan.formats[value].load(kernel, stored, plan.shapes[value].blocks(), result);
            }
            Action::Loss => unreachable!("it was taken above"),
        }
        0.0
    }
}
