//! Lists the forward and backward passes, and cuts the list into phases.

use super::compile::{Network, Operands};
use super::layers::{MAX_INPUTS, Step};
use crate::native::shape::Shape;
use crate::native::step::Value;
use crate::training::TrainerSettings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Of a step: from its inputs to its value.
    Forward(usize),
    /// Of a step: from its inputs, its value and that value's gradient, to its inputs' gradients.
    Backward(usize),
    /// Of a norm: adds up the moments of its input.
    Measure(usize),
    /// Of a norm: from its input and its result's gradient, to its input's gradient.
    NormBackward(usize),
    /// From the network's outputs to their gradients.
    Loss,
    /// Joins the gradients of a value that has several readers.
    Add,
    /// Keeps a value in this slot, for a later phase.
    Save(usize),
    Load(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Instruction {
    pub action: Action,
    pub reads: Operands,
    pub writes: Operands,
}

impl Instruction {
    pub fn new(action: Action, reads: &[Value], writes: &[Value]) -> Self {
        let operands = |values: &[Value]| std::array::from_fn(|place| values.get(place).copied());
        Instruction {
            action,
            reads: operands(reads),
            writes: operands(writes),
        }
    }

    pub fn forward(number: usize, step: &Step) -> Self {
        Instruction::new(Action::Forward(number), &step.inputs, &[number])
    }
}

/// Each value is written once. The first ones are the steps' own, and the rest are gradients. The forward
/// passes of cheap steps are left out: each phase that needs one works it out again.
pub(super) struct Schedule {
    pub phases: Vec<Vec<Instruction>>,
    pub shapes: Vec<Shape>,
}

struct Scheduler<'a> {
    steps: &'a [Step],
    uses_batch_statistics: bool,
    schedule: Schedule,
    /// For each step, its value's gradient from the readers so far.
    gradients: Vec<Option<Value>>,
}

pub(super) fn phases(network: &Network, settings: &TrainerSettings) -> Schedule {
    let steps = &network.steps;
    let mut scheduler = Scheduler {
        steps,
        uses_batch_statistics: !settings.frozen_norms,
        schedule: Schedule {
            phases: vec![Vec::new()],
            shapes: steps.iter().map(|step| step.shape).collect(),
        },
        gradients: vec![None; steps.len()],
    };
    for number in 0..steps.len() {
        scheduler.forward(number);
    }
    scheduler.loss(network.outputs);
    for number in (0..steps.len()).rev() {
        scheduler.backward(number);
    }
    scheduler.schedule
}

impl Scheduler<'_> {
    fn push(&mut self, instruction: Instruction) {
        self.schedule
            .phases
            .last_mut()
            .expect("there is a first phase")
            .push(instruction);
    }

    /// What follows needs a sum over the whole batch.
    fn end_phase(&mut self) {
        self.schedule.phases.push(Vec::new());
    }

    fn new_value_like(&mut self, other: Value) -> Value {
        let shapes = &mut self.schedule.shapes;
        shapes.push(shapes[other]);
        shapes.len() - 1
    }

    /// A new value for a step's gradient, unless nothing that it depends on learns.
    fn new_gradient(&mut self, of: Value) -> Option<Value> {
        self.steps[of].needs_gradient.then(|| self.new_value_like(of))
    }

    fn add_gradient(&mut self, of: Value, gradient: Option<Value>) {
        let Some(mut gradient) = gradient.filter(|_| self.steps[of].needs_gradient) else {
            return;
        };
        if let Some(earlier) = self.gradients[of] {
            let sum = self.new_value_like(of);
            self.push(Instruction::new(Action::Add, &[earlier, gradient], &[sum]));
            gradient = sum;
        }
        self.gradients[of] = Some(gradient);
    }

    fn forward(&mut self, number: usize) {
        let step = &self.steps[number];
        if let Some(norm) = step.traits.norm.filter(|_| self.uses_batch_statistics) {
            self.push(Instruction::new(Action::Measure(norm), &step.inputs[..1], &[]));
            self.end_phase();
        }
        if !step.traits.is_cheap {
            self.push(Instruction::forward(number, step));
        }
    }

    fn loss(&mut self, outputs: Operands) {
        let writes = outputs.map(|output| self.new_gradient(output?));
        self.push(Instruction {
            action: Action::Loss,
            reads: outputs,
            writes,
        });
        for (output, gradient) in outputs.into_iter().zip(writes) {
            if let Some(output) = output {
                self.add_gradient(output, gradient);
            }
        }
    }

    fn backward(&mut self, number: usize) {
        let Some(d_out) = self.gradients[number] else {
            return;
        };
        let step = &self.steps[number];
        let traits = step.traits;
        let mut instruction =
            Instruction::new(Action::Backward(number), &step.inputs[..traits.inputs_read], &[]);
        instruction.reads[MAX_INPUTS] = traits.reads_output.then_some(number);
        instruction.reads[MAX_INPUTS + 1] = Some(d_out);
        let mut d_inputs = Vec::new();
        if traits.has_one_gradient {
            let d_sum = self.new_value_like(number);
            instruction.writes[0] = Some(d_sum);
            d_inputs.resize(step.inputs.len(), Some(d_sum));
        } else {
            d_inputs.extend(step.inputs.iter().map(|&input| self.new_gradient(input)));
            instruction.writes[..d_inputs.len()].copy_from_slice(&d_inputs);
        }
        self.push(instruction);
        if let (Some(norm), Some(d_sum)) = (traits.norm, d_inputs.first().copied().flatten()) {
            d_inputs[0] = self.norm_backward(norm, step.inputs[0], d_sum);
        }
        for (&input, d_input) in step.inputs.iter().zip(d_inputs) {
            self.add_gradient(input, d_input);
        }
    }

    fn norm_backward(&mut self, norm: usize, input: Value, d_out: Value) -> Option<Value> {
        let d_input = self.new_gradient(input)?;
        if self.uses_batch_statistics {
            self.end_phase();
        }
        self.push(Instruction::new(
            Action::NormBackward(norm),
            &[input, d_out],
            &[d_input],
        ));
        Some(d_input)
    }
}
