//! Decides where values are. Within a phase a slice's values are in a few buffers, which stay in the cache.
//! One that a later phase reads is saved in a slot, which has room for the worker's whole share.

use std::collections::{BTreeMap, BTreeSet};

use chessmarro_kernels::Block;

use super::layers::{MIN_SLICE, Step};
use super::schedule::{Action, Instruction, Schedule};
use super::storage::Format;
use crate::native::shape::Shape;
use crate::native::step::Value;
use crate::training::TrainerSettings;

/// A micro-batch whose saved values would take more is halved. Linux grants far more memory than it has, and
/// then kills the process that uses it.
const MAX_SAVED_BYTES: u64 = 4 << 30;
/// Saved values leave as much again to the loader and the rest of the program, up to this.
const MAX_SPARE_BYTES: usize = 512 << 20;

pub(super) struct Plan {
    pub phases: Vec<Phase>,
    /// By value.
    pub shapes: Vec<Shape>,
    pub formats: Vec<Format>,
    /// The blocks that one position takes in each slot.
    pub slots: Vec<usize>,
}

pub(super) struct Phase {
    pub instructions: Vec<Instruction>,
    /// By value.
    pub buffer_of: Vec<usize>,
    /// The positions that go through at a time.
    pub slice: usize,
}

/// Whether the allocator has so much to give. It is given back at once.
fn is_granted(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_granted = probe.try_reserve_exact(bytes).is_ok();
    // The compiler would take an unused allocation for a granted one.
    std::hint::black_box(probe);
    is_granted
}

impl Plan {
    pub fn new(schedule: Schedule, steps: &[Step], settings: &TrainerSettings) -> Self {
        let mut formats = vec![Format::of_activations(settings.precision); steps.len()];
        formats.resize(schedule.shapes.len(), Format::of_gradients(settings.precision));
        let mut plan = Plan {
            phases: Vec::new(),
            shapes: schedule.shapes,
            formats,
            slots: Vec::new(),
        };
        let mut phases: Vec<_> = schedule
            .phases
            .into_iter()
            .map(|phase| with_loads(phase, steps))
            .collect();
        plan.add_saves(&mut phases);
        for instructions in phases {
            let slices = instructions.iter().map(|instruction| match instruction.action {
                Action::Forward(step) | Action::Backward(step) => steps[step].traits.slice,
                _ => 0,
            });
            plan.phases.push(Phase {
                slice: slices.fold(MIN_SLICE, usize::max),
                buffer_of: assign_buffers(&instructions, plan.shapes.len()),
                instructions,
            });
        }
        plan
    }

    /// For one position.
    pub fn saved_bytes(&self) -> usize {
        self.slots.iter().sum::<usize>() * size_of::<Block>()
    }

    /// Halves `wanted` until its saved values fit in memory.
    pub fn affordable_micro_batch(&self, wanted: usize) -> usize {
        let fits =
            |bytes: usize| bytes as u64 <= MAX_SAVED_BYTES && is_granted(bytes + bytes.min(MAX_SPARE_BYTES));
        let mut positions = wanted;
        while positions > 1 && !fits(positions * self.saved_bytes()) {
            positions = positions.div_ceil(2);
        }
        positions
    }

    /// Saves each value that is loaded, and gives the loads their slots. After its last load a slot goes to
    /// another value. That must be of the same size, or one slice would write over what the next has to load.
    fn add_saves(&mut self, phases: &mut [Vec<Instruction>]) {
        let mut loads_left = vec![0; self.shapes.len()];
        for value in phases.iter().flatten().filter_map(loaded_value) {
            loads_left[value] += 1;
        }
        let mut slot_of = vec![0; self.shapes.len()];
        let mut free = Vec::new();
        for phase in phases {
            for mut instruction in std::mem::take(phase) {
                if let Some(value) = loaded_value(&instruction) {
                    instruction.action = Action::Load(slot_of[value]);
                    loads_left[value] -= 1;
                    free.extend((loads_left[value] == 0).then_some(slot_of[value]));
                    phase.push(instruction);
                    continue;
                }
                let writes = instruction.writes;
                phase.push(instruction);
                for value in writes
                    .into_iter()
                    .flatten()
                    .filter(|&value| loads_left[value] > 0)
                {
                    let size = self.formats[value].blocks(self.shapes[value].blocks());
                    slot_of[value] = match free.iter().rposition(|&slot| self.slots[slot] == size) {
                        Some(place) => free.remove(place),
                        None => {
                            self.slots.push(size);
                            self.slots.len() - 1
                        }
                    };
                    phase.push(Instruction::new(Action::Save(slot_of[value]), &[value], &[]));
                }
            }
        }
    }
}

fn loaded_value(instruction: &Instruction) -> Option<Value> {
    instruction.writes[0].filter(|_| matches!(instruction.action, Action::Load(_)))
}

/// A phase that makes or loads all that it reads.
fn with_loads(phase: Vec<Instruction>, steps: &[Step]) -> Vec<Instruction> {
    let mut done = Vec::new();
    let mut present = BTreeSet::new();
    for instruction in phase {
        push_after_operands(instruction, steps, &mut present, &mut done);
    }
    done
}

fn push_after_operands(
    instruction: Instruction,
    steps: &[Step],
    present: &mut BTreeSet<Value>,
    done: &mut Vec<Instruction>,
) {
    for value in instruction.reads.into_iter().flatten() {
        if !present.contains(&value) {
            let source = match steps.get(value) {
                Some(step) if step.traits.is_cheap => Instruction::forward(value, step),
                _ => Instruction::new(Action::Load(0), &[], &[value]),
            };
            push_after_operands(source, steps, present, done);
        }
    }
    present.extend(instruction.writes.into_iter().flatten());
    done.push(instruction);
}

/// The buffer that was freed last is the likeliest to be in the cache, and so is taken first.
fn assign_buffers(instructions: &[Instruction], values: usize) -> Vec<usize> {
    let mut last_use = BTreeMap::new();
    for (number, instruction) in instructions.iter().enumerate() {
        for value in instruction.reads.into_iter().chain(instruction.writes).flatten() {
            last_use.insert(value, number);
        }
    }
    let mut buffer_of = vec![0; values];
    let mut free = Vec::new();
    let mut count = 0;
    for (number, instruction) in instructions.iter().enumerate() {
        for value in instruction.writes.into_iter().flatten() {
            let buffer = free.pop().unwrap_or(count);
            count = count.max(buffer + 1);
            buffer_of[value] = buffer;
        }
        let used: BTreeSet<_> = instruction
            .reads
            .into_iter()
            .chain(instruction.writes)
            .flatten()
            .collect();
        free.extend(
            used.iter()
                .filter(|value| last_use[value] == number)
                .map(|&value| buffer_of[value]),
        );
    }
    buffer_of
}
